"""A judge's verdicts beside the labels."""

from collections.abc import Sequence
from typing import NamedTuple

from ...benchmarks.gold.records import Case, Kind
from ...benchmarks.scoring.entries import pair_credit, with_labels
from ...judge import Score

_CLOSE_ENOUGH = 0.2


class Mark(NamedTuple):
    """One answer, pair or turn."""

    label: float
    said: float | None
    """None if the judge failed or skipped, which is no mistake of its prompt."""
    has_failed: bool


class Judged(NamedTuple):
    case: Case
    scores: Sequence[Score]
    marks: Sequence[Mark]

    @property
    def reached_a_model(self) -> bool:
        """Whether the prompt had a say, as it has not where a cascade's verifier decides."""
        return any(score.usage.calls or score.usage.cache_hits for score in self.scores)

    def is_mistake(self, kind: Kind) -> bool:
        room = _CLOSE_ENOUGH if kind == "scores" else 0
        return any(m.said is not None and abs(m.said - m.label) > room for m in self.marks)


def marked(kind: Kind, case: Case, scores: Sequence[Score]) -> Judged:
    if kind != "pairs":
        marks = [
            Mark(label, _said(kind, score, label), score.status == "failed")
            for score, label in with_labels(case, scores)
        ]
        return Judged(case, scores, marks)
    has_failed = any(score.status == "failed" for score in scores)
    is_left_out = has_failed or all(score.status == "skipped" for score in scores)
    credit = None if is_left_out else pair_credit(scores, case.labels)
    return Judged(case, scores, [Mark(1.0, credit, has_failed)])


def _said(kind: Kind, score: Score, label: float) -> float | None:
    if score.status == "undecided":  # The worst answer, so that no prompt gains by abstaining.
        return float(label < 0.5)
    if score.value is None or kind == "scores":
        return score.value
    if kind == "turns" and 1 / 3 < score.value < 2 / 3:
        return 0.5
    return float(score.value >= 0.5)
