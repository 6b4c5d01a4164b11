"""The tokens that chat templates leave in decoded text."""

import re
from functools import lru_cache

from .records import Message

END_TOKENS = (
    "<|im_end|>",
    "<|endoftext|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|end_of_text|>",
    "<|end|>",
    "<|return|>",
    "<｜end▁of▁sentence｜>",
    "<end_of_turn>",
    "<eos>",
    "<pad>",
    "</s>",
)
HEADER = re.compile(
    r"<\|im_start\|>(system|user|assistant|tool)\b\n?"
    r"|<\|start_header_id\|>(\w{1,16})<\|end_header_id\|>"
    r"|<start_of_turn>(user|model)\n"
    r"|<｜(User|Assistant)｜>"
    r"|<\|(system|user|assistant)\|>"
)
TEMPLATE_TOKEN = re.compile("|".join([HEADER.pattern, *map(re.escape, END_TOKENS)]))
_ROLES = {"model": "assistant", "ipython": "tool"}


def without_end_tokens(text: str) -> str:
    """Drop the end and padding tokens that close a text, and the space around it."""
    end = len(text)
    while True:
        while end and text[end - 1].isspace():
            end -= 1
        if not text.endswith(END_TOKENS, 0, end):
            return text[:end].lstrip()
        end = text.rindex("<", 0, end)


def headers(text: str) -> list[tuple[str, int, int]]:
    """The role, start and end of each token that opens a message."""
    found = [(m[m.lastindex or 0].lower(), *m.span()) for m in HEADER.finditer(text)]
    return [(_ROLES.get(role, role), start, end) for role, start, end in found]


def without_template(text: str) -> str:
    """Drop every end token and header, wherever it stands."""
    return TEMPLATE_TOKEN.sub("", text).strip()


@lru_cache(maxsize=64)  # A group shares its prompt.
def prompt_messages(text: str) -> tuple[Message, ...]:
    """The messages of a templated prompt. Any other text is one user message."""
    found = headers(text)
    if not found or found[-1][0] != "assistant":
        return (Message("user", text),)
    lead = re.sub(r"^\s*(?:<[^<>\s]{1,30}>)*", "", text[: found[0][1]])
    messages = [Message("system", without_end_tokens(lead))]
    ends = [start for _, start, _ in found[1:]] + [len(text)]
    for (role, _, start), end in zip(found, ends, strict=True):
        messages.append(Message(role, without_end_tokens(text[start:end])))
    return tuple(message for message in messages if message.text)
