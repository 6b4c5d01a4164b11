"""One request's tries: each within the limits and the time-out, with a growing wait between."""

import asyncio
import random
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal

from ..errors import JudgeError
from ..providers.base import OutageError, RejectedError, Reply, Request
from .context import current_mode
from .limits import Limits
from .replies import defect, is_final, may_go_on

_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_RETRY_AFTER = 0.5, 30.0, 120.0
_MOST_FREE_TRIES = 10
_MOST_REPEATS = 2
_THROTTLED = (429, 529)

_jitter = random.SystemRandom()  # Not `random` itself, whose state is the trainer's.


@dataclass(frozen=True, slots=True)
class Fault:
    """Why a request got no reply. Only `busy` is surely not the request's own doing."""

    kind: Literal["busy", "error", "timeout", "rejected"]
    cause: str
    retry_after: float = 0.0


@dataclass(slots=True)
class Sent:
    """A request, and how it has fared so far."""

    request: Request
    reply: Reply | None = None
    fault: Fault | None = None
    """Once the request has been tried, it has either this or a reply."""
    defect: str | None = None
    """Why the judge cannot use the reply."""
    tries: int = 0
    billed: tuple[Reply, ...] = ()
    """Every reply, the useless ones too."""
    ours: bool = False
    """Whether our side is to blame for the fault or the defect."""

    @property
    def is_useless(self) -> bool:
        """Whether a verdict was due, and the reply holds none."""
        return bool(self.reply and self.defect and not may_go_on(self.request, self.reply))

    @property
    def is_garbled(self) -> bool:
        """Whether it ended without a verdict, or ran on to the limit without starting one."""
        if not (self.reply and self.is_useless):
            return False
        stop = self.reply.stop
        return stop == "done" or (stop == "truncated" and "{" not in self.reply.text)

    def fail(self, fault: Fault) -> None:
        self.reply, self.defect, self.fault = None, None, fault


async def try_once(limits: Limits, sent: Sent) -> Sent:
    provider, seconds = limits.provider, limits.provider.settings.timeout
    if sent.request.raw and not provider.takes_raw:
        raise JudgeError("this prompt takes no chat template: use an openai/ server, or hf/")
    meter = current_mode().meter or (lambda *_: nullcontext())
    async with limits.one_try(sent.request) as bill, meter(provider, sent.request, bill):
        try:
            async with asyncio.timeout(None if provider.in_process else seconds):
                bill.used = Reply()  # A try that we abandon may be billed all the same.
                reply = bill.used = await provider.complete(sent.request)
        except TimeoutError:
            sent.fail(Fault("timeout", f"timed out after {seconds:g} s"))
        except Exception as error:
            bill.used = None
            sent.fail(_fault_of(error, limits))
        else:
            limits.concurrency.widen()
            sent.reply, sent.defect, sent.fault = reply, defect(sent.request, reply), None
            sent.billed += (reply,)
    sent.tries += 1
    return sent


def _fault_of(error: Exception, limits: Limits) -> Fault:
    if isinstance(error, RejectedError):
        return Fault("rejected", str(error))
    if not isinstance(error, OutageError):
        raise error
    wait = error.retry_after
    if error.status in _THROTTLED or wait > 0:
        limits.concurrency.narrow(wait if wait <= _LONGEST_RETRY_AFTER else 0)
    return Fault("busy" if error.status in _THROTTLED else "error", str(error), wait)


async def try_with_retries(limits: Limits, sent: Sent) -> Sent:
    """Try until there is a useful reply, or no retry is left."""
    retries, backoff = limits.provider.settings.retries, _FIRST_WAIT
    free_tries = _MOST_FREE_TRIES if retries else 0
    successes = limits.concurrency.successes
    while True:
        await try_once(limits, sent)
        if (fault := sent.fault) is None:
            assert sent.reply
            # A model in this process would only say the same again.
            is_spent = limits.provider.in_process or len(sent.billed) > _MOST_REPEATS
            if not sent.is_useless or is_final(sent.reply) or is_spent or not retries:
                return sent
            retries -= 1
            continue
        is_throttled = fault.kind == "busy" or fault.retry_after > 0
        if is_throttled and free_tries and limits.concurrency.successes > successes:
            free_tries -= 1  # Others get through, so this is only a queue.
        else:
            retries -= 1
        successes = limits.concurrency.successes
        if retries < 0 or fault.kind == "rejected" or fault.retry_after > _LONGEST_RETRY_AFTER:
            return sent
        await asyncio.sleep(max(backoff * _jitter.uniform(0.5, 1), fault.retry_after))
        backoff = min(2 * backoff, _LONGEST_WAIT)
