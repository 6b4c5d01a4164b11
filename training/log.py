"""An append-only file of scored rollouts that many processes share."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from ..parsers.data.cells import decoded, is_logged, spelt_flag
from ..parsers.data.columns import as_spelt
from ..parsers.data.record import Record
from ..parsers.json_values import as_json

LOG_VERSION = 2
READABLE_VERSIONS = (1, 2)
LOG_FIELDS = frozenset(
    {"version", "score", "reward", "step", "rollout_id", "log_group", "evaluation"}
    | {"advantage", "advantages", "turn_advantages"}
)
_COUNTS = ("version", "step", "completion_tokens")


def log_field(row: Mapping[str, Any], name: str) -> Any:
    """What the log says under a name, even if the user's data has a column of that name too.

    >>> log_field({"evaluation": "by hand", "log_evaluation": False}, "evaluation")
    False
    """
    if name == "turn_advantages" and row.get("version") == 1:
        name = "advantages"
    return row.get(f"log_{name}", row.get(name))


def is_evaluation(row: Mapping[str, Any]) -> bool:
    return bool(spelt_flag(log_field(row, as_spelt(row, "evaluation"))))


def as_written(record: Record) -> Record:
    """A log's row with its score and counts as they were logged. Any other row is unchanged.

    A log that was saved again as a table spells them out, and pandas turns counts into floats.
    """
    row = record.values
    if not is_logged(row):
        return record
    counts = {name: _count(row[name]) for name in _COUNTS if name in row}
    return replace(record, values=row | counts | {"score": decoded(row["score"])})


def _count(value: Any) -> Any:
    with suppress(ValueError):
        if isinstance(value, str | float) and (number := float(value)).is_integer():
            return int(number)
    return value


def append_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Add the rows as JSON Lines, in one piece."""
    text = "".join(json.dumps(as_json(row), ensure_ascii=False) + "\n" for row in rows)
    # A lone surrogate has no UTF-8 form, and this writes it as its JSON escape.
    content = text.encode("utf-8", "backslashreplace")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        _lock(file, True)
        try:
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # A killed writer's torn line must not take ours too.
                    content = b"\n" + content
            file.write(content)
            file.flush()
        finally:
            _lock(file, False)  # Closing is not enough: a forked child may hold the file open.


def _lock(file: BinaryIO, locked: bool) -> None:
    if sys.platform != "win32":
        import fcntl

        # Some cluster file systems have no locks. The single appending write is then all we have.
        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX if locked else fcntl.LOCK_UN)
