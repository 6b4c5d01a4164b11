"""The process that runs queries. It is a script, and reads one request from each line."""

import hashlib
import json
import signal
import sqlite3
import sys
import time
from contextlib import closing, suppress
from typing import Any

MAX_VALUE_BYTES = 10_000_000
_LONG = 64
_SPARE_SECONDS = 0.5
_STEPS = 10_000
_REFUSED_FUNCTIONS = frozenset({"load_extension", "fts3_tokenizer", "random", "randomblob"})


class Reads:
    """Lets a statement read and nothing else, and notes what it reads."""

    def __init__(self) -> None:
        self.columns: set[tuple[str, str]] = set()
        self.counts = False

    def __call__(self, action: int, first: str | None, second: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ:
            if first and not first.startswith(("sqlite_", "json_")):
                self.columns.add((first.lower(), (second or "").lower()))
        elif action == sqlite3.SQLITE_FUNCTION and second not in _REFUSED_FUNCTIONS:
            self.counts |= second in ("count", "sum", "total")
        elif action == sqlite3.SQLITE_UPDATE and first == "sqlite_master":
            return sqlite3.SQLITE_IGNORE  # SQLite asks this when it sets up `json_each`.
        elif action not in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE):
            return sqlite3.SQLITE_DENY
        return sqlite3.SQLITE_OK


def cell(value: Any) -> Any:
    """A short JSON value that is equal for equal cells."""
    if isinstance(value, float):  # The order of a sum changes its last digits.
        return value if value.is_integer() else float(f"{value:.12g}")
    if isinstance(value, bytes):
        return "blob " + hashlib.sha256(value).hexdigest()
    if isinstance(value, str):
        if len(value) > _LONG:
            return "text " + hashlib.sha256(value.encode(errors="surrogateescape")).hexdigest()
        return "'" + value
    return value


def connect(uri: str, memory: int) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, uri=True, isolation_level=None)
    connection.text_factory = lambda text: text.decode(errors="surrogateescape")
    for setting in ("query_only = 1", "temp_store = MEMORY", f"hard_heap_limit = {memory}"):
        connection.execute(f"PRAGMA {setting}")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    return connection


def run(
    connection: sqlite3.Connection, query: str, most: int, width: int | None, as_set: bool
) -> dict[str, Any]:
    """Stops at one row more than `most`, and takes none from a result of the wrong `width`."""
    connection.set_authorizer(reads := Reads())
    cursor = connection.execute(query)
    found = len(cursor.description or ())
    rows, seen = [], set()
    for raw in cursor if width in (None, found) else ():
        row = tuple(map(cell, raw))
        if as_set:
            if row in seen:
                continue
            seen.add(row)
        rows.append(row)
        if len(rows) > most:
            break
    return {"rows": rows, "width": found, "reads": sorted(reads.columns), "counts": reads.counts}


def answer(memory: int, uri: str, seconds: float, **request: Any) -> str:
    start = time.process_time()
    # One slow function call never reaches the handler below. Then the kernel ends the process.
    _end_after(1.2 * seconds + _SPARE_SECONDS)
    try:
        with closing(connect(uri, memory)) as connection:
            connection.set_progress_handler(lambda: time.process_time() > start + seconds, _STEPS)
            result = run(connection, **request)
        return json.dumps(result | {"seconds": time.process_time() - start})
    except MemoryError:
        return json.dumps({"error": f"it needs more than {memory >> 20} MB of memory"})
    except (sqlite3.Error, sqlite3.Warning, ValueError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        why = {
            sqlite3.SQLITE_INTERRUPT: f"it takes more than {seconds:.3g} s of CPU time",
            sqlite3.SQLITE_AUTH: "it does more than read",
        }.get(code, str(error)[:200])
        is_ours = code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOTADB)
        return json.dumps({"error": why, "unreadable": is_ours})
    finally:
        _end_after(0)


def _end_after(seconds: float) -> None:
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, seconds)


def main(memory: int) -> None:
    if hasattr(signal, "setitimer"):  # A parent's way with this signal is inherited.
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        # SQLite's own cap does not cover Python's copies of the rows.
        in_all = 2 * memory + (256 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (in_all, in_all))
    for line in sys.stdin:
        sys.stdout.write(answer(memory, **json.loads(line)) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main(int(sys.argv[1]) << 20)
