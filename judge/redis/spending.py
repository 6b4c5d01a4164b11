"""A spending cap that all processes draw on."""

import asyncio
import logging
import uuid
from contextlib import suppress

from ..errors import JudgeError
from . import scripts
from .ledger import UNITS, Ledger, ledger_folder, merge_with_file, opened
from .link import Link

_RECHECK_SECONDS = 0.05

_log = logging.getLogger("fairturn")


class SharedAccount:
    """Redis is told the whole state each time, not changes, so a lost message does no harm.

    What a process holds is on a lease, which ends soon after the process does.
    """

    def __init__(self, link: Link, name: str, cap: float) -> None:
        self._link, self._cap = link, round(min(cap * UNITS, 2.0**53))
        self._ledger, self._folder = Ledger(name), ledger_folder(link.database)
        self._replica, self._counter = uuid.uuid4().hex, self._ledger.new_counter(link.now())
        self._holds: list[float] = []
        self._untold = 0
        """What was spent since Redis last heard from this process."""
        self._queue, self._talking, self._saving = asyncio.Lock(), asyncio.Lock(), asyncio.Lock()
        self._settled = asyncio.Event()
        self._news, self._telling = False, None
        self._warned = False
        self._merge(self._merge_with_file(self._ledger.copy()))
        self._replicas, self._last_total = link.replicas, self._ledger.total
        """As they were when Redis last worked."""
        link.each_second(self._catch_up)

    async def hold(self, amount: float) -> None:
        async with self._queue:
            while True:
                self._settled.clear()
                if (granted := await self._talk(amount)) is None:
                    granted = self._hold_alone(amount)
                if granted:
                    return
                # Only with no hold left, so that no reply that was paid for is dropped.
                if not self._holds and self._ledger.total >= self._cap:
                    raise JudgeError(
                        f"max_cost is ${self._cap / UNITS:g}, and ${self._ledger.total / UNITS:g} "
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
        self._news = True
        if self._telling is None or self._telling.done():  # A reply does not wait for Redis.
            self._telling = asyncio.create_task(self._tell())

    async def flush(self) -> None:
        await self._save()
        if self._telling:
            await asyncio.shield(self._telling)

    def _hold_alone(self, amount: float) -> bool:
        """Without Redis, each process may spend an equal share of what was left."""
        share = (self._cap - self._last_total) / self._replicas
        left = self._cap - self._ledger.total
        if self._held() < min(share - self._untold, left):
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
            counters = self._ledger.counters
            counters[self._counter] = counters.get(self._counter, 0) + units
            self._untold += units

    def _merge(self, other: Ledger) -> None:
        self._ledger.merge(other.reset, other.counters)
        if opened(self._counter) < self._ledger.reset:
            self._counter = self._ledger.new_counter(self._link.now())
            untold, self._untold, self._last_total = self._untold, 0, self._ledger.total
            self._charge(untold)  # It may have been spent after the reset.

    async def _tell(self) -> None:
        while self._news:
            await self._talk()

    async def _catch_up(self) -> None:
        await self._talk()
        await self._save()

    async def _talk(self, wanted: float | None = None) -> bool | None:
        """Whether `wanted` is now held, or None if Redis cannot be used."""
        async with self._talking:
            self._news = False
            if (answer := await self._exchange(wanted, recount=False)) is None:
                return None
            granted, total = answer
            if total != self._ledger.total - self._untold:  # One side has missed something.
                await self._exchange(wanted if granted else None, recount=True)
            if granted and wanted is not None:
                self._holds.append(wanted)
            return granted

    async def _exchange(self, wanted: float | None, recount: bool) -> tuple[bool, int] | None:
        ledger, counter, untold = self._ledger, self._counter, self._untold
        own = {counter: ledger.counters.get(counter, 0)}
        more = None if wanted is None else round(wanted * UNITS)
        told = {
            "replica": self._replica,
            "name": ledger.name,
            "cap": self._cap,
            "reset": ledger.reset,
            "total": ledger.total,
            "counter": counter,
            "counters": dict(ledger.counters) if recount else own,
            "recount": recount,
            # A recount follows a request at once, and keeps what that was granted.
            "held": self._held() + ((more or 0) if recount else 0),
            "wanted": None if recount else more,
        }
        keys = [ledger.key, ledger.key.replace(":spent:", ":held:")]
        if (answer := await self._link.call(scripts.SPEND, keys, told)) is None:
            return None
        granted, self._replicas, reset, total, counters = answer
        if counter == self._counter and opened(counter) >= reset:
            self._untold -= untold
        self._merge(Ledger(ledger.name, reset, dict(counters)))
        self._last_total = ledger.total - self._untold
        return bool(granted), total

    async def _save(self) -> None:
        async with self._saving:
            self._merge(await asyncio.to_thread(self._merge_with_file, self._ledger.copy()))

    def _merge_with_file(self, ledger: Ledger) -> Ledger:
        try:
            merge_with_file(ledger, self._folder)
        except OSError as error:
            if not self._warned:
                self._warned = True
                _log.warning("No copy of what is spent can be kept on disk (%s).", error)
        return ledger
