"""Python values as JSON, whatever a trainer or a judge has put in them."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from typing import Any

MAX_DEPTH = 90
"""Leaves room for an envelope within the depth that the readers take."""

_MOST_BITS = 13_000  # Python refuses to write much longer numbers.


def as_json(value: Any, depth: int = 0) -> Any:
    """What JSON cannot hold, such as an image or NaN, becomes null."""
    if isinstance(value, int):
        return value if value.bit_length() <= _MOST_BITS else None
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal | Fraction | date | PurePath):
        return str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth > MAX_DEPTH:
        return None
    if isinstance(value, Mapping):
        return {str(key): as_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = spelt_out(value)
    if isinstance(value, list | tuple):
        return [as_json(item, depth + 1) for item in value]
    if hasattr(value, "model_dump"):
        return as_json(value.model_dump(), depth + 1)
    if hasattr(value, "tolist") and getattr(value, "ndim", 0) <= 1:  # More is pixels.
        return as_json(value.tolist(), depth + 1)
    return None


def json_text(value: Any) -> str:
    """All ASCII, so that lone surrogates survive and control characters reach no terminal."""
    try:
        return json.dumps(value, default=spelt_out, allow_nan=False)
    except (ValueError, TypeError, RecursionError):  # A judge's details may hold anything.
        with suppress(ValueError, TypeError, RecursionError):
            return json.dumps(json.loads(json.dumps(value, default=spelt_out), parse_constant=str))
        return json.dumps(as_json(value))


def spelt_out(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`. Parsers disagree about which of a key's two values counts."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r:.60} is given twice")
        found[key] = value
    return found


def encodable(text: str) -> str:
    """Without lone surrogates, which no log could hold and no tokenizer could read."""
    return text if text.isascii() else text.encode(errors="replace").decode()
