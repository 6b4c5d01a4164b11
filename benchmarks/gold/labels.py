"""Labels as people write them."""

import json
import math
from typing import Any

from ...parsers import DataError

NEUTRAL = 0.5
"""The word, as a turn label. The number 0 may mean either that or bad."""

_GOOD = "true t yes y correct right pass passed good accepted resolved success ✓"
_BAD = "false f no n incorrect wrong fail failed bad rejected unresolved failure ✗"
_WORDS: dict[str, float] = {
    word: float(word in _GOOD.split()) for word in f"{_GOOD} {_BAD}".split()
}
_BLANK = frozenset({"", "null", "none", "nan", "n/a", "na"})


def read_label(value: Any) -> float | None:
    """A number as it stands, 1 or 0 for a word, or None for a blank."""
    if isinstance(value, str):
        text = value.strip().casefold()
        if text in _BLANK or text in _WORDS:
            return _WORDS.get(text)
        value = text.replace(",", ".")
    elif value is None or value != value:
        return None
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise DataError(
        f"the label {value!r:.60} is not true/false, 1/0, yes/no, correct/incorrect or a number"
    )


def is_word(value: Any) -> bool:
    """Whether a label is a word or a boolean, which no grade could be."""
    return str(value).strip().casefold() in _WORDS


def read_turn_labels(value: Any) -> list[float | None]:
    """1, 0 and -1 as they stand. Words and booleans are good or bad, so 1 or -1."""
    labels = decoded(value)
    if not isinstance(labels, list):
        raise DataError(f"turn labels must be a list, got {value!r:.60}")
    return list(map(_turn_label, labels))


def _turn_label(value: Any) -> float | None:
    word = str(value).strip().casefold()
    if word == "neutral":
        return NEUTRAL
    label = 2 * _WORDS[word] - 1 if word in _WORDS else read_label(value)
    if label not in (1, 0, -1, None):
        raise DataError(f"the turn label {value!r:.60} is not 1, 0, -1, true, false or null")
    return label


def decoded(value: Any) -> Any:
    """A CSV cell holds a list or a mapping as its JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return list(value) if isinstance(value, tuple) else value
