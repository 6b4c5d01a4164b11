"""A row's column as a template shows it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..._support.errors import suggest
from ...parsers import DataError, Rollout
from ...parsers.data.cells import structured
from ...parsers.data.columns import column_names
from ...parsers.rollouts.inputs import is_missing, plain

# verl keeps a row's own columns under `extra_info`. A file's `meta` is merged into the row.
_HOLDERS = ("extra_info", "metadata")
_ABSENT = object()
_DEEPEST = 32
PARTS = ("prompt", "question", "reference", "completion", "final_answer")
"""The placeholders that stand for the rollout itself, and not for a column."""


def column_cell(rollout: Rollout, name: str) -> Any:
    """None if the column is null in this row. Raises `DataError` if the row has no such column."""
    row = {"id": rollout.id, "group": rollout.group, "meta": rollout.meta, **rollout.meta}
    holders = [row, *(row[key] for key in _HOLDERS if not is_missing(row.get(key)))]
    found = [value for holder in holders if (value := _find(holder, name)) is not _ABSENT]
    if not found:
        raise DataError(
            f"the template has {{{{{name}}}}}, and the row has no such column; "
            f"{suggest(name, [*PARTS, *column_names(rollout.meta)])}"
        )
    return next((value for value in found if not is_missing(value)), None)


def column_text(cell: Any) -> str:
    """Text as it is, null as nothing, and anything else as JSON."""
    value = _tidy(cell)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def is_binary(cell: Any) -> bool:
    """Whether it holds an image or other bytes, of which a model would be shown only a repr."""

    def holds(value: Any, depth: int) -> bool:
        if isinstance(value, dict | list) and depth < _DEEPEST:
            items = value.values() if isinstance(value, dict) else value
            return any(holds(item, depth + 1) for item in items)
        return isinstance(value, bytes | bytearray) or hasattr(value, "getpixel")

    return holds(_tidy(cell), 0)


def _find(value: Any, path: str) -> Any:
    value = structured(value)
    if is_missing(value):
        return None
    if isinstance(value, list | tuple):
        value = {str(index): item for index, item in enumerate(value)}
    if not isinstance(value, Mapping):
        return _ABSENT
    if path in value:
        return plain(value[path])
    first, dot, rest = path.partition(".")
    return _find(value[first], rest) if dot and first in value else _ABSENT


def _tidy(value: Any, depth: int = 0) -> Any:
    """Without what Parquet and pandas add: arrays, padding nulls, and counts as floats."""
    value = plain(value)
    if isinstance(value, bytes):  # Parquet may keep text as binary.
        with suppress(UnicodeError):
            return value.decode()
    if depth < _DEEPEST and isinstance(value, Mapping):
        return {str(k): _tidy(v, depth + 1) for k, v in value.items() if not is_missing(v)}
    if depth < _DEEPEST and isinstance(value, list | tuple):
        return [_tidy(item, depth + 1) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
