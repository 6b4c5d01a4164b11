"""The widest thresholds whose error is shown, on a finite sample, to be under a bound.

This is Learn-then-Test. Each question gives one number: its errors less those that the bound
allows it, over the rows of the largest question. The bound holds where their mean is at most 0.
Thresholds are tested from strict to wide until one fails, which costs no confidence however many
there are. So that one failure does not end it, the sequence is cut into stretches. Each has its
own share of the chance of a mistake, and hands that on if all its thresholds pass (the fallback
procedure). Thresholds and stretches are chosen beforehand, on other questions.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..._support.errors import FairturnError
from ...benchmarks.scoring.items import Flags, Floats, Indices
from .betting import growth, is_shown

_CANDIDATES = 60
_CURVE_WEIGHT = 100
"""How many questions the errors that the curve expects count for."""
_SHARES = (0.15, 0.82, 0.03)
"""Each stretch's share of the chance of a mistake."""
_STARTS = (0.7, 0.9, 1.0)
"""Each starts at the strictest threshold with this share of the largest expected margin."""


@dataclass(frozen=True)
class Sample:
    probability: Floats
    good: Flags | Floats
    question: Indices

    def by_question(self, values: Floats) -> Floats:
        return np.bincount(self.question, values)[np.bincount(self.question) > 0].astype(float)


@dataclass(frozen=True)
class Bounds:
    error: float | None
    """On the share of decided rows that are wrong."""
    false_credit: float | None
    """On the share of bad rows that get credit."""
    confidence: float

    def thresholds(self, high: float) -> tuple[float, float]:
        return 0.5 if self.error is None else 1 - high, high

    def excesses(self, sample: Sample, highs: Floats, most_rows: int) -> Floats:
        """By question, threshold and bound, scaled so that none can be over 1.

        All have one scale, or a large question's rows would count for less than a small one's.
        """
        by_high = [list(map(sample.by_question, self._of_rows(sample, high))) for high in highs]
        return np.moveaxis(np.array(by_high), 2, 0) / most_rows

    def _of_rows(self, sample: Sample, high: float) -> Iterator[Floats]:
        low, high = self.thresholds(high)
        credited, bad = sample.probability >= high, 1.0 - sample.good
        decided = credited | (sample.probability <= low)
        if self.error is not None:
            yield decided * (np.where(credited, bad, 1 - bad) - self.error) / (1 - self.error)
        if self.false_credit is not None:
            yield bad * (credited - self.false_credit) / (1 - self.false_credit)


class NotShownError(FairturnError):
    def __init__(self, questions_needed: int | None) -> None:
        self.questions_needed = questions_needed
        """About how many would do. None if no threshold looks to meet the bound at all."""


def fit_thresholds(planning: Sample, testing: Sample, bounds: Bounds) -> tuple[float, float]:
    """The samples must share no question, and `testing` must have had no part in the curve."""
    highs = _candidates(planning.probability)
    most_rows = int(max(np.bincount(sample.question).max() for sample in (planning, testing)))
    mean, mean_square = _expected(planning, highs, most_rows, bounds)
    starts = _starts(-mean.max(axis=1))
    excesses = bounds.excesses(testing, highs, most_rows)
    shown, chance = None, 0.0
    for start, end, share in zip(starts, [*starts[1:], len(highs)], _SHARES, strict=True):
        chance += share * (1 - bounds.confidence)
        tests = excesses[:, start:end].reshape(len(excesses), -1)
        won = is_shown(tests, mean_square[start:end].ravel(), chance)
        passed = int(won.reshape(-1, mean.shape[1]).all(axis=1).cumprod().sum())
        if passed:
            shown = float(highs[start + passed - 1])
        if start + passed < end:
            chance = 0.0
    if shown is None:
        raise NotShownError(_questions_needed(excesses, bounds))
    return bounds.thresholds(shown)


def fewest_questions(question: Indices, bounds: Bounds) -> int:
    """About how many the test takes for a judge that never errs, if they are of these sizes."""
    rows = np.unique(question, return_counts=True)[1]
    allowed = min(filter(None, (bounds.error, bounds.false_credit)))
    excesses = -rows / rows.max() * allowed / (1 - allowed)
    return _questions_needed(excesses[:, None, None], bounds) or 0


def _candidates(probability: Floats) -> Floats:
    """From strict to wide: where the rows lie, and evenly, as few rows leave gaps."""
    sureness = np.maximum(probability, 1 - probability)
    levels = np.quantile(sureness, np.linspace(0, 1, _CANDIDATES), method="nearest")
    # Slightly lower, so that rows which lie on a level are decided in spite of rounding.
    levels = np.append(levels, np.linspace(0.5, levels.max(), _CANDIDATES)) - 1e-9
    return np.unique(np.maximum(levels, 0.5))[::-1]


def _expected(
    planning: Sample, highs: Floats, most_rows: int, bounds: Bounds
) -> tuple[Floats, Floats]:
    """The mean and mean square of the excess, by threshold and bound.

    A few questions hold too few errors to go by, so what the curve expects counts too.
    """
    curve = Sample(planning.probability, planning.probability, planning.question)
    seen, expected = (bounds.excesses(one, highs, most_rows) for one in (planning, curve))
    trust = len(seen) / (len(seen) + _CURVE_WEIGHT)
    return (trust * seen + (1 - trust) * expected).mean(axis=0), (seen**2).mean(axis=0)


def _starts(margins: Floats) -> list[int]:
    """A strict threshold decides too few rows to show anything, and a wide one errs too often."""
    best = margins.max()
    return [int(np.argmax(margins >= min(share * best, best))) for share in _STARTS]


def _questions_needed(excesses: Floats, bounds: Bounds) -> int | None:
    best = growth(excesses.mean(axis=0), (excesses**2).mean(axis=0)).min(axis=1).max()
    return math.ceil(-math.log(1 - bounds.confidence) / best) if best > 0 else None
