"""Two prompts on the same rows, by a measure on which a constant verdict earns only chance."""

from collections.abc import Sequence

import numpy as np

from ...benchmarks.gold.records import Kind
from ...benchmarks.scoring.items import Floats
from ...benchmarks.scoring.resample import Bootstrap, Estimate, estimate
from .marks import Judged

MEASURES: dict[Kind, str] = {
    "answers": "balanced accuracy",
    "turns": "balanced accuracy",
    "pairs": "accuracy",
    "scores": "concordance",
}
_SWAPS = 10_000


class Comparison:
    """Only what both prompts judged counts, so an outage favours neither."""

    def __init__(self, kind: Kind, first: Sequence[Judged], second: Sequence[Judged]) -> None:
        numbers: dict[str, int] = {}
        rows = [
            (numbers.setdefault(one.case.question, len(numbers)), a.label, a.said, b.said)
            for one, other in zip(first, second, strict=True)
            for a, b in zip(one.marks, other.marks, strict=True)
            if a.said is not None and b.said is not None
        ]
        self.questions, self.items = len(numbers), len(rows)
        self._kind: Kind = kind
        question, label, *both = np.array(rows, dtype=float).reshape(-1, 4).T
        self._sums = np.zeros((2, self.questions, 6))
        """For each prompt and question, the sums that the measure is made of."""
        for sums, said in zip(self._sums, both, strict=True):
            np.add.at(sums, question.astype(int), _terms(kind, label, said))

    @property
    def values(self) -> tuple[float, float]:
        first, second = _measure(self._kind, self._sums.sum(axis=1))
        return float(first), float(second)

    def chance_of_gain(self) -> float:
        """How often the second leads by as much, if the two are swapped on random questions."""
        totals, gaps = self._sums.sum(axis=1), self._sums[1] - self._sums[0]
        gaps, random = gaps[gaps.any(axis=1)], np.random.default_rng(0)
        blocks = (random.integers(2, size=(_SWAPS // 100, len(gaps))) for _ in range(100))
        moved = np.concatenate([swaps @ gaps for swaps in blocks])
        gains = _measure(self._kind, totals[1] - moved) - _measure(self._kind, totals[0] + moved)
        first, second = self.values
        return (1 + int(np.sum(~(gains < second - first - 1e-12)))) / (1 + _SWAPS)

    def estimates(self) -> dict[str, Estimate | None]:
        bootstrap = Bootstrap(np.arange(self.questions), 0)
        before, after = (
            _measure(self._kind, np.column_stack([bootstrap.total(term) for term in sums.T]))
            for sums in self._sums
        )
        before[0], after[0] = self.values  # In full precision.
        shares = None if self._kind == "scores" else self.questions
        return {
            "before": estimate(before, shares),
            "after": estimate(after, shares),
            "gain": estimate(after - before),
        }


def _terms(kind: Kind, label: Floats, said: Floats) -> Floats:
    if kind == "scores":
        return np.column_stack([np.ones_like(said), said, label, said**2, label**2, said * label])
    right = said if kind == "pairs" else said == label
    classes = [label == level for level in (0, 0.5, 1)]
    return np.column_stack([*classes, *(right * own for own in classes)]).astype(float)


def _measure(kind: Kind, sums: Floats) -> Floats:
    """For each row of sums. It is NaN if there is nothing to measure."""
    with np.errstate(invalid="ignore", divide="ignore"):
        if kind != "scores":
            counts, right = sums[:, :3], sums[:, 3:]
            return np.nansum(right / counts, axis=1) / np.sum(counts > 0, axis=1)
        # Lin's concordance, which on whole grades is Cohen's kappa with quadratic weights.
        x, y, xx, yy, xy = (sums[:, 1:] / sums[:, :1]).T
        return 2 * (xy - x * y) / np.maximum(xx + yy - 2 * x * y, 1e-9)
