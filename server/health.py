"""Finds a judge that is stuck, for `/health`."""

import asyncio
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from .._support.runtime import shared
from ..judge import Judge
from ..judge.files.rewrite import settings_in
from ..judge.rules.function import Function

_SAMPLE_SECONDS = 0.5


class StuckCheck:
    def __init__(self, judges: Iterable[Judge], seconds: float) -> None:
        self._seconds = seconds
        self._functions = settings_in(list(judges), Function)
        self._blocked_seconds = 0.0

    def problem(self) -> str | None:
        for function in self._functions:
            if (waited := function.progress.seconds) > self._seconds + (function.timeout or 0):
                return f"the function {function.name} has finished no rollout for {waited:.0f} s"
        if self._blocked_seconds > self._seconds:
            return f"one call of a judge has blocked all others for {self._blocked_seconds:.0f} s"
        return None

    def watch(self, loop: asyncio.AbstractEventLoop) -> None:
        """Also look for a task that blocks this loop. It may be called again, and after a fork."""
        thread = threading.Thread(None, self._sample, "fairturn-health", [loop], daemon=True)
        shared((self, loop), thread.start)

    def _sample(self, loop: asyncio.AbstractEventLoop) -> None:
        """A loop that runs many blocking tasks in a row is slow, but not stuck."""
        task, since, loop_ran = None, 0.0, threading.Event()
        with suppress(RuntimeError):  # The loop has closed.
            while True:
                before, task = task, asyncio.current_task(loop)
                if loop_ran.is_set() or task is None or task is not before:
                    since = time.monotonic()
                self._blocked_seconds = time.monotonic() - since
                loop_ran.clear()
                loop.call_soon_threadsafe(loop_ran.set)
                time.sleep(_SAMPLE_SECONDS)
