"""Whether a fault is the request's doing, the provider's or the set-up's."""

from collections.abc import Mapping

from ..errors import JudgeError
from ..runtime import gather
from .base import Reply, Request
from .line import MANY, SOME, Line
from .replies import defect
from .tries import Fault, Route, Sent

_ROUNDS = 5
"""Random faults at any rate p pass for a request's own with a chance of (p(1-p))^5 < 0.1%."""


def with_fault(sent: Mapping[str, Sent], *kinds: str) -> dict[str, Fault]:
    return {
        key: one.result
        for key, one in sent.items()
        if isinstance(one.result, Fault) and one.result.kind in kinds
    }


async def stalled_or_rejected(line: Line, route: Route, sent: Mapping[str, Sent]) -> set[str]:
    """A time-out or a rejection is the rollout's doing only if other requests still work."""
    doubtful = with_fault(sent, "timeout", "rejected")
    if not doubtful or await line.answers(route, line.known_good):
        return set(doubtful)
    if rejected := list(with_fault(sent, "rejected").values()):
        raise JudgeError(f"the request was rejected ({rejected[0].cause})")
    return set()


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
