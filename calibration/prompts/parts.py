"""The rows to learn from, to choose on and to test on. None is from the calibration part."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...benchmarks.gold.picked import REMEDY, measuring, without_leaks
from ...benchmarks.gold.records import Case, Gold, Kind
from ...benchmarks.gold.split import part_of, place
from ...benchmarks.scoring.entries import problem_with
from ...judge import Judge
from ...judge.groups import group_indices
from ...parsers import DataError

_FEWEST_IN_A_ROUND = 12


@dataclass(frozen=True)
class Parts:
    kind: Kind
    rounds: Sequence[Sequence[Case]]
    """The rows to learn from in each round."""
    choosing: Sequence[Case]
    test: Sequence[Case]


def divide(gold: Gold, judge: Judge, sample: int, rounds: int) -> Parts:
    """A question's place depends on it alone, so a rerun finds its verdicts in the cache.

    Rows picked as hard are learnt from first, unless their question is one to choose or test on.
    """
    gold = without_leaks(gold, measuring(gold))
    if judge.needs_groups and gold.kind in ("answers", "scores"):
        gold = replace(gold, kind="pairs", cases=tuple(_pairs(gold.cases)))
    parts: dict[str, list[str]] = defaultdict(list)
    hard, fair = ({c.question for c in gold.cases if c.is_hard == is_it} for is_it in (True, False))
    for question in sorted(hard | fair, key=lambda q: place(0, q)):
        if (part := part_of(question)) == "train":
            is_for_choosing = question in fair and place("choose", question) < 0.5
            part = "choosing" if is_for_choosing else "learning"
        parts[part].append(question)
    parts["learning"].sort(key=lambda question: question not in hard)

    def rows(part: str, start: int, count: int) -> list[Case]:
        if not (questions := parts[part]):
            advice = f". Rows picked as hard only teach. {REMEDY}" if hard else ""
            raise DataError(
                f"{gold.name}: no question falls in the {part} part: label more{advice}"
            )
        wanted = {
            questions[(start + n) % len(questions)] for n in range(min(count, len(questions)))
        }
        usable = (case for case in gold.cases if part == "learning" or not case.is_hard)
        cases = [case for case in usable if case.question in wanted]
        for case in cases:
            if why := problem_with(judge, case):
                raise DataError(f"{gold.where(case)}: {why}")
        return cases

    size = max(sample // 4, _FEWEST_IN_A_ROUND)
    learning = [rows("learning", number * size, size) for number in range(rounds)]
    choosing = rows("choosing", 0, sample)
    if len({x for case in choosing for x in case.turn_labels or case.labels} - {None}) < 2:
        raise DataError(
            f"{gold.name}: the rows to choose on all have one label, so a judge that always says "
            "it would win: label more, or raise the sample"
        )
    return Parts(gold.kind, learning, choosing, rows("test", 0, sample))


def _pairs(cases: Sequence[Case]) -> Iterator[Case]:
    """A ranking says only which is better: the best of a group meets the worst, and so inwards."""
    for group in group_indices([case.rollouts[0] for case in cases]):
        ranked = sorted((cases[index] for index in group), key=lambda case: case.labels[0] or 0)
        for good, bad in zip(reversed(ranked), ranked, strict=True):
            if (good.labels[0] or 0) > (bad.labels[0] or 0):
                name = f"pair of rows {group[0]} {good.id} {bad.id}"
                both = tuple(replace(case.rollouts[0], group=name) for case in (good, bad))
                is_hard = good.is_hard or bad.is_hard
                yield replace(good, rollouts=both, labels=(1.0, 0.0), is_hard=is_hard)
