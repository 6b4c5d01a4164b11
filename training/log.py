"""An append-only file of scored rollouts that many processes share."""

import json
import math
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

LOG_VERSION = 1
MAX_DEPTH = 100


def append_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Add the rows as JSON Lines, in one piece."""
    text = "".join(json.dumps(_as_json(row), ensure_ascii=False) + "\n" for row in rows)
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


def _as_json(value: Any, depth: int = 0) -> Any:
    """What JSON cannot hold, such as an image or NaN, becomes null."""
    if isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth > MAX_DEPTH:
        return None
    if isinstance(value, Mapping):
        return {str(key): _as_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item, depth + 1) for item in value]
    if hasattr(value, "model_dump"):
        return _as_json(value.model_dump(), depth + 1)
    if hasattr(value, "tolist") and getattr(value, "ndim", 0) <= 1:  # More is pixels.
        return _as_json(value.tolist(), depth + 1)
    return None
