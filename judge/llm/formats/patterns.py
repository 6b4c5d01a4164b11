"""The user's regular expressions, run within a limit of time."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ...._support.warn import warn_once

_SECONDS = 0.25
"""Of CPU time, for one text."""
_GROUP = re.compile(r"(?<!\\)\((?:\?P?<(\w+)>|(?!\?))(?:\\.|[^()\\]|\((?:\\.|[^()\\])*\))*\)")
_SYNTAX = re.compile(
    r"(?P<space>\\s[*+?]?|\\W[*+]|\.[*+]\??)"
    r"|(?:\\.|\[(?:\\.|[^\]\\])+\]|\(\?:[^()]*\)|[^\\()])(?:[*?]|\{0,\d*\})\??"
    r"|\(\?[a-z]+\)|\(\?<?[=!][^()]*\)|\(\?:|\|[^()]*|\\[bAZ]|[()^$+]|\\(?P<escaped>.)"
)


class Match(NamedTuple):
    grade: str
    start: int
    """Of the grade."""
    span: tuple[int, int]
    """Of the whole match."""


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    import regex

    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"{pattern!r} is no regular expression: {error}") from None


@lru_cache(maxsize=64)  # A reply is read several times.
def matches(pattern: str, name: str, text: str) -> tuple[Match, ...]:
    """The grade is the group of this name, else the first that took part, else the whole match."""
    search, found = compiled(pattern), []
    groups = [name] if name in search.groupindex else range(1, search.groups + 1) or [0]
    try:
        for match in search.finditer(text, timeout=_SECONDS):
            if (group := next((g for g in groups if match[g]), None)) is not None:
                found.append(Match(match[group], match.start(group), match.span()))
    except TimeoutError:
        warn_once(f"matching {pattern!r} takes too long. A reply on which it does has no verdict.")
        return ()
    return tuple(found)


def sample(pattern: str, name: str, grades: Mapping[str, str]) -> str:
    """A text that a simple pattern would read as these grades. The caller checks that it does."""
    filled: list[str] = []

    def hold(group: re.Match[str]) -> str:
        filled.append(grades.get(group[1], grades[name]))
        return "\0"

    def literal(piece: re.Match[str]) -> str:
        return " " if piece["space"] else (piece["escaped"] or "").replace("n", "\n")

    text = _SYNTAX.sub(literal, _GROUP.sub(hold, pattern))
    for grade in filled:
        text = text.replace("\0", grade, 1)
    return text.strip()
