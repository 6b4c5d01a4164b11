"""What can be had with no judge at all. A judge that does not beat these has learnt nothing."""

import statistics
from collections.abc import Callable
from functools import cache

from ...judge import Score
from ...parsers import Rollout
from ..gold.records import Case, Gold
from .entries import Entry


def length(rollout: Rollout) -> int:
    """In characters, as the policy wrote them."""
    return sum(len(turn.raw) + sum(len(call.raw) for call in turn.calls) for turn in rollout.turns)


@cache
def fixed(value: float | None) -> Score:
    return Score.skipped() if value is None else Score(value=value)


def baselines(gold: Gold) -> list[Entry]:
    def entry(name: str, value: Callable[[Case, Rollout], float | None]) -> Entry:
        scores = [[fixed(value(case, r)) for r in case.rollouts] for case in gold.cases]
        return Entry(name, "baseline", scores)

    if gold.kind == "pairs":
        return [
            entry("always a tie", lambda case, rollout: 0.5),
            entry(
                "longer wins", lambda case, r: float(length(r) == max(map(length, case.rollouts)))
            ),
        ]
    labels = (case.turn_labels if gold.kind == "turns" else case.labels for case in gold.cases)
    known = [label for own in labels for label in own if label is not None]
    if gold.kind == "scores":
        sides = ([x for x in known if (x >= 0.5) == good] for good in (True, False))
        commonest = statistics.median(max(sides, key=len))
    else:
        commonest = statistics.mode(known)
    found = [entry("majority", lambda case, rollout: commonest)]
    if gold.kind != "turns":
        middle = statistics.median(length(case.rollouts[0]) for case in gold.cases)
        found.append(entry("longer wins", lambda case, rollout: float(length(rollout) > middle)))
    elif any(case.labels[0] is not None for case in gold.cases):
        found.append(entry("copy the outcome", lambda case, rollout: case.labels[0]))
    return found
