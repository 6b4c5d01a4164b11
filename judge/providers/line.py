"""Getting requests through to one model: so many at a time, with retries."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .base import OutageError, Provider, RejectedError, Reply, Request

_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_RETRY_AFTER = 0.5, 30.0, 120.0
_RECENT, _FEWEST_FAULTS = 20, 5

_jitter = random.SystemRandom()  # Not `random` itself, whose state is the trainer's.


@dataclass(frozen=True, slots=True)
class Fault:
    """Why a request got no reply."""

    kind: Literal["outage", "timeout", "rejected"]
    cause: str


@dataclass(frozen=True, slots=True)
class Sent:
    result: Reply | Fault
    tries: int


class Line:
    """The way to one model, and its recent record. Used on the I/O loop only."""

    def __init__(self, concurrency: int) -> None:
        self._slots = asyncio.Semaphore(concurrency)
        self._recent: list[Fault | None] = []
        self._faults_in_a_row = 0
        self._given_up: Fault | None = None
        self._known_good: Request | None = None
        self._control: asyncio.Task[Sent] | None = None

    async def send(self, provider: Provider, request: Request) -> Sent:
        # The slot is held while waiting to retry, which eases the load on a struggling server.
        async with self._slots:
            if self._given_up:
                return Sent(self._given_up, tries=0)
            sent = await _with_retries(provider, request)
            if isinstance(sent.result, Reply):
                self._faults_in_a_row = 0
                if sent.result.stop in ("done", "truncated"):
                    self._known_good = request
                return sent
            self._faults_in_a_row += 1
            # Without this a large batch would wait out every retry of every request.
            if self._faults_in_a_row >= _RECENT and not await self.answers_others(provider):
                self._given_up = sent.result
                self._recent = [sent.result] * _RECENT
            return sent

    async def answers_others(self, provider: Provider) -> bool:
        """Repeat a request that once worked, to tell a bad request from a bad provider."""
        if self._known_good is None or self._given_up:
            return False
        if self._control is None or self._control.done():
            self._control = asyncio.create_task(_with_retries(provider, self._known_good))
        if answered := isinstance((await asyncio.shield(self._control)).result, Reply):
            self._faults_in_a_row = 0
        return answered

    def record(self, batch: Sequence[Sent]) -> None:
        """Keep the whole of the last batch, and enough earlier requests to make up the number."""
        self._recent += [sent.result if isinstance(sent.result, Fault) else None for sent in batch]
        del self._recent[: -max(_RECENT, len(batch))]

    @property
    def trouble(self) -> str | None:
        """What is wrong, if recent requests mostly failed."""
        faults = [fault for fault in self._recent if fault]
        if len(faults) >= _FEWEST_FAULTS and 2 * len(faults) > len(self._recent):
            return f"{len(faults)} of the last {len(self._recent)} calls failed: {faults[-1].cause}"
        return self._given_up and f"most recent calls failed: {self._given_up.cause}"

    def reopen(self) -> None:
        self._given_up, self._faults_in_a_row = None, 0

    def forgive(self) -> None:
        self._recent.clear()


async def _with_retries(provider: Provider, request: Request) -> Sent:
    settings = provider.settings
    outage: Fault | None = None
    tries, backoff = 0, _FIRST_WAIT
    while True:
        tries += 1
        asked_wait = 0.0
        try:
            async with asyncio.timeout(None if provider.in_process else settings.timeout):
                return Sent(await provider.complete(request), tries)
        except RejectedError as error:
            return Sent(Fault("rejected", str(error)), tries)
        except OutageError as error:
            outage, asked_wait = Fault("outage", str(error)), error.retry_after
        except TimeoutError:
            pass
        if tries > settings.retries or asked_wait > _LONGEST_RETRY_AFTER:
            # Only a request that timed out on every try can be blamed for it.
            return Sent(
                outage or Fault("timeout", f"timed out after {settings.timeout:g} s"), tries
            )
        await asyncio.sleep(max(backoff * _jitter.uniform(0.5, 1), asked_wait))
        backoff = min(2 * backoff, _LONGEST_WAIT)
