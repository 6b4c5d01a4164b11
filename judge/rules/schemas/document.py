"""A reply as one JSON value, read strictly."""

import json
import math
from typing import Any

from ....parsers.code_blocks import code_blocks
from ....parsers.json_values import no_repeats
from ....parsers.rollouts.families.values import TOO_DEEP, too_deep

MAX_CHARS = 1_000_000


def read_json(text: str) -> Any:
    """Read the JSON value of a reply, exactly as the `json_schema` judge does.

    The value is the whole text, or else the content of its last `<answer>` tags, or else its last
    JSON block. A reply with no valid JSON raises `ValueError`.

    >>> read_json('Here it is: <answer>{"city": "Lima"}</answer>')
    {'city': 'Lima'}
    """
    if len(text) > MAX_CHARS:
        raise ValueError(f"it has more than {MAX_CHARS:,} characters")
    for _ in range(2):  # Tags may hold a block.
        try:
            return _strict(text)
        except ValueError:
            if (marked := _marked(text)) is None:
                raise
        text = marked
    return _strict(text)


def _marked(text: str) -> str | None:
    blocks = [b for b in code_blocks(text) if b.language in ("", "json", "jsonc", "json5")]
    end = text.rfind("</answer>")
    start = text.rfind("<answer>", 0, max(0, end))
    if start >= 0 and not any(block.start < start < block.end for block in blocks):
        return text[start + len("<answer>") : end]
    named = [block for block in blocks if block.language] or blocks
    return named[-1].code if named else None


def _strict(text: str) -> Any:
    try:
        value = json.loads(
            text.strip(), object_pairs_hook=no_repeats, parse_float=_finite, parse_constant=_finite
        )
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    if too_deep(value):
        raise ValueError(TOO_DEEP)
    return value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text:.20} is not a finite number")
    return number
