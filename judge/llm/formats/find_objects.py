"""Finds the JSON objects in a model's reply, outside its thinking."""

import json
import re
from typing import Any, NamedTuple

_MOST_OBJECTS = 100
_END_OF_THINKING = "</think>"
_START = re.compile(rf'\[\s*+[{{"]|\{{\s*+"|{_END_OF_THINKING}')
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[][{}]', re.DOTALL)
# Any other backslash is LaTeX that the model did not escape: \sigma, \frac, \times.
_BACKSLASH = re.compile(r'\\(?:(["\\/n]|u[0-9a-fA-F]{4}|[rt](?![a-z])))?')


class Found(NamedTuple):
    value: dict[str, Any]
    before: str
    source: str
    after: str


def find_objects(reply: str) -> list[Found]:
    """Those that lie inside no other object and no list. A reply with over 100 gives none."""
    reply = reply.strip()
    found: list[tuple[dict[str, Any], int, int]] = []
    text_start = position = 0
    for _ in range(_MOST_OBJECTS + 1):
        if not (start := _START.search(reply, position)):
            break
        position = start.end()
        if start[0] == _END_OF_THINKING:
            if not reply.startswith(("{", "```")):
                found, text_start = [], position
        elif end := _closing_bracket(reply, start.start()):
            position = end
            if isinstance(value := _parse(reply[start.start() : end]), dict):
                found.append((value, start.start(), end))
    else:
        return []
    if reply.startswith("<think>") and not text_start:
        return []
    return [
        Found(value, reply[text_start:start], reply[start:end], reply[end:])
        for value, start, end in found
    ]


def _closing_bracket(text: str, start: int) -> int | None:
    depth, steps = 0, {"{": 1, "}": -1} if text[start] == "{" else {"[": 1, "]": -1}
    for token in _STRING_OR_BRACKET.finditer(text, start):
        depth += steps.get(token[0], 0)
        if not depth:
            return token.end()
    return None


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A quotation that breaks out of the reason's string would give a second verdict."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_no_repeats, strict=False)


def _parse(text: str) -> Any:
    try:
        return _DECODER.decode(_BACKSLASH.sub(lambda m: m[0] if m[1] else r"\\", text))
    except (ValueError, RecursionError):
        return None
