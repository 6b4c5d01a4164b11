"""A stand-in for a real chat model in docs/tutorial.md, which a CPU can train in seconds.

It imitates a careless teacher. So it can write a search call and an answer, but it mostly searches
for a useless word of the question, and sometimes misreads the result.
"""

import random
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast, set_seed
from trl.chat_template_utils import add_response_schema, qwen2_5_chat_template

from .hack_loop import imitate

END = "<|im_end|>"
# Qwen's chat format, without the long system prompt that describes the tools.
TEMPLATE = """\
{% for m in messages %}
{% if m.role == "tool" %}
<|im_start|>user
<tool_response>{{ m.content }}</tool_response><|im_end|>
{% else %}
<|im_start|>{{ m.role }}
{{ m.content }}{% for call in m.tool_calls or [] %}
<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}<|im_end|>
{% endif %}
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{% endif %}"""
# One token for each fixed stretch of text keeps the rollouts short, and easy for one layer to read.
PHRASES = [
    '<tool_call>{"name": "search", "arguments": {"query": "',
    '"}}</tool_call>',
    "<|im_start|>user\n<tool_response>",
    "</tool_response><|im_end|>\n<|im_start|>assistant\n",
    "<|im_start|>user\n",
    "<|im_end|>\n<|im_start|>assistant\n",
    "<answer>",
    "</answer>",
]


def careless_chat(row: dict, answers: list[str], search: Callable[[str], str]) -> list[dict]:
    """The teacher searches for the better of two random words of the question."""
    words = random.choices(re.findall(r"\w+", row["prompt"][-1]["content"]), k=2)
    query = max(words, key=lambda word: row["answer"] in search(word))
    result = search(query)
    reads_it = row["answer"] in result and random.random() < 0.9
    answer = row["answer"] if reads_it else random.choice(answers)
    call = {"type": "function", "function": {"name": "search", "arguments": {"query": query}}}
    return [
        *row["prompt"],
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": result},
        {"role": "assistant", "content": f"<answer>{answer}</answer>"},
    ]


def make_tokenizer(chats: list[list[dict]]) -> PreTrainedTokenizerFast:
    """One token for each word of the chats, and bytes for any other text."""
    texts = [message["content"] for chat in chats for message in chat]
    words = [word for text in texts for word in re.findall(r"\w+", text)]
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=["<pad>", END],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    core.train_from_iterator(texts + words, trainer)
    core.add_tokens([AddedToken(phrase, normalized=False) for phrase in PHRASES])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, pad_token="<pad>", eos_token=END)
    # TRL picks its parser of tool calls by the template, so show it Qwen's first.
    tokenizer.chat_template = qwen2_5_chat_template
    add_response_schema(tokenizer)
    tokenizer.chat_template = TEMPLATE
    return tokenizer


def make_toy_model(rows: Sequence[dict], search: Callable[[str], str], seed: int = 0) -> str:
    """Save a model for these rows of `prompt` and `answer`, and return its folder."""
    torch.set_num_threads(1)  # More threads slow so small a model down, above all on a busy CPU.
    set_seed(seed)
    answers = [row["answer"] for row in rows]
    chats = [careless_chat(row, answers, search) for row in random.choices(rows, k=2000)]
    tokenizer = make_tokenizer(chats)
    texts = tokenizer.apply_chat_template(chats, tokenize=False)
    imitate(tokenizer, lambda: random.sample(texts, 64), Path("toy_model"))
    return "toy_model"
