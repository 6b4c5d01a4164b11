"""Scores that need no judge. A useful judge must beat them."""

import statistics
from collections.abc import Iterable
from functools import lru_cache

from ...judge import Score
from ...parsers import Rollout
from ..gold.records import Gold
from .entries import Entry

MEDIAN = "median grade"
CONSTANT_GRADES = {
    "commonest grade": statistics.mode,
    MEDIAN: statistics.median,
    "mean grade": statistics.fmean,
}
"""No other constant has a better exact agreement, mean error or RMSE, in that order."""


def length(rollout: Rollout) -> int:
    """In characters, as the policy wrote them."""
    return sum(len(turn.raw) + sum(len(call.raw) for call in turn.calls) for turn in rollout.turns)


@lru_cache(maxsize=256)
def fixed(value: float | None) -> Score:
    return Score.skipped() if value is None else Score(value=value)


@lru_cache(maxsize=256)
def _shared_scores(*values: float | None) -> tuple[Score, ...]:
    return tuple(map(fixed, values))


def baselines(gold: Gold) -> list[Entry]:
    def entry(name: str, values: Iterable[Iterable[float | None]]) -> Entry:
        return Entry(name, "baseline", [_shared_scores(*own) for own in values])

    lengths = (list(map(length, case.rollouts)) for case in gold.cases)
    if gold.kind == "pairs":
        return [
            entry("always a tie", ([0.5] * len(case.labels) for case in gold.cases)),
            entry("longer wins", ([float(one == max(own)) for one in own] for own in lengths)),
        ]
    labels = (case.turn_labels if gold.kind == "turns" else case.labels for case in gold.cases)
    known = [label for own in labels for label in own if label is not None]
    if gold.kind == "scores":
        sides = ([x for x in known if (x >= 0.5) == good] for good in (True, False))
        commonest = statistics.median(max(sides, key=len))
    else:
        commonest = statistics.mode(known)
    found = [entry("majority", ([commonest] for _ in gold.cases))]
    if gold.kind != "turns":
        middle = statistics.median(sizes := [own[0] for own in lengths])
        found.append(entry("longer wins", ([float(size > middle)] for size in sizes)))
    elif any(case.labels[0] is not None for case in gold.cases):
        found.append(entry("copy the outcome", (case.labels for case in gold.cases)))
    for name, typical in CONSTANT_GRADES.items() if gold.kind == "scores" else ():
        found.append(entry(name, [[typical(known)]] * len(gold.cases)))
    return found
