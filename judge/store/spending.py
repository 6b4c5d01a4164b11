"""The spending cap."""

import asyncio
from typing import Protocol

from ..errors import JudgeError


class Account(Protocol):
    """US dollars spent against a cap. Used on the I/O loop only."""

    async def hold(self, amount: float) -> None:
        """Set money aside for a call. Waits while holds fill the cap; raises once it is spent."""

    async def settle(self, held: float, cost: float) -> None:
        """Release a hold, and charge what the call did cost."""

    async def flush(self) -> None:
        """Wait until the charges so far are on record."""


class LocalAccount:
    def __init__(self, cap: float) -> None:
        self._cap, self._spent = cap, 0.0
        self._holds: list[float] = []
        self._queue, self._settled = asyncio.Lock(), asyncio.Event()

    async def hold(self, amount: float) -> None:
        async with self._queue:
            while self._spent + sum(self._holds) >= self._cap:
                if not self._holds:  # Only now, so that no reply that was paid for is dropped.
                    raise JudgeError(f"max_cost is ${self._cap:g}, and ${self._spent:g} is spent")
                self._settled.clear()
                await self._settled.wait()
            self._holds.append(amount)

    async def settle(self, held: float, cost: float) -> None:
        self._holds.remove(held)
        self._spent += cost
        self._settled.set()

    async def flush(self) -> None:
        pass
