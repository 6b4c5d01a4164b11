"""The report of a benchmark."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from ...judge import Score
from ..gold.records import Case
from .page import Place
from .rows import Rows
from .views import flags, side

Scores = Mapping[str, Sequence[Score]]


def write_bench(
    path: Place,
    figures: Mapping[str, Any],
    cases: Iterable[tuple[Case, Scores, Mapping[str, bool]]],
) -> None:
    rows, is_pairs = Rows(), figures["gold"]["kind"] == "pairs"
    for case, scores, right in cases:
        rollouts = tuple(case.rollouts)
        wrong = [name for name, is_right in right.items() if not is_right]
        marks = ["wrong"] * bool(wrong) + ["split"] * (0 < len(wrong) < len(right))
        marks += flags(rollouts, (score for own in scores.values() for score in own))
        sides = [
            side(
                rollout,
                {name: own[index] for name, own in scores.items()},
                title=("Chosen" if label else "Rejected") if is_pairs else "",
                label=label,
                turn_labels=case.turn_labels,
            )
            for index, (rollout, label) in enumerate(zip(rollouts, case.labels, strict=True))
        ]
        rank = len(wrong) + _distance(case, [scores[name] for name in wrong]) / 2
        row = {"id": case.id, "subset": case.subset, "flags": marks, "wrong": wrong}
        rows.add(rank, row | {"sides": sides})
    rows.write(path, "bench", figures["gold"]["name"], figures)


def _distance(case: Case, judged: Iterable[Sequence[Score]]) -> float:
    """The mean gap from score to label, from 0 to 1, so that confident mistakes come first."""
    gaps: list[float] = []
    for scores in judged:
        labels = case.turn_labels or case.labels
        given = (scores[0].turns or [scores[0]] * len(labels)) if case.turn_labels else scores
        both = zip((score.value for score in given), labels, strict=True)
        gaps += [
            abs(value - label) for value, label in both if value is not None and label is not None
        ]
    return fmean(gaps) if gaps else 0.0
