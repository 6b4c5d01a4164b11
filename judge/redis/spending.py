"""A spending cap that all processes draw on.

When Redis returns, even empty or from an old snapshot, what was spent is restored from running
processes and from each machine's copy under `FAIRTURN_CACHE_DIR`. The money that a killed process
held for its calls in flight is free again after 5 seconds.
"""

import asyncio
import uuid
from contextlib import suppress

from ..._support.warn import warn_once
from ..errors import JudgeError
from . import scripts
from .connection import Connection
from .spend_record import UNITS, SpendRecord, merge_with_file, opened, records_folder

_RECHECK_SECONDS = 0.05


class SharedAccount:
    """Redis is sent the whole state each time, not changes, so a lost message does no harm.

    What a process holds is on a lease, which ends soon after the process does.
    """

    def __init__(self, redis: Connection, name: str, cap: float) -> None:
        self._redis, self._cap = redis, round(min(cap * UNITS, 2.0**53))
        self._record, self._folder = SpendRecord(name), records_folder(redis.database)
        self._replica, self._counter = uuid.uuid4().hex, self._record.new_counter(redis.now())
        self._holds: list[float] = []
        self._unreported = 0
        """What was spent since the last report to Redis."""
        self._queue, self._syncing, self._saving = asyncio.Lock(), asyncio.Lock(), asyncio.Lock()
        self._settled = asyncio.Event()
        self._has_changes, self._reporting = False, None
        self._merge(self._merge_with_file(self._record.copy()))
        self._replicas, self._last_total = redis.replicas, self._record.total
        """As they were when Redis last worked."""
        redis.each_second(self._catch_up)

    async def hold(self, amount: float) -> None:
        async with self._queue:
            while True:
                self._settled.clear()
                if (granted := await self._sync(amount)) is None:
                    granted = self._hold_alone(amount)
                if granted:
                    return
                # Only with no hold left, so that no reply that was paid for is dropped.
                if not self._holds and self._record.total >= self._cap:
                    raise JudgeError(
                        f"max_cost is ${self._cap / UNITS:g}, and ${self._record.total / UNITS:g} "
                        "is spent by the processes that share Redis, past ones included. "
                        "Raise it, or run: fairturn cache reset-spent"
                    )
                with suppress(TimeoutError):
                    async with asyncio.timeout(_RECHECK_SECONDS):
                        await self._settled.wait()

    async def settle(self, held: float, cost: float) -> None:
        self._holds.remove(held)
        self._charge(round(cost * UNITS))
        self._settled.set()
        self._has_changes = True
        if self._reporting is None or self._reporting.done():  # A reply does not wait for Redis.
            self._reporting = asyncio.create_task(self._report())

    async def flush(self) -> None:
        await self._save()
        if self._reporting:
            await asyncio.shield(self._reporting)

    def _hold_alone(self, amount: float) -> bool:
        """Without Redis, each process may spend an equal share of what was left."""
        share = (self._cap - self._last_total) / self._replicas
        left = self._cap - self._record.total
        if self._held() < min(share - self._unreported, left):
            self._holds.append(amount)
            return True
        if not self._holds and left > 0:
            raise JudgeError(
                f"Redis cannot be used, and this process has spent its share, ${share / UNITS:g}, "
                f"of what was left of max_cost (${self._cap / UNITS:g})"
            )
        return False

    def _held(self) -> int:
        return round(sum(self._holds) * UNITS)

    def _charge(self, units: int) -> None:
        if units:
            counters = self._record.counters
            counters[self._counter] = counters.get(self._counter, 0) + units
            self._unreported += units

    def _merge(self, other: SpendRecord) -> None:
        self._record.merge(other.reset, other.counters)
        if opened(self._counter) < self._record.reset:
            self._counter = self._record.new_counter(self._redis.now())
            unreported, self._unreported, self._last_total = self._unreported, 0, self._record.total
            self._charge(unreported)  # It may have been spent after the reset.

    async def _report(self) -> None:
        while self._has_changes:
            await self._sync()

    async def _catch_up(self) -> None:
        await self._sync()
        await self._save()

    async def _sync(self, wanted: float | None = None) -> bool | None:
        """Whether `wanted` is now held, or None if Redis cannot be used."""
        async with self._syncing:
            self._has_changes = False
            if (answer := await self._exchange(wanted, recount=False)) is None:
                return None
            granted, total = answer
            if total != self._record.total - self._unreported:  # One side has missed something.
                await self._exchange(wanted if granted else None, recount=True)
            if granted and wanted is not None:
                self._holds.append(wanted)
            return granted

    async def _exchange(self, wanted: float | None, recount: bool) -> tuple[bool, int] | None:
        record, counter, unreported = self._record, self._counter, self._unreported
        own = {counter: record.counters.get(counter, 0)}
        more = None if wanted is None else round(wanted * UNITS)
        args = {
            "replica": self._replica,
            "name": record.name,
            "cap": self._cap,
            "reset": record.reset,
            "total": record.total,
            "counter": counter,
            "counters": dict(record.counters) if recount else own,
            "recount": recount,
            # A recount follows a request at once, and keeps what that was granted.
            "held": self._held() + ((more or 0) if recount else 0),
            "wanted": None if recount else more,
        }
        keys = [record.key, record.key.replace(":spent:", ":held:")]
        if (answer := await self._redis.call(scripts.SPEND, keys, args)) is None:
            return None
        granted, self._replicas, reset, total, counters = answer
        if counter == self._counter and opened(counter) >= reset:
            self._unreported -= unreported
        self._merge(SpendRecord(record.name, reset, dict(counters)))
        self._last_total = record.total - self._unreported
        return bool(granted), total

    async def _save(self) -> None:
        async with self._saving:
            self._merge(await asyncio.to_thread(self._merge_with_file, self._record.copy()))

    def _merge_with_file(self, record: SpendRecord) -> SpendRecord:
        try:
            merge_with_file(record, self._folder)
        except OSError as error:
            warn_once(f"No copy of what is spent can be kept on disk ({error}).", self._folder)
        return record
