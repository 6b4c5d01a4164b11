"""Labels as people write them."""

import math
from typing import Any

from ..errors import DataError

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
    elif value is None or value != value:
        return None
    try:
        number = float(value.replace(",", ".") if isinstance(value, str) else value)
        if math.isfinite(number):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise DataError(
        f"the label {value!r:.60} is not true/false, 1/0, yes/no, correct/incorrect or a number"
    )


def is_word(value: Any) -> bool:
    """Whether a label is a word or a boolean, which no grade could be."""
    return str(value).strip().casefold() in _WORDS
