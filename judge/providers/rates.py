"""Limits on requests and tokens per minute."""

import asyncio
import time
from typing import Protocol

from ..runtime import shared

_BURST_SECONDS = 1.0
_RECHECK_SECONDS = 0.25  # A refund may shorten the wait.


class RateLimiter(Protocol):
    """A flow of one thing: requests, or tokens. Used on the I/O loop only."""

    async def take(self, amount: float) -> None:
        """Wait until the flow allows more, then use `amount`, however large."""

    async def correct(self, extra: float) -> None:
        """Use `extra` more than was taken, or give some back if it is negative."""


def open_limiter(name: str, per_minute: float | None) -> RateLimiter | None:
    if per_minute is None:
        return None
    return shared(("rate", name, per_minute), lambda: _Bucket(per_minute / 60))


class _Bucket:
    """A token bucket that may run into debt, so that no request is too large for it."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._level, self._filled = 0.0, time.monotonic()
        self._queue = asyncio.Lock()

    async def take(self, amount: float) -> None:
        async with self._queue:
            while self._refill() < 0:
                await asyncio.sleep(min(-self._level / self._per_second, _RECHECK_SECONDS))
            self._level -= amount

    async def correct(self, extra: float) -> None:
        self._level = self._refill() - extra

    def _refill(self) -> float:
        now = time.monotonic()
        gained = (now - self._filled) * self._per_second
        self._level = min(self._level + gained, _BURST_SECONDS * self._per_second)
        self._filled = now
        return self._level
