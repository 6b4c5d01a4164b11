"""Limits on requests and tokens per minute."""

import asyncio
import time
from typing import Protocol

BURST_SECONDS = 1.0
RECHECK_SECONDS = 0.25  # A refund may shorten the wait.


class RateLimiter(Protocol):
    """A flow of one thing: requests, or tokens. Used on the I/O loop only."""

    async def take(self, amount: float) -> None:
        """Wait until the flow allows more, then use `amount`, however large."""

    async def correct(self, extra: float) -> None:
        """Use `extra` more than was taken, or give some back if it is negative."""


class Bucket:
    """A token bucket that may run into debt, so that no request is too large for it."""

    def __init__(self, per_second: float) -> None:
        self.restart(per_second, 0.0)
        self._queue = asyncio.Lock()

    def restart(self, per_second: float, level: float) -> None:
        self._per_second, self._level, self._filled = per_second, level, time.monotonic()

    async def take(self, amount: float) -> None:
        async with self._queue:
            while self._refill() < 0:
                await asyncio.sleep(min(-self._level / self._per_second, RECHECK_SECONDS))
            self._level -= amount

    async def correct(self, extra: float) -> None:
        self._level = self._refill() - extra

    def _refill(self) -> float:
        now = time.monotonic()
        gained = (now - self._filled) * self._per_second
        self._level = min(self._level + gained, BURST_SECONDS * self._per_second)
        self._filled = now
        return self._level
