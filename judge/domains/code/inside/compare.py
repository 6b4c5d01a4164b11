"""Whether a result is the one that a data set stored."""

from __future__ import annotations

import math
import re
from collections import deque
from typing import Any

_TOLERANCE = 1e-6
_DECIMAL = re.compile(r"[-+]?\d*\.\d+(?:[eE][-+]?\d+)?", re.ASCII)
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)


def same_value(got: Any, expected: Any) -> bool:
    """Equality with a value that JSON held, which has no tuples, and only texts as keys."""
    if type(got).__module__ == "numpy":
        got = got.tolist()
    if isinstance(expected, (list, tuple)):
        alike = isinstance(got, (list, tuple, deque)) and len(got) == len(expected)
        return alike and all(map(same_value, got, expected))
    if isinstance(expected, dict):
        if not isinstance(got, dict) or len(got) != len(expected):
            return False
        keyed = {str(key): value for key, value in got.items()}
        return all(str(k) in keyed and same_value(keyed[str(k)], v) for k, v in expected.items())
    if type(expected) is float and type(got) in (int, float):
        return _near(got, expected)
    return (got == expected) is True


def first_difference(printed: str, expected: str) -> str | None:
    """None if the two have the same words on the same lines."""
    wanted = expected.strip().split("\n")
    lines = printed.strip().split("\n", len(wanted))
    for number, (got, line) in enumerate(zip(lines, wanted), 1):  # noqa: B905
        if got != line and not _same_words(got, line.split()):
            return f"line {number} should be {line.strip()[:60]!r}, got {got.strip()[:60]!r}"
    if len(lines) != len(wanted):
        return f"the output has too {'many' if len(lines) > len(wanted) else 'few'} lines"
    return None


def _same_words(line: str, wanted: list[str]) -> bool:
    words = line.split(None, len(wanted))
    return len(words) == len(wanted) and all(map(_same_word, words, wanted))


def _same_word(got: str, expected: str) -> bool:
    if got == expected:
        return True
    if len(got) > 400 or not (_DECIMAL.fullmatch(expected) and _NUMBER.fullmatch(got)):
        return False
    return math.isfinite(float(got)) and _near(float(got), float(expected))


def _near(got: float, expected: float) -> bool:
    # A whole number is often a count, and a large count that is off by one is wrong.
    relative = 1e-15 if expected.is_integer() else _TOLERANCE
    return math.isclose(got, expected, rel_tol=relative, abs_tol=_TOLERANCE)
