"""A prompt's messages, and what it shows of the model: its family, and a thought left open."""

import re
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from .content import as_message, read_items
from .environment import split_messages
from .families.choose import family_of_prompt, guess_family, is_templated
from .families.family import Family
from .families.markers import Markers, markers_of
from .families.table import FAMILIES, TOOL_TAGS, UNKNOWN
from .inputs import is_missing
from .records import Message

Thought = Literal["", "tag", "own", "either"]
"""What opened the thought in progress: nothing, a tag such as `<think>`, the family's token, or
one of those two."""

_MENTION = re.compile(r"\b(?:with|in|inside|within|use|using|tag) $")
_PLAIN_HEADER = re.compile(r"\bAssistant:(?:[^\n<]*\n)?\s*$")
_LEADING_TOKENS = re.compile(r"\A\s*(?:<[^<>\s]{1,30}>|\[gMASK\]|〈\|EOS\|〉)*")


class Prompt(NamedTuple):
    messages: tuple[Message, ...] = ()
    family: Family | None = None
    opened: Thought = ""
    is_templated: bool = False


def read_prompt(prompt: Any, family: Family | None = None) -> Prompt:
    """`family` is the one that the caller named, if any."""
    if isinstance(prompt, str):
        return _read_text(prompt, family)
    if is_missing(prompt):
        return Prompt((), family)
    messages = tuple(map(as_message, read_items(prompt, "the prompt")))
    if not messages or messages[-1].role != "assistant":
        return Prompt(messages, family)
    prefill = messages[-1].text
    family = family or _family_by_opener(prefill)
    return Prompt(messages, family, open_thought(prefill, markers_of(family or UNKNOWN), True))


def may_have_tokens(prompt: str) -> bool:
    if "<" in prompt or "◁" in prompt:
        return True
    return "]" in prompt and ("[/INST]" in prompt or "]~b]" in prompt or "[THINK]" in prompt)


@lru_cache(maxsize=4)  # A group shares its prompt, which may be very long.
def _read_text(text: str, named: Family | None) -> Prompt:
    if not may_have_tokens(text) and (named is None or named.name in FAMILIES):
        return Prompt((Message("user", text),), named)
    own = named if named and is_templated(text, named) else family_of_prompt(text)
    if own is None:
        family = named or _family_by_opener(text)
        opened = open_thought(text, markers_of(family or UNKNOWN))
        return Prompt((Message("user", text),), family, opened)
    markers = markers_of(own, TOOL_TAGS)
    messages = []
    for role, body in split_messages(text, markers):
        body = body if role else _LEADING_TOKENS.sub("", body)
        role = "tool" if markers.of("result").match(body) else role or "system"
        messages += [Message(role, body)] if body else []
    return Prompt(tuple(messages), named or own, open_thought(text, markers), True)


def _family_by_opener(text: str) -> Family | None:
    """A prompt with no template may still end on a family's own opening of a thought."""
    tail = text[-64:].rstrip()
    if family := guess_family([tail]):
        marks = markers_of(family).of("think").all(tail)
        if marks and marks[-1].marker.own and marks[-1].end == len(tail):
            return family
    return None


def open_thought(text: str, markers: Markers, is_prefill: bool = False) -> Thought:
    """The thought that a prompt, or the environment's text, leaves the policy in."""
    marks = markers.of("think", "end_think", "break", "assistant", "other_role").all(text)
    if not marks or (last := marks[-1]).marker.kind != "think":
        return ""
    opened = "own" if last.marker.own else "tag"
    # An instruction may mention the marker. In the assistant's own message it is a prefill.
    roles = [mark.marker.role for mark in marks if mark.marker.role]
    if is_prefill or roles[-1:] == ["assistant"]:
        return opened
    before = text[max(0, last.start - 200) : last.start]
    if not text[last.end :].strip():
        return "" if _MENTION.search(before) else opened
    return opened if _PLAIN_HEADER.search(before) else ""


def usual_thought(family: Family | None) -> Thought:
    """What a family's template opens, when all that is known is that it opens a thought."""
    return "either" if family and family.thinking else "tag"


def opens_thinking(prompt: str, family: Family | None = None) -> bool:
    """Whether a templated prompt leaves the policy inside a thought."""
    return bool(read_prompt(prompt, family).opened)
