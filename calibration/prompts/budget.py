"""Caps on calls and cost. Every try counts, be it a retry, a probe or a step with a tool.

A try starts only if its highest likely cost fits under the cap: twice its guessed input, and
`max_tokens` of output or else 4,096. Before each step a dry run prices the final test, and that
much is kept back, with 10% more calls and 25% more cost.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ...judge.calls.context import Tally
from ...judge.calls.limits import Bill, guess_tokens
from ...judge.errors import JudgeError
from ...judge.providers.base import Provider, Reply, Request
from ...judge.score import NO_USAGE, Usage

_LONG_REPLY = 4096
_SPARE_CALLS, _SPARE_COST = 1.1, 1.25


class SpentError(Exception):
    """The next try could pass a cap."""


class Budget:
    def __init__(self, max_calls: int, max_cost: float | None) -> None:
        self._max_calls, self._max_cost = max_calls, math.inf if max_cost is None else max_cost
        self.spent = NO_USAGE
        self.reserve = NO_USAGE
        """What no try may take, as it is kept for later."""
        self._guessed = self._charged = self._largest_hold = 0.0
        self._holds: list[float] = []
        self._queue, self._settled = asyncio.Lock(), asyncio.Event()

    def needed(self, tally: Tally, steps: int) -> Usage:
        """A dry run's figures, with room for retries and for the error of the guesses so far."""
        usage = sum(tally.by_model.values(), NO_USAGE)
        if not usage.calls:
            return NO_USAGE
        steps = steps if tally.has_tools else 1
        overrun = max(1.0, self._charged / self._guessed) if self._guessed else 1.0
        cost = (usage.cost or 0) * steps * overrun * _SPARE_COST + self._largest_hold
        return Usage(calls=math.ceil(usage.calls * steps * _SPARE_CALLS), cost=cost)

    def allows(self, more: Usage) -> bool:
        calls, cost = self.spent.calls + more.calls, (self.spent.cost or 0) + (more.cost or 0)
        return calls <= self._max_calls and cost <= self._max_cost

    @asynccontextmanager
    async def meter(
        self, provider: Provider, request: Request, bill: Bill, is_judge: bool = False
    ) -> AsyncIterator[None]:
        """The judge's tries also show what its later ones will need."""
        most = provider.settings.max_tokens
        read, written = guess_tokens(request, most)
        guess = provider.cost(Reply(input_tokens=read, output_tokens=written))
        if guess is None and self._max_cost < math.inf:
            raise JudgeError(
                "max_cost needs its price, which is unknown: "
                "set price: {input: ..., output: ...} in US dollars per million tokens"
            )
        hold = provider.cost(Reply(input_tokens=2 * read, output_tokens=most or _LONG_REPLY)) or 0
        if is_judge:
            self._largest_hold = max(self._largest_hold, hold)
        await self._hold(hold)
        try:
            yield
        finally:
            used = bill.used or Reply(input_tokens=0, output_tokens=0)
            if used.input_tokens is None or used.output_tokens is None:
                used = Reply(input_tokens=read, output_tokens=written)
            self.spent += Usage(
                calls=1,
                input_tokens=used.input_tokens or 0,
                output_tokens=used.output_tokens or 0,
                cost=provider.cost(used),
            )
            if is_judge:
                self._guessed += guess or 0
                self._charged += provider.cost(used) or 0
            self._holds.remove(hold)
            self._settled.set()

    async def _hold(self, cost: float) -> None:
        async with self._queue:
            while not self.allows(
                self.reserve + Usage(calls=len(self._holds) + 1, cost=sum(self._holds) + cost)
            ):
                if not self._holds:  # Only now, so that no reply that was paid for is dropped.
                    raise SpentError
                self._settled.clear()
                await self._settled.wait()
            self._holds.append(cost)
