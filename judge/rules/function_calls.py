"""Calls of a user's function, sync or async, in its threads and within its time."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._support.addresses import without_secrets
from ..._support.runtime import on_io_loop, shared
from ..._support.threads import call_for_future, in_daemon_thread
from ...parsers import DataError
from ..errors import FunctionError, JudgeError
from .function_progress import Progress


class TimedOutError(FunctionError):
    """The function ran past its `timeout`."""


class RaisedError(FunctionError):
    """The function raised an exception, which is this one's cause."""


@dataclass(frozen=True)
class Caller:
    """Judges with the same `path` and settings share their threads and their progress."""

    function: Callable[..., Any]
    path: str
    threads: int
    timeout: float | None

    @property
    def progress(self) -> Progress:
        return shared(("progress", self.path, self.threads, self.timeout), Progress)

    async def result(self, /, *given: Any, **keywords: Any) -> Any:
        try:
            with self.progress.waiting_for_one():
                result = await self._start(partial(self.function, *given, **keywords))
                return await self._within_timeout(result) if inspect.isawaitable(result) else result
        except (JudgeError, DataError):  # A time-out, or a fault of set-up.
            raise
        except (Exception, SystemExit) as error:  # It may run the policy's code, which may exit.
            problem = f"raised {type(error).__name__}: {without_secrets(str(error))}"
            raise RaisedError(problem) from error

    async def _start(self, work: Callable[[], Any]) -> Any:
        if self.timeout and not inspect.iscoroutinefunction(self.function):
            return await on_io_loop(self._in_own_thread(work))
        if not self.threads:
            return work()
        key = ("threads", self.path, self.threads)
        pool = shared(key, lambda: ThreadPoolExecutor(self.threads))
        return await asyncio.get_running_loop().run_in_executor(pool, call_for_future, work)

    async def _in_own_thread(self, work: Callable[[], Any]) -> Any:
        """The wait for a turn is not timed, and a call that times out gives up its turn."""
        key = ("timed threads", self.path, self.threads)
        async with shared(key, lambda: asyncio.Semaphore(self.threads or 1)):
            return await self._within_timeout(in_daemon_thread(work))

    async def _within_timeout(self, work: Awaitable[Any]) -> Any:
        deadline = asyncio.timeout(self.timeout)
        try:
            async with deadline:
                return await work
        finally:  # The function may catch its cancellation, or raise a TimeoutError of its own.
            if deadline.expired():
                raise TimedOutError
