"""The chat templates that TRL bundles, rendered as prompts and completions."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

FOLDER = Path(find_spec("trl").origin).parent / "chat_templates"
NAMES = sorted(file.stem for file in FOLDER.glob("*.jinja"))
QUESTION = "How many units of item 00731 are free?"
PROPERTIES = {
    "sku": {"type": "string", "description": "The item."},
    "shelf": {"type": "integer", "description": "Where it is."},
    "reserved": {"type": "boolean", "description": "Whether to count those."},
    "sites": {"type": "array", "items": {"type": "string"}, "description": "Where to look."},
}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "stock_level",
            "description": "Units in stock.",
            "parameters": {"type": "object", "properties": PROPERTIES, "required": ["sku"]},
        },
    }
]
ARGUMENTS = {"sku": "731", "shelf": 4, "reserved": False, "sites": ["Alba", "Brig"]}

_LLAMA_HEADER = "<|start_header_id|>assistant<|end_header_id|>\n\n"
_OPENING = re.compile(r"(?:</?think>|<\|channel>thought|<channel\|>|\s)+\Z")


@cache
def source(name):
    return (FOLDER / f"{name}.jinja").read_text(encoding="utf-8")


def render(name, messages, *, generate=False, tools=None, **settings):
    from transformers.utils.chat_template_utils import render_jinja_template

    if _needs_parts(name):
        messages = [m | {"content": [{"type": "text", "text": m["content"]}]} for m in messages]
    [text], _ = render_jinja_template(
        [messages],
        tools=tools,
        chat_template=source(name),
        add_generation_prompt=generate,
        bos_token="<s>",
        eos_token="</s>" if name.startswith(("mistral", "llava")) else "<|endoftext|>",
        **settings,
    )
    return text


def _needs_parts(name):
    return name.startswith(("idefics", "smolvlm", "llava"))


def reply(content, thought=None, arguments=None):
    message = {"role": "assistant", "content": content}
    if thought:
        message |= dict.fromkeys(["reasoning_content", "reasoning", "thinking"], thought)
    if arguments:
        function = {"name": "stock_level", "arguments": arguments}
        message["tool_calls"] = [{"type": "function", "id": "abcdefghi", "function": function}]
    return message


def result(content):
    return {"role": "tool", "name": "stock_level", "tool_call_id": "abcdefghi", "content": content}


def asking(name, tools=None, **settings):
    return render(
        name, [{"role": "user", "content": QUESTION}], generate=True, tools=tools, **settings
    )


def rollout_text(name, messages, tools=None):
    """The prompt and the completion. A template may open a thought that a past turn lacks."""
    prompt = asking(name, tools)
    whole = render(name, [{"role": "user", "content": QUESTION}, *messages], tools=tools)
    if not whole.startswith(prompt):
        prompt = _OPENING.sub("", prompt)
    assert whole.startswith(prompt), name
    # One template adds the next header whether or not it is asked to.
    return prompt, whole[len(prompt) :].removesuffix(_LLAMA_HEADER)


def byte_tokenizer(template, special, eos):
    """A real tokenizer with a token for each byte, and these special ones."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    inner = Tokenizer(models.BPE({byte: index for index, byte in enumerate(alphabet)}, []))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = decoders.ByteLevel()
    inner.add_special_tokens(special)
    return PreTrainedTokenizerFast(
        tokenizer_object=inner,
        eos_token=eos,
        pad_token=eos,
        bos_token=special[0],
        chat_template=source(template),
    )
