"""A rate limit that all processes draw on in turn."""

import asyncio

from ..store.rates import BURST_SECONDS, RECHECK_SECONDS, Bucket
from . import scripts
from .client import PREFIX, digest
from .connection import Connection


class SharedLimiter:
    """Each process queues with one request at a time, so none can crowd out the others."""

    def __init__(self, redis: Connection, name: str, per_second: float) -> None:
        self._redis, self._per_second = redis, per_second
        key = f"{PREFIX}rate:{digest(f'{name} {per_second!r}')}"
        self._keys = [key, f"{key}:replicas"]
        self._own_share = Bucket(per_second / redis.replicas)
        self._extra = 0.0
        """Corrections that Redis has not received yet."""
        self._queue = asyncio.Lock()
        redis.each_second(self._ask)

    async def take(self, amount: float) -> None:
        async with self._queue:
            answer = await self._ask(amount)
            try:
                while answer is not None and (wait := answer[1]) > 0:
                    await asyncio.sleep(min(wait, RECHECK_SECONDS))
                    if wait <= RECHECK_SECONDS:
                        break
                    answer = await self._ask(ticket=answer[0])
            except asyncio.CancelledError:
                self._extra -= amount
                raise
            if answer is None:
                await self._own_share.take(amount)

    async def correct(self, extra: float) -> None:
        if self._redis.writable:
            self._extra += extra
        else:
            await self._own_share.correct(extra)

    async def _ask(self, amount: float = 0, ticket: str | None = None) -> tuple[str, float] | None:
        """The ticket, and the seconds until it is due."""
        extra, self._extra = self._extra, 0.0
        args = {
            "replica": self._redis.replica,
            "per_second": self._per_second,
            "burst": BURST_SECONDS * self._per_second,
            "amount": amount,
            "extra": extra,
            "ticket": ticket,
        }
        if (answer := await self._redis.call(scripts.RATE, self._keys, args)) is None:
            return None
        replicas, level, due, wait = answer
        self._own_share.restart(self._per_second / replicas, float(level) / replicas)
        return due, float(wait)
