"""Finds a row's database, and runs queries on it in a process that can be killed."""

import json
import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ...._support.errors import FairturnError
from ...._support.workers import Pool
from ....parsers import DataError

Row = tuple[Any, ...]

_SUFFIXES = (".sqlite", ".db", ".sqlite3")
# Spider's and BIRD's downloads keep their databases in these.
_INNER_FOLDERS = ("", "database", "test_database", "dev_databases", "train_databases")


class QueryError(FairturnError):
    """The query does not run, or passes a limit."""


class RunnerError(FairturnError):
    """The process or the file is broken, so the query is not to blame."""


class Result(NamedTuple):
    rows: list[Row]
    width: int
    reads: frozenset[tuple[str, str]]
    """Each table and column. The column is empty for a table of which none is read."""
    counts: bool
    """Whether it counts or sums, and so may depend on a table without reading a column."""
    seconds: float


def find_database(folder: Path, name: str) -> Path:
    if name in (".", "..") or any(sign in name for sign in "/\\:\0"):
        raise DataError(f"db_id must be a database's name, not a path; got {name!r:.80}")
    files = [name + suffix for suffix in _SUFFIXES] + [name] * name.endswith(_SUFFIXES)
    for inner in _INNER_FOLDERS:
        for place in (name, ""):
            for file in files:
                if os.path.isfile(path := os.path.join(folder, inner, place, file)):
                    return Path(path)
    raise DataError(
        f"there is no database {name!r:.80} in {folder}: expected NAME/NAME.sqlite or NAME.sqlite"
    )


@dataclass(frozen=True)
class Database:
    uri: str
    version: tuple[int, int]
    """The file's size and time, so that no result is kept past a change."""
    memory_mb: int

    @classmethod
    def at(cls, path: Path, memory_mb: int) -> "Database":
        if not os.path.isfile(path):
            raise DataError(f"there is no database file {path}")
        if os.path.isfile(log := f"{path}-wal") and os.path.getsize(log):
            raise DataError(f"{path} has changes in its -wal file: close its writer, or checkpoint")
        status = path.stat()
        # Without `immutable`, even a reader makes files beside a database in WAL mode.
        uri = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
        return cls(uri, (status.st_size, status.st_mtime_ns), memory_mb)

    def run(
        self, query: str, seconds: float, most: int, as_set: bool, width: int | None = None
    ) -> Result:
        """Up to one row more than `most`. Raises `QueryError` or `RunnerError`."""
        if not (reply := self._ask(query, seconds, most, as_set, width)):
            if not self._ask("SELECT 1", 5, 1, False, None):
                raise RunnerError("the process that runs queries does not start")
            raise QueryError(f"it takes more than {seconds:.3g} s of CPU time")
        found = json.loads(reply)
        if "error" in found:
            raise (RunnerError if found.get("unreadable") else QueryError)(found["error"])
        rows, reads = list(map(tuple, found["rows"])), frozenset(map(tuple, found["reads"]))
        return Result(rows, found["width"], reads, found["counts"], found["seconds"])

    def _ask(self, query: str, seconds: float, most: int, as_set: bool, width: int | None) -> bytes:
        request = {"uri": self.uri, "query": query, "seconds": seconds, "most": most}
        line = json.dumps(request | {"as_set": as_set, "width": width}).encode() + b"\n"
        try:  # The worker counts CPU time. The wall clock is only for one that is stuck.
            return _pool(self.memory_mb).ask(line, 120 + 50 * seconds)
        except OSError:  # No process could be started.
            return b""


WORKERS = min(8, os.cpu_count() or 1)


@cache
def _pool(memory_mb: int) -> Pool:
    script = str(Path(__file__).with_name("worker.py"))
    return Pool("SQL", [sys.executable, "-P", "-S", script, str(memory_mb)], size=WORKERS)
