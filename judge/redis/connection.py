"""A process's one connection to Redis, and whether it works. While it does not, nothing waits.

A Redis that is down is tried again in the background every few seconds, or up to 30 seconds apart
if it keeps relapsing.
"""

import asyncio
import json
import logging
import math
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from ..._support.runtime import io_loop, shared
from . import scripts
from .client import (
    PREFIX,
    TIMEOUT_SECONDS,
    cause,
    database_id,
    open_client,
    redis_url,
    refuses_writes,
    set_up_fault,
    unusable,
)

T = TypeVar("T")

_HEARTBEAT_SECONDS = 1
_SAME_OUTAGE_SECONDS = 60
"""A fault this soon after another is the same outage: no new warning, and a longer back-off."""
_LONGEST_BACKOFF = 30
_GIVE_UP_SECONDS = 3 * TIMEOUT_SECONDS  # Looking up a host name obeys no socket time-out.

_log = logging.getLogger("fairturn")


def check_redis() -> bool:
    """Connect to the Redis of `FAIRTURN_REDIS_URL`, and say whether one is set and works.

    Raises `JudgeError` or `MissingExtraError` for a fault of set-up, and warns of any other.
    """
    connection = open_connection()
    return connection is not None and connection.writable


def open_connection() -> "Connection | None":
    """None without a URL. The first call blocks, so make it off the I/O loop."""
    url = redis_url()
    return None if url is None else shared(("redis", url), lambda: Connection(url))


class Connection:
    """One thread sends every command, in order, so a busy loop cannot pass for a time-out."""

    def __init__(self, url: str) -> None:
        self._client = open_client(url)
        self._script = cache(self._client.register_script)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="fairturn-redis")
        self.database, self.replica = database_id(self._client), uuid.uuid4().hex
        self.readable = self.writable = True
        self.replicas = 1
        """How many processes used this Redis when it last worked."""
        self._clock_error = 0.0
        self._jobs: list[Callable[[], Awaitable[object]]] = []
        self._failed_at, self._backoff, self._retry_at = -math.inf, 0.0, 0.0
        self._warned_of: set[str] = set()
        self._reported_down = False
        try:
            self._heartbeat(self._client)
        except Exception as error:
            if fault := set_up_fault(error):
                self._client.close()
                raise unusable(fault) from None
            self._fail(error)
        self._heartbeats = asyncio.run_coroutine_threadsafe(self._run_each_second(), io_loop())

    def now(self) -> float:
        """The time by Redis's clock."""
        return time.time() + self._clock_error

    def each_second(self, job: Callable[[], Awaitable[object]]) -> None:
        self._jobs.append(job)

    async def read(self, work: Callable[[Any], T]) -> T | None:
        """What `work` makes of the client, or None if Redis cannot be used."""
        return await self._run(work, lambda: self.readable)

    async def write(self, work: Callable[[Any], T]) -> T | None:
        return await self._run(work, lambda: self.writable)

    async def call(self, script: str, keys: Sequence[str], args: Mapping[str, Any]) -> Any:
        """Run one of `scripts`, like `write`."""
        return await self.write(lambda _: self._script(script)(keys, [json.dumps(args)]))

    async def _run(self, work: Callable[[Any], T], allowed: Callable[[], bool]) -> T | None:
        def attempt() -> T | None:
            try:
                return work(self._client) if allowed() else None  # It may have broken meanwhile.
            except Exception as error:
                self._fail(error)
                return None

        if not allowed():
            return None
        try:
            job = asyncio.wrap_future(self._thread.submit(attempt))
        except RuntimeError:  # Python is exiting.
            return None
        try:
            async with asyncio.timeout(_GIVE_UP_SECONDS):
                return await job
        except TimeoutError as error:
            self._fail(error)
            return None

    async def _run_each_second(self) -> None:
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            await self._run(self._heartbeat, lambda: time.monotonic() >= self._retry_at)
            await asyncio.gather(*(job() for job in self._jobs), return_exceptions=True)

    def _heartbeat(self, _: object) -> None:
        keys = [f"{PREFIX}replicas", f"{PREFIX}unused"]  # Two, so that a cluster shows at once.
        args = json.dumps({"replica": self.replica})
        self.replicas, now = self._script(scripts.HEARTBEAT)(keys, [args])
        self._clock_error = float(now) - time.time()
        self.readable = self.writable = True
        if self._reported_down:
            self._reported_down = False
            _log.info("Redis works again.")

    def _fail(self, error: Exception) -> None:
        now = time.monotonic()
        if now - self._failed_at > _SAME_OUTAGE_SECONDS:
            self._backoff = 0.0
            self._warned_of.clear()
        elif self.writable:
            self._backoff = min(2 * self._backoff + _HEARTBEAT_SECONDS, _LONGEST_BACKOFF)
        self._failed_at, self._retry_at = now, now + self._backoff
        self.readable, self.writable = bool(refuses_writes(error)), False
        if (why := cause(error)) not in self._warned_of:
            self._warned_of.add(why)
            self._reported_down = True
            _log.warning(
                "Redis cannot be used (%s). Until it can, scoring goes on with the cache on disk, "
                "and with this process's share of the rate limits and of max_cost.",
                why,
            )
