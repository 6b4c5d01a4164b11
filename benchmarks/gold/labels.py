"""Labels on turns, as people write them."""

import json
from typing import Any

from ...parsers import DataError
from ...parsers.data.labels import is_word, read_label

NEUTRAL = 0.5
"""The word, as a turn label. The number 0 may mean either that or bad."""


def read_turn_labels(value: Any) -> list[float | None]:
    """1, 0 and -1 as they stand. Words and booleans are good or bad, so 1 or -1."""
    labels = decoded(value)
    if not isinstance(labels, list):
        raise DataError(f"turn labels must be a list, got {value!r:.60}")
    return list(map(_turn_label, labels))


def _turn_label(value: Any) -> float | None:
    if str(value).strip().casefold() == "neutral":
        return NEUTRAL
    label = (read_label(value) or -1.0) if is_word(value) else read_label(value)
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
