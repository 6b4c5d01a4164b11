"""The sympy processes, and how a batch avoids waiting for them."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar, cast

from ...._support.workers import Pool
from .. import limits

_Row = TypeVar("_Row")
_Result = TypeVar("_Result")

_WALL_SECONDS = 30
"""The worker keeps its own deadline, in CPU time. This is for one that is stuck or starved."""
_WORKERS = min(4, os.cpu_count() or 1)
_SCRIPT = Path(__file__).with_name("sympy_worker.py")

_pool = Pool("sympy", [sys.executable, "-P", str(_SCRIPT), str(limits.SYMPY_MEMORY)], _WORKERS)
_may_wait = ContextVar("may_wait", default=True)


class _WouldWaitError(Exception):
    pass


def ask(request: bytes, seconds: float) -> bytes:
    if not _may_wait.get():
        raise _WouldWaitError
    return _pool.ask(request, _WALL_SECONDS + seconds)


def start_early() -> None:
    _pool.start_one()


def map_without_waiting(check: Callable[[_Row], _Result], rows: Sequence[_Row]) -> list[_Result]:
    """A row that needs sympy is checked again in another thread, while the rest go on."""
    with ThreadPoolExecutor(_WORKERS, "fairturn-sympy") as threads:

        def start(row: _Row) -> _Result | Future[_Result]:
            try:
                return check(row)
            except _WouldWaitError:
                return threads.submit(_waiting, check, row)

        before = _may_wait.set(False)
        try:
            results = [start(row) for row in rows]
        finally:
            _may_wait.reset(before)
        return [cast(_Result, r.result() if isinstance(r, Future) else r) for r in results]


def _waiting(check: Callable[[_Row], _Result], row: _Row) -> _Result:
    _may_wait.set(True)  # Newer Pythons may hand a thread its starter's context.
    return check(row)
