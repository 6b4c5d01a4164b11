"""What a judge, a recorded judge or a baseline said about each case."""

import statistics
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Literal

from ...judge import Judge, Score
from ...judge.score import NO_USAGE, Usage, total_usage
from ...parsers import DataError, Rollout
from ..disk_list import DiskList
from ..gold.records import Case, Gold

Progress = Callable[[str, int, int], object]

_TIMED_ALONE = 3
_BATCH = 512


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of the table."""

    name: str
    role: Literal["judge", "recorded", "baseline"]
    scores: Sequence[Sequence[Score]]
    """For each case, a score for each of its rollouts."""
    orders: Sequence[tuple[float, float] | None] = ()
    """For each pair, the credit with the chosen response first and with it last, where known."""
    costs: dict[str, float | None] = field(default_factory=dict)


def run_judge(name: str, judge: Judge, gold: Gold, on_progress: Progress | None) -> Entry:
    if gold.kind != "turns" and not judge.scores_outcome:
        raise DataError(f"{gold.name} has no turn labels, and {name} scores nothing but turns")
    scores: DiskList[Sequence[Score]] = DiskList()
    usable = array("q")
    for index, case in enumerate(gold.cases):
        if why := problem_with(judge, case):
            scores.append([Score.failed(why)] * len(case.labels))
        else:
            scores.append([])
            usable.append(index)
    if not usable:
        raise DataError(f"{gold.where(gold.cases[0])}: {scores[0][0].reason}")
    seconds: list[tuple[int, float]] = []
    usage = NO_USAGE
    for batch in _batches(gold, usable, judge):
        rollouts = [tuple(gold.cases[index].rollouts) for index in batch]
        start = time.perf_counter()
        found = _run(judge, rollouts)
        seconds.append((len(batch), time.perf_counter() - start))
        usage += total_usage(chain.from_iterable(found))
        for index, own in zip(batch, found, strict=True):
            scores[index] = own
        if on_progress:
            on_progress(name, len(batch), len(gold.cases))
    costs = _costs(usage, len(scores), seconds)
    if gold.kind != "pairs" or not judge.needs_groups:
        return Entry(name, "judge", scores, (), costs)
    orders, calls = _both_orders(judge, gold, usable, scores)
    return Entry(name, "judge", scores, orders, costs | {"calls": usage.calls + calls})


def problem_with(judge: Judge, case: Case) -> str | None:
    """Why the judge cannot take the case, if it cannot."""
    try:
        for rollout in case.rollouts:
            judge.check(rollout)
    except DataError as error:
        return str(error)
    return None


def _run(judge: Judge, cases: Sequence[Sequence[Rollout]]) -> list[list[Score]]:
    scores = iter(judge.run(rollout for case in cases for rollout in case))
    return [list(islice(scores, len(case))) for case in cases]


def _batches(gold: Gold, indices: Sequence[int], judge: Judge) -> list[list[int]]:
    """The first case or group goes alone to load the judge, and the last few to time it."""
    groups: dict[str | None, list[int]] = {}
    for index in indices if judge.needs_groups else ():
        groups.setdefault(gold.cases[index].rollouts[0].group, []).append(index)
    units, count = groups.values() or ([i] for i in indices), len(groups or indices)
    batches: list[list[int]] = []
    for number, unit in enumerate(units):
        if number < 2 or number >= count - _TIMED_ALONE or len(batches[-1]) >= _BATCH:
            batches.append([])
        batches[-1] += unit
    return batches


def _costs(usage: Usage, cases: int, seconds: list[tuple[int, float]]) -> dict[str, float | None]:
    warm = seconds[1:] or seconds  # The first call loads the model.
    batched = warm[:-_TIMED_ALONE] or warm
    # Cached verdicts were paid for earlier, so they are priced like the calls just made.
    asked = usage.calls + usage.cache_hits
    cost = usage.cost if usage.calls or not asked else None
    return {
        "latency": statistics.median(taken for _, taken in warm[-_TIMED_ALONE:]),
        "rows_per_second": sum(n for n, _ in batched) / max(sum(t for _, t in batched), 1e-9),
        "cost_per_thousand": cost and 1000 * cost * asked / max(usage.calls, 1) / cases,
        "calls": usage.calls,
        "cache_hits": usage.cache_hits,
    }


def _both_orders(
    judge: Judge, gold: Gold, usable: Sequence[int], scores: Sequence[Sequence[Score]]
) -> tuple[list[tuple[float, float] | None], int]:
    """Each pair's credit in its own order and reversed, and the model calls that this took."""
    orders: list[tuple[float, float] | None] = [None] * len(scores)
    calls = 0
    for start in range(0, len(usable), _BATCH):
        batch = usable[start : start + _BATCH]
        turned = _run(judge, [gold.cases[index].rollouts[::-1] for index in batch])
        calls += total_usage(chain.from_iterable(turned)).calls
        for index, own in zip(batch, turned, strict=True):
            labels = gold.cases[index].labels
            orders[index] = (pair_credit(scores[index], labels), pair_credit(own[::-1], labels))
    return orders, calls


def with_labels(case: Case, scores: Sequence[Score]) -> Iterator[tuple[Score, float]]:
    """The score and the label of each labelled turn of the case, or else of each rollout."""
    labels = case.turn_labels or case.labels
    if case.turn_labels:  # Without turn scores, each turn gets the outcome, as in plain GRPO.
        scores = scores[0].turns or [scores[0]] * len(labels)
    return ((scores[part], label) for part, label in enumerate(labels) if label is not None)


def pair_credit(scores: Sequence[Score], labels: Sequence[float | None]) -> float:
    """1 if a chosen response comes top. A tie is shared, but not if nothing was decided."""
    if any(s.status == "failed" for s in scores) or all(s.value is None for s in scores):
        return 0.0
    best = max(score.credit or 0 for score in scores)
    return statistics.fmean(
        x or 0 for s, x in zip(scores, labels, strict=True) if (s.credit or 0) == best
    )
