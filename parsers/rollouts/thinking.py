"""Keeps what the policy thought apart from what it said."""

import re

from .template import headers, without_end_tokens

THINK_TAG = re.compile(r"<(/?)(?:think|thinking|seed:think)>")
_MENTION = re.compile(r"\b(?:with|in|inside|within|use|using|tag) $")
_PLAIN_HEADER = re.compile(r"\bAssistant:(?:[^\n<]*\n)?\s*$")


def visible_text(text: str, prompt: str | None = None) -> str:
    """What the policy said aloud, without its thinking or the template's end tokens.

    >>> visible_text("<think>3?</think> 4<|im_end|>"), visible_text("3?", "2+2? <think>")
    ('4', '')
    """
    opened = prompt is not None and opens_thinking(prompt)
    if "<" not in text:
        return "" if opened else text.strip()
    said: list[str] = []
    position = 0
    for tag in THINK_TAG.finditer(text):
        if not opened:
            said.append(text[position : tag.start()])
            if tag[1]:
                said.clear()
        opened, position = not tag[1], tag.end()
    return join(said if opened else [*said, text[position:]])


def opens_thinking(prompt: str) -> bool:
    """Whether the prompt leaves the policy inside a thinking block."""
    if "<" not in prompt or not (tags := list(THINK_TAG.finditer(prompt))) or tags[-1][1]:
        return False
    before = prompt[: tags[-1].start()]
    if not prompt[tags[-1].end() :].strip():
        return not _MENTION.search(before[-12:])
    if _PLAIN_HEADER.search(before[-200:]):
        return True
    # An instruction may mention the tag. Only in the assistant's own message is it a prefill.
    found = headers(prompt)
    return bool(found) and found[-1][0] == "assistant" and found[-1][2] <= tags[-1].start()


def join(pieces: list[str]) -> str:
    """Pieces go on their own lines, so that `4<think></think>2` never reads as 42."""
    return "\n".join(filter(None, map(without_end_tokens, pieces)))
