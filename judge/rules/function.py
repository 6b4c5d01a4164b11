"""The user's own function as a judge."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_serializer, field_validator

from ..._support.addresses import without_secrets
from ..._support.runtime import on_io_loop, shared
from ..._support.threads import call_for_future, in_daemon_thread
from ..._support.warn import warn_once
from ...parsers import DataError, Rollout
from ..base import Judge
from ..errors import FunctionError, JudgeError
from ..imports import anchor, import_object, import_path, path_for_spec
from ..score import Score, spread_fault
from ..settings import spec_folder


class _TimedOutError(FunctionError):
    """The function ran past its `timeout`."""


class Progress:
    """The rollouts that wait for a function in this process. `fairturn serve` reads it."""

    def __init__(self) -> None:
        self._waiting: set[object] = set()
        self._since = 0.0

    @property
    def seconds(self) -> float:
        """For how long rollouts have waited, and none has been finished."""
        return time.monotonic() - self._since if self._waiting else 0.0

    @contextmanager
    def waiting_for_one(self) -> Iterator[None]:
        if not self._waiting:
            self._since = time.monotonic()
        self._waiting.add(token := object())
        try:
            yield
        finally:
            self._since = time.monotonic()
            self._waiting.remove(token)


class Function(Judge):
    """Call a function, sync or async, from a `Rollout` to a number in [0, 1] or a `Score`.

    >>> from fairturn.parsers import read_rollout
    >>> brief = Function(call=lambda rollout: len(rollout.final_text) <= 5, timeout=10)
    >>> [s.value for s in brief.run([read_rollout("2+2?", text) for text in ("4", "It is 4.")])]
    [1.0, 0.0]
    """

    call: str | Callable[..., Any]
    """The function, or where to find it: `module:name` or `file.py:name`."""
    on_error: Literal["raise", "undecided"] = "raise"
    """What an exception becomes. It is never neutral, since the policy may have caused it."""
    threads: int = Field(default=0, ge=0, le=1024)
    """Run a blocking function in this many threads. With 0 it runs in the caller's."""
    turns: bool = False
    """Whether the function's scores have `turns`."""
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Seconds for one call, after which its rollout earns no credit."""

    @field_validator("call")
    @classmethod
    def _takes_a_rollout(cls, call: str | Callable[..., Any], info: ValidationInfo) -> Any:
        if isinstance(call, str):
            call = anchor(call, spec_folder(info))
        function = import_object(call) if isinstance(call, str) else call
        try:
            with suppress(ValueError):  # A compiled function may have no signature to check.
                inspect.signature(function).bind(None)
        except TypeError as error:
            raise ValueError(f"needs a function of one argument, a Rollout: {error}") from None
        return call

    @field_serializer("call")
    def _as_path(self, call: str | Callable[..., Any]) -> str:
        return path_for_spec(call)

    @property
    def _path(self) -> str:
        return self.call if isinstance(self.call, str) else import_path(self.call)

    @property
    def name(self) -> str:
        name = self._path.rpartition(":")[2].rpartition(".")[2]
        return name if name.isidentifier() else "function"

    @property
    def scores_turns(self) -> bool:
        return self.turns

    @property
    def progress(self) -> Progress:
        return shared(("progress", self._path, self.threads, self.timeout), Progress)

    async def score(self, rollout: Rollout) -> Score:
        function = import_object(self.call) if isinstance(self.call, str) else self.call
        try:
            with self.progress.waiting_for_one():
                result = await self._start(function, rollout)
                if inspect.isawaitable(result):
                    result = await self._within_timeout(result)
        except _TimedOutError:
            problem = f"timed out after {self.timeout:g} s"
            warn_once(f"{self._path} {problem}. Each rollout on which it does earns no credit.")
            return self._undecided(rollout, problem)
        except (JudgeError, DataError):  # Faults of set-up, not of the rollout.
            raise
        except (Exception, SystemExit) as error:  # It may run the policy's code, which may exit.
            problem = f"raised {type(error).__name__}: {without_secrets(str(error))}"
            if self.on_error == "undecided":
                return self._undecided(rollout, problem)
            advice = "set on_error: undecided to give such rollouts no credit"
            raise self._error(rollout, f"{problem} ({advice})") from error
        return self._as_score(result, rollout)

    async def _start(self, function: Callable[..., Any], rollout: Rollout) -> Any:
        work = partial(function, rollout)
        if self.timeout and not inspect.iscoroutinefunction(function):
            return await on_io_loop(self._in_own_thread(work))
        if not self.threads:
            return work()
        key = ("threads", self._path, self.threads)
        pool = shared(key, lambda: ThreadPoolExecutor(self.threads))
        return await asyncio.get_running_loop().run_in_executor(pool, call_for_future, work)

    async def _in_own_thread(self, work: Callable[[], Any]) -> Any:
        """The wait for a turn is not timed, and a call that times out gives up its turn."""
        key = ("timed threads", self._path, self.threads)
        async with shared(key, lambda: asyncio.Semaphore(self.threads or 1)):
            return await self._within_timeout(in_daemon_thread(work))

    async def _within_timeout(self, work: Awaitable[Any]) -> Any:
        deadline = asyncio.timeout(self.timeout)
        try:
            async with deadline:
                return await work
        finally:  # The function may catch its cancellation, or raise a TimeoutError of its own.
            if deadline.expired():
                raise _TimedOutError

    def _undecided(self, rollout: Rollout, problem: str) -> Score:
        score = Score.undecided(f"{self.name} {problem}")
        return spread_fault(score, rollout) if self.turns else score

    def _as_score(self, result: Any, rollout: Rollout) -> Score:
        if isinstance(result, Score):
            return result
        with suppress(TypeError, ValueError, OverflowError, RuntimeError):
            # __float__ admits NumPy and torch scalars, and keeps out text.
            if hasattr(result, "__float__") and 0 <= (value := float(result)) <= 1:
                return Score(value=value, reason=f"{self.name} gave {value:g}")
        problem = f"returned {result!r:.80}; expected a number from 0 to 1, or a Score"
        raise self._error(rollout, problem)

    def _error(self, rollout: Rollout, problem: str) -> JudgeError:
        where = "" if rollout.id is None else f"rollout {rollout.id}: "
        return FunctionError(f"{where}{self._path} {problem}")
