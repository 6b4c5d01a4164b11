"""Equal requests that are under way at once share one call."""

import asyncio
from asyncio import FIRST_COMPLETED, FIRST_EXCEPTION
from collections import Counter
from collections.abc import AsyncIterable, Callable, Collection, Coroutine
from functools import partial
from typing import Any

from .retries import Sent

_SECONDS_TO_SEND = 0.003
"""About twice the CPU time of one call."""


class CallsUnderWay:
    """Used on the I/O loop only."""

    def __init__(self) -> None:
        self._calls: dict[str, asyncio.Task[Sent]] = {}
        self._waiting: Counter[asyncio.Task[Sent]] = Counter()
        """How many batches want each call."""

    async def join(
        self,
        parts: AsyncIterable[Collection[str]],
        send: Callable[[str], Coroutine[Any, Any, Sent]],
    ) -> dict[str, Sent]:
        """Wait for each key's call, and start those that nobody has started.

        The keys come in parts, so that the first calls need not wait for the last keys.
        """
        calls: dict[str, asyncio.Task[Sent]] = {}
        try:
            async for keys in parts:
                is_first = not calls
                for key in keys:
                    if key not in calls:
                        calls[key] = self._calls.get(key) or self._start_call(key, send(key))
                        self._waiting[calls[key]] += 1
                if is_first and calls:  # These should be sent before the next part is prepared.
                    seconds = _SECONDS_TO_SEND * len(calls)
                    await asyncio.wait(calls.values(), timeout=seconds, return_when=FIRST_COMPLETED)
            if calls:
                # Unlike `gather`, `wait` cancels nothing that another batch may still want.
                done, _ = await asyncio.wait(calls.values(), return_when=FIRST_EXCEPTION)
                for call in done:
                    call.result()
            return {key: call.result() for key, call in calls.items()}
        finally:
            for key, call in calls.items():
                self._waiting[call] -= 1
                if not self._waiting[call]:
                    del self._waiting[call]
                    call.cancel()
                    self._forget_call(key, call)

    def _start_call(self, key: str, sending: Coroutine[Any, Any, Sent]) -> asyncio.Task[Sent]:
        call = self._calls[key] = asyncio.create_task(sending)
        call.add_done_callback(partial(self._forget_call, key))
        return call

    def _forget_call(self, key: str, call: asyncio.Task[Sent]) -> None:
        if self._calls.get(key) is call:
            del self._calls[key]
        if call.done() and not call.cancelled():
            call.exception()  # One error is raised for the batch, and the others are not logged.
