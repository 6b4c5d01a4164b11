"""Cuts text into blocks: speech, thinking, calls, results and the template's tokens."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from .protocol import CALL_TAGS, RESULT_TAGS, Protocol, markers
from .template import headers

Kind = Literal[
    "text",
    "think",
    "end_think",
    "answer",
    "end_answer",
    "call",
    "result",
    "stray",
    "end",
    "assistant",
    "other_role",
    "Thought",
    "Action",
    "Observation",
    "Final Answer",
]


class Block(NamedTuple):
    kind: Kind
    start: int
    end: int
    body: str = ""
    tag: str = ""
    closed: bool = True


def read_blocks(text: str, protocol: Protocol) -> Iterator[Block]:
    """Blocks that cover the text, in order. Each marker is visited a bounded number of times."""
    marks = list(markers(protocol).finditer(text))
    position = 0
    for index, mark in enumerate(marks):
        if mark.start() < position:
            continue
        if mark.start() > position:
            yield Block("text", position, mark.start(), text[position : mark.start()])
        block = _block(text, marks, index)
        yield block
        position = block.end
    if position < len(text):
        yield Block("text", position, len(text), text[position:])


def _block(text: str, marks: list[re.Match[str]], index: int) -> Block:
    mark = marks[index]
    closes = mark[0].startswith("</")
    if mark.lastgroup == "think":
        return Block("end_think" if closes else "think", *mark.span())
    if mark.lastgroup == "template":
        if not (role := headers(mark[0])):
            return Block("end", *mark.span())
        if role[0][0] == "assistant":
            return Block("assistant", *mark.span())
        end = _next(text, marks, index, "template")
        return Block("other_role", mark.start(), end, text[mark.end() : end], role[0][0])
    if mark.lastgroup == "label":
        kind: Kind = mark["label"]  # type: ignore[assignment]
        if kind in ("Thought", "Final Answer"):
            return Block(kind, *mark.span(), mark[0])
        end = _next(text, marks, index, "label", "template", "think" if kind == "Action" else "")
        return Block(kind, mark.start(), end, text[mark.end() : end])
    if mark["tag"] == "answer":
        return Block("end_answer" if closes else "answer", *mark.span(), mark[0])
    if closes:
        return Block("stray", *mark.span())
    if text[mark.start() - 1 : mark.start()] == "`" == text[mark.end() : mark.end() + 1]:
        return Block("text", *mark.span(), mark[0])
    return _tagged(text, marks, index)


def _tagged(text: str, marks: list[re.Match[str]], index: int) -> Block:
    """A call or a result. If it is never closed, it ends at the next marker of any kind."""
    mark = marks[index]
    tag = mark["tag"]
    kind = "call" if tag in CALL_TAGS else "result"
    for later in range(index + 1, len(marks)):
        other = marks[later]
        if other[0] == f"</{tag}>":
            return Block(kind, mark.start(), other.end(), text[mark.end() : other.start()], tag)
        # A tag that was only mentioned while thinking must not swallow the end of it.
        ends_thought = tag not in RESULT_TAGS and other.lastgroup == "think"
        if other[0] == mark[0] or other[0].startswith("<|") or ends_thought:
            break
    end = marks[index + 1].start() if index + 1 < len(marks) else len(text)
    return Block(kind, mark.start(), end, text[mark.end() : end], tag, closed=False)


def _next(text: str, marks: list[re.Match[str]], index: int, *groups: str) -> int:
    later = (marks[i] for i in range(index + 1, len(marks)))
    return next((mark.start() for mark in later if mark.lastgroup in groups), len(text))


def last_command(text: str) -> tuple[str, str] | None:
    """The text without its last `<command>` or top-level fenced block, and that block's inside."""
    before, opened, rest = text.rpartition("<command>")
    command, closed, after = rest.partition("</command>")
    if opened and closed:
        return before + after, command
    found = None
    openers: list[re.Match[str]] = []
    for fence in re.finditer(r"^```(\S*)[ \t\r]*$", text, re.M):
        if fence[1] or not openers:
            openers.append(fence)
        elif (opener := openers.pop()) and not openers:
            found = opener, fence
    if found is None:
        return None
    opener, closer = found
    return text[: opener.start()] + text[closer.end() :], text[opener.end() : closer.start()]
