"""Charges each try to the rate limits and the spending cap."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ..errors import JudgeError
from ..providers.base import Provider, Reply, Request
from ..store.rates import open_limiter
from ..store.spending import Account
from . import tokens

_LONG_REPLY = 4096


@dataclass(slots=True)
class Bill:
    """The tokens that a try used: none, until it is known better."""

    used: Reply | None = None


class Meter:
    def __init__(self, provider: Provider, account: Account | None) -> None:
        settings = provider.settings
        name = f"{settings.model} {provider.identity} {settings.api_key_env}"
        self._provider, self._account = provider, account
        self._requests = open_limiter(f"requests {name}", settings.requests_per_minute)
        self._tokens = open_limiter(f"tokens {name}", settings.tokens_per_minute)
        if account and provider.cost(Reply(input_tokens=1, output_tokens=1)) is None:
            raise JudgeError(
                f"max_cost needs the price of {settings.model}, which is unknown: "
                "set price: {input: ..., output: ...} in US dollars per million tokens"
            )

    @asynccontextmanager
    async def charge(self, request: Request) -> AsyncIterator[Bill]:
        """Wait until the limits allow one try, and settle up after it."""
        bill = Bill()
        if self._requests:
            await self._requests.take(1)
        if not (self._tokens or self._account):
            yield bill
            return
        max_tokens = self._provider.settings.max_tokens
        read, written = tokens.input_tokens(request), tokens.output_tokens(request, max_tokens)
        if self._tokens:
            await self._tokens.take(read + written)
        # The hold errs high, so that the calls in flight cannot together pass the cap.
        held = self._cost(Reply(input_tokens=2 * read, output_tokens=max_tokens or _LONG_REPLY))
        if self._account:
            await self._account.hold(held)
        try:
            yield bill
        finally:
            used = bill.used or Reply(input_tokens=0, output_tokens=0)
            if used.input_tokens is None or used.output_tokens is None:
                used = Reply(input_tokens=read, output_tokens=written)
            if self._account:
                await self._account.settle(held, self._cost(used))
            if self._tokens:
                total = (used.input_tokens or 0) + (used.output_tokens or 0)
                await self._tokens.correct(total - read - written)

    def _cost(self, reply: Reply) -> float:
        return self._provider.cost(reply) or 0.0
