"""One request's tries: paced, timed and repeated."""

import asyncio
import random
import re
from dataclasses import dataclass
from typing import Literal

from ..providers.base import OutageError, Provider, RejectedError, Reply, Request
from .meter import Meter
from .replies import worth_asking_again
from .window import Window

_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_RETRY_AFTER = 0.5, 30.0, 120.0
_MOST_FREE_TRIES = 10
_MOST_REPEATS = 2
_THROTTLED = re.compile(r"HTTP (429|529)\b")
_SERVER_ERROR = re.compile(r"HTTP (?!502|503)5\d\d\b")  # Those two are about the server alone.

_jitter = random.SystemRandom()  # Not `random` itself, whose state is the trainer's.


@dataclass(frozen=True, slots=True)
class Fault:
    """Why a request got no reply. Only an `outage` is surely not the request's own doing."""

    kind: Literal["outage", "error", "timeout", "rejected"]
    cause: str
    throttled: bool = False
    retry_after: float = 0.0


@dataclass(slots=True)
class Sent:
    """How a request has fared so far."""

    result: Reply | Fault
    tries: int = 0
    discarded: tuple[Reply, ...] = ()
    """The useless replies that were asked for again. They are billed too."""


@dataclass(frozen=True, slots=True)
class Route:
    """A provider, and the limits that every try on it must pass."""

    provider: Provider
    meter: Meter
    window: Window

    async def try_once(self, request: Request) -> Reply | Fault:
        provider, seconds = self.provider, self.provider.settings.timeout
        async with self.window, self.meter.charge(request) as bill:
            try:
                async with asyncio.timeout(None if provider.in_process else seconds):
                    bill.used = Reply()  # A try that we abandon may be billed all the same.
                    bill.used = await provider.complete(request)
            except TimeoutError:
                return Fault("timeout", f"timed out after {seconds:g} s")
            except Exception as error:
                bill.used = None
                if isinstance(error, RejectedError):
                    return Fault("rejected", str(error))
                if isinstance(error, OutageError):
                    return self._outage(str(error), error.retry_after)
                raise
            self.window.widen()
            return bill.used

    def _outage(self, cause: str, wait: float) -> Fault:
        if _THROTTLED.match(cause) or wait > 0:
            self.window.narrow(wait if wait <= _LONGEST_RETRY_AFTER else 0)
            return Fault("outage", cause, throttled=True, retry_after=wait)
        return Fault("error" if _SERVER_ERROR.match(cause) else "outage", cause)

    async def try_hard(self, request: Request, sent: Sent) -> Sent:
        """Try until there is a reply or no retry is left. `sent` is kept up to date."""
        retries, backoff = self.provider.settings.retries, _FIRST_WAIT
        free_tries = _MOST_FREE_TRIES if retries else 0
        kinds, successes = set(), self.window.successes
        while True:
            result = sent.result = await self.try_once(request)
            sent.tries += 1
            if isinstance(result, Reply):
                # A model in this process has no wire to garble a reply.
                spent = self.provider.in_process or len(sent.discarded) >= _MOST_REPEATS
                if spent or not retries or not worth_asking_again(request, result):
                    return sent
                retries -= 1
                sent.discarded += (result,)
                continue
            if result.kind == "rejected":
                return sent
            kinds.add(result.kind)
            if len(kinds) > 1:  # A request can be blamed only for a fault that it always meets.
                sent.result = Fault("error" if "outage" not in kinds else "outage", result.cause)
            if result.throttled and free_tries and self.window.successes > successes:
                free_tries -= 1  # Others get through, so this is only a queue.
            else:
                retries -= 1
            successes = self.window.successes
            if retries < 0 or result.retry_after > _LONGEST_RETRY_AFTER:
                return sent
            await asyncio.sleep(max(backoff * _jitter.uniform(0.5, 1), result.retry_after))
            backoff = min(2 * backoff, _LONGEST_WAIT)
