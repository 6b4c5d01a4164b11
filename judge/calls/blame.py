"""Whether a fault is the request's doing, the provider's or the set-up's."""

import asyncio
from collections.abc import Mapping

from ..._support.runtime import gather
from ..errors import JudgeError
from ..providers.base import Reply, Request
from .line import MANY, SOME, Line, has_exchange
from .replies import defect
from .retries import Fault, Route, Sent

_ROUNDS = 5
"""Random faults at any rate p pass for a request's own with a chance of (p(1-p))^5 < 0.1%."""


def with_fault(sent: Mapping[str, Sent], *kinds: str) -> dict[str, Fault]:
    return {
        key: one.result
        for key, one in sent.items()
        if isinstance(one.result, Fault) and one.result.kind in kinds
    }


async def stalled_or_rejected(
    line: Line, route: Route, requests: Mapping[str, Request], sent: Mapping[str, Sent]
) -> set[str]:
    """The requests that time out or are rejected once more, while other requests work."""
    if not (doubtful := with_fault(sent, "timeout", "rejected")):
        return set()
    rejected = with_fault(sent, "rejected")
    if key := next((key for key in rejected if has_exchange(requests[key])), None):
        control = await route.try_hard(line.control_for(requests[key]), Sent(Reply()))
        if isinstance(fault := control.result, Fault):
            if fault.kind == "rejected":
                raise JudgeError(f"the server takes no tool results ({fault.cause})")
            return set()
    elif not await line.answers(route, line.known_good):
        if rejected:
            raise JudgeError(f"the request was rejected ({next(iter(rejected.values())).cause})")
        return set()

    blamed: set[str] = set()
    stalled = asyncio.Event()

    async def look_again(key: str) -> None:
        async with line.second_look:
            if stalled.is_set():
                return
            result = sent[key].result = await route.try_once(requests[key])
            sent[key].tries += 1
            if isinstance(result, Reply):
                return
            if result.kind != doubtful[key].kind:  # Only a fault that it always meets is its own.
                sent[key].result = Fault("outage", result.cause)
            elif result.kind == "rejected" or await line.answers(route, line.known_good):
                blamed.add(key)
            else:
                stalled.set()

    await gather(map(look_again, doubtful))
    return blamed


async def breaking_the_server(
    line: Line, route: Route, requests: Mapping[str, Request], sent: Mapping[str, Sent]
) -> set[str]:
    """The requests that meet a 5xx in every round, while a harmless one never does."""
    suspects = list(with_fault(sent, "error"))
    for _ in range(_ROUNDS):
        if not suspects:
            break
        if isinstance(await route.try_once(line.control_for(requests[suspects[0]])), Fault):
            return set()
        results = await gather(route.try_once(requests[key]) for key in suspects)
        for key, result in zip(suspects, results, strict=True):
            sent[key].result = result
            sent[key].tries += 1
        suspects = list(with_fault({key: sent[key] for key in suspects}, "error"))
    return set(suspects)


async def require_useful(line: Line, route: Route, latest: Request) -> None:
    """Raise if nearly every reply is useless, unless a few long rollouts can explain it."""
    if not line.defects.nearly_all_bad(SOME):
        return
    if not (settled := line.defects.nearly_all_bad(MANY)):
        control = line.control_for(latest)
        reply = await route.try_once(control)
        if not (isinstance(reply, Reply) and defect(control, reply)):
            return
    bad, total = line.defects.latest(MANY if settled else SOME)
    raise JudgeError(
        f"{bad} of the last {total} requests gave nothing to read; the latest {line.defects.last}. "
        "Check max_tokens, the model's context length and its chat template"
    )
