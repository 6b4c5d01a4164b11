"""The verdict cache: JSON strings on disk. A fault here costs a warning, never a run."""

import asyncio
import logging
import os
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import diskcache
from diskcache.core import MODE_RAW

FORMAT = "v1"
"""The name of the subfolder. Another format takes another, so that versions never meet."""

_LOCK_SECONDS = 10
_PAUSE_SECONDS = 60
_GATHER_SECONDS = 0.1

_log = logging.getLogger("fairturn")


class VerdictCache(Protocol):
    """Text by key. No method raises. Used on the I/O loop only."""

    async def get_many(self, keys: Sequence[str]) -> dict[str, str]: ...

    def put(self, key: str, text: str) -> None:
        """Start a write, which later reads will see."""

    async def flush(self) -> None:
        """Wait for the writes so far."""


def cache_folder(setting: bool | Path) -> Path | None:
    """The folder that a judge's `cache` field stands for."""
    if setting is False:
        return None
    return (usual_folder() if setting is True else setting).absolute()


def usual_folder() -> Path:
    if chosen := os.environ.get("FAIRTURN_CACHE_DIR"):
        return Path(chosen).expanduser()
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    return Path(os.path.expanduser(home), "fairturn")


class _TextOnly(diskcache.Disk):
    """diskcache unpickles a row, or opens a file, if the database says so. This never does."""

    def store(self, value: Any, read: bool, key: Any = None) -> Any:
        return 0, MODE_RAW, None, value

    def fetch(self, mode: int, filename: Any, value: Any, read: bool) -> Any:
        return value if mode == MODE_RAW and isinstance(value, str) else None

    def remove(self, file_path: Any) -> None:
        """No value is kept in a file, so a row that names one is forged."""


def _open_store(folder: Path) -> diskcache.Cache:
    return diskcache.Cache(str(folder / FORMAT), _LOCK_SECONDS, _TextOnly, eviction_policy="none")


class DiskCache:
    """SQLite blocks, so one thread does all the work, in the order in which it was asked."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="fairturn-cache")
        self._store: diskcache.Cache | None = None
        self._unwritten: deque[tuple[str, str]] = deque()
        self._write_queued = False
        self._paused_until = self._full_until = 0.0
        self._warned = False

    async def get_many(self, keys: Sequence[str]) -> dict[str, str]:
        found: dict[str, str] = {}

        def read(store: diskcache.Cache) -> None:
            for key in keys:
                if isinstance(text := store.get(key), str):
                    found[key] = text

        if self._unwritten:
            self._thread.submit(self._write)
        await asyncio.wrap_future(self._thread.submit(self._try, read))
        return found

    def put(self, key: str, text: str) -> None:
        self._unwritten.append((key, text))
        if not self._write_queued:
            self._write_queued = True
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._queue_write)

    async def flush(self) -> None:
        with suppress(RuntimeError):  # Python is exiting.
            await asyncio.shield(asyncio.wrap_future(self._thread.submit(self._write)))

    def _queue_write(self) -> None:
        self._write_queued = False
        with suppress(RuntimeError):  # Python is exiting.
            self._thread.submit(self._write)

    def _write(self) -> None:
        """Write all that has gathered in one transaction."""
        entries = [self._unwritten.popleft() for _ in range(len(self._unwritten))]

        def write(store: diskcache.Cache) -> None:
            with store.transact():
                for key, text in entries:
                    store.set(key, text)

        if entries and time.monotonic() >= self._full_until:
            self._try(write)

    def _try(self, work: Callable[[diskcache.Cache], None]) -> None:
        if time.monotonic() < self._paused_until:
            return
        try:
            if self._store is None:
                self._store = _open_store(self._folder)
            work(self._store)
        except Exception as error:  # A damaged database can raise nearly anything.
            until = time.monotonic() + _PAUSE_SECONDS
            if self._store is not None and _is_full(error):  # It can still be read.
                self._full_until = until
            else:
                self._store, self._paused_until = None, until
            if not self._warned:
                self._warned = True
                _log.warning(
                    "The verdict cache in %s cannot be used (%r), so scoring goes on without it. "
                    "If it is corrupt, run: fairturn cache clear",
                    self._folder,
                    error,
                )


def _is_full(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", None)
    return code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)
