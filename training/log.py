"""An append-only file of scored rollouts that many processes share."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from ..parsers.json_values import as_json

LOG_VERSION = 2
READABLE_VERSIONS = (1, 2)
LOG_FIELDS = frozenset(
    {"version", "score", "reward", "step", "rollout_id", "log_group", "evaluation"}
    | {"advantage", "advantages", "turn_advantages"}
)


def log_field(row: Mapping[str, Any], name: str) -> Any:
    """What the log says under a name, even if the user's data has a column of that name too.

    >>> log_field({"evaluation": "by hand", "log_evaluation": False}, "evaluation")
    False
    """
    if name == "turn_advantages" and row.get("version") == 1:
        name = "advantages"
    return row.get(f"log_{name}", row.get(name))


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
