"""Labels on turns, as people write them."""

import re
from typing import Any

from ...parsers import DataError
from ...parsers.data.cells import structured
from ...parsers.data.labels import is_word, read_label

NEUTRAL = 0.5
"""The word, as a turn label. The number 0 may mean either that or bad."""

_NUMPY_LIST = re.compile(r"\[([\w\s.+-]+)\]")  # NumPy prints no commas.


def read_turn_labels(value: Any) -> list[float | None]:
    """1, 0 and -1 as they stand. Words and booleans are good or bad, so 1 or -1."""
    labels = structured(value)
    if isinstance(labels, str) and (printed := _NUMPY_LIST.fullmatch(labels.strip())):
        labels = printed[1].split()
    if not isinstance(labels, list | tuple):
        raise DataError(f"turn labels must be a list, got {value!r:.60}")
    return list(map(_turn_label, labels))


def _turn_label(value: Any) -> float | None:
    if str(value).strip().casefold() == "neutral":
        return NEUTRAL
    label = (read_label(value) or -1.0) if is_word(value) else read_label(value)
    if label not in (1, 0, -1, None):
        raise DataError(f"the turn label {value!r:.60} is not 1, 0, -1, true, false or null")
    return label
