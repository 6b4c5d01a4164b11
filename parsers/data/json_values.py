"""Python values as JSON, whatever a trainer or a judge has put in them."""

import json
import math
from collections.abc import Mapping
from typing import Any

MAX_DEPTH = 90
"""Leaves room for an envelope within the depth that the readers take."""


def as_json(value: Any, depth: int = 0) -> Any:
    """What JSON cannot hold, such as an image or NaN, becomes null."""
    if isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth > MAX_DEPTH:
        return None
    if isinstance(value, Mapping):
        return {str(key): as_json(item, depth + 1) for key, item in value.items()}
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
    except ValueError:  # JSON has no NaN, which a judge's details may.
        return json.dumps(json.loads(json.dumps(value, default=spelt_out), parse_constant=str))


def spelt_out(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else str(value)
