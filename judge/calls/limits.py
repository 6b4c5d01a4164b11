"""What each try must wait for: a free place, the rate limits and the spending cap."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ..providers.base import Provider, Reply, Request
from ..providers.image_parts import images_in
from ..store.rates import RateLimiter
from ..store.spending import Account

_GAIN = 0.25
"""What a success adds. So 429s that come at random, to under a fifth of tries, cost no speed."""
_SUCCESSES_FOR_FULL_GAIN = 20
_LONG_REPLY = 4096
_BYTES_PER_TOKEN = 4
_PER_MESSAGE, _PER_LABEL, _PER_SENTENCE = 4, 8, 50
_PER_IMAGE = 1500


class ConcurrencyLimit:
    """How many tries may be under way: one fewer for each 429, regained by successes."""

    def __init__(self, most: int) -> None:
        self._most, self._size, self._busy = most, float(most), 0
        self.successes = 0
        self._peak = self._in_a_row = 0
        self._paused_until = 0.0
        self._queue, self._freed = asyncio.Lock(), asyncio.Event()

    async def __aenter__(self) -> None:
        async with self._queue:
            # Tries start one by one. Started together, each would wait for all the others' work
            # at every step, and again when their replies came back together.
            await asyncio.sleep(0)
            while True:
                if (wait := self._paused_until - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                elif self._busy >= int(self._size):
                    self._freed.clear()
                    await self._freed.wait()
                else:
                    break
            self._busy += 1
            self._peak = max(self._peak, self._busy)

    async def __aexit__(self, *_: object) -> None:
        self._busy -= 1
        self._freed.set()

    def widen(self) -> None:
        self.successes += 1
        self._in_a_row += 1
        gain = 1 if self._in_a_row > _SUCCESSES_FOR_FULL_GAIN else _GAIN
        self._size = min(self._size + gain, self._most)

    def narrow(self, pause: float) -> None:
        """A try was throttled. Places that were never used do not count."""
        self._paused_until = max(self._paused_until, time.monotonic() + pause)
        self._size, self._in_a_row = max(min(self._size, self._peak) - 1, 1), 0


@dataclass(slots=True)
class Bill:
    used: Reply | None = None
    """The tokens that a try used, or None if it is not billed."""


@dataclass(frozen=True, slots=True)
class Limits:
    provider: Provider
    concurrency: ConcurrencyLimit
    requests: RateLimiter | None
    tokens: RateLimiter | None
    account: Account | None

    @asynccontextmanager
    async def one_try(self, request: Request) -> AsyncIterator[Bill]:
        """Wait until every limit allows a try, and settle up after it."""
        bill = Bill()
        async with self.concurrency:
            if self.requests:
                await self.requests.take(1)
            if not (self.tokens or self.account):
                yield bill
                return
            max_tokens = self.provider.settings.max_tokens
            read, written = guess_tokens(request, max_tokens)
            if self.tokens:
                await self.tokens.take(read + written)
            # The hold errs high, so that the calls in flight cannot together pass the cap.
            held = self._cost(Reply(input_tokens=2 * read, output_tokens=max_tokens or _LONG_REPLY))
            if self.account:
                await self.account.hold(held)
            try:
                yield bill
            finally:
                used = bill.used or Reply(input_tokens=0, output_tokens=0)
                if used.input_tokens is None or used.output_tokens is None:
                    used = Reply(input_tokens=read, output_tokens=written)
                if self.account:
                    await self.account.settle(held, self._cost(used))
                if self.tokens:
                    total = (used.input_tokens or 0) + (used.output_tokens or 0)
                    await self.tokens.correct(total - read - written)

    def _cost(self, reply: Reply) -> float:
        return self.provider.cost(reply) or 0.0


def guess_tokens(request: Request, max_tokens: int | None) -> tuple[int, int]:
    """The tokens read and written, guessed without a tokenizer. Thinking is left out."""
    sent = [m.get(part) or "" for m in request.messages for part in ("content", "tool_calls")]
    sent += [request.schema or "", request.tools or ""]
    texts = (part if isinstance(part, str) else json.dumps(part) for part in sent)
    size = sum(len(text.encode(errors="replace")) for text in texts)
    read = size // _BYTES_PER_TOKEN + _PER_MESSAGE * len(request.messages)
    read += _PER_IMAGE * len(images_in(request.messages))
    fields = (request.schema or {}).get("properties", {}).values()
    written = sum(_PER_LABEL if "enum" in f else _PER_SENTENCE for f in fields) or _PER_SENTENCE
    return read, min(written, max_tokens or written)
