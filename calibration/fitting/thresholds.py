"""The widest thresholds whose error is shown, on a finite sample, to be under a bound.

This is Learn-then-Test with a fixed sequence. Each question gives one number: its errors less
those that the bound allows it, over the rows of the largest question. If the bound is broken their
mean is above 0, and betting against that cannot multiply one's stake by 1 / (1 - confidence),
except by a chance that small (Ville's inequality). The bets, and the first threshold to try, are
chosen beforehand on other questions.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._support.errors import FairturnError
from ...benchmarks.scoring.items import Flags, Floats, Indices

_CANDIDATES = 100
_STAKES = np.geomspace(0.02, 0.9, 16)
_CAUTION = 0.25
"""The weight of one added, wholly wrong question. It limits the stake on an error-free sample."""


@dataclass(frozen=True)
class Sample:
    probability: Floats
    good: Flags
    question: Indices

    def by_question(self, values: NDArray[np.floating]) -> Floats:
        sums = np.bincount(self.question, values).astype(np.float64)
        return sums[np.bincount(self.question) > 0]


@dataclass(frozen=True)
class Bounds:
    error: float | None
    """On the share of decided rows that are wrong."""
    false_credit: float | None
    """On the share of bad rows that get credit."""
    confidence: float

    def thresholds(self, high: float) -> tuple[float, float]:
        return 0.5 if self.error is None else 1 - high, high

    def excesses(self, sample: Sample, high: float, most_rows: int) -> Iterator[Floats]:
        """For each bound, each question's excess, scaled so that it is at most 1.

        All have one scale, or a large question's rows would count for less than a small one's.
        """
        low, high = self.thresholds(high)
        credited = sample.probability >= high
        decided = credited | (sample.probability <= low)
        if self.error is not None:
            wrong = decided & (credited != sample.good)
            yield sample.by_question(wrong - self.error * decided) / (1 - self.error) / most_rows
        if self.false_credit is not None:
            excess = ~sample.good * (credited - self.false_credit)
            yield sample.by_question(excess) / (1 - self.false_credit) / most_rows


class NotShownError(FairturnError):
    def __init__(self, questions_needed: int | None) -> None:
        self.questions_needed = questions_needed
        """About how many would do. None if no threshold looks to meet the bound at all."""


def fit_thresholds(planning: Sample, testing: Sample, bounds: Bounds) -> tuple[float, float]:
    """The two samples must share no question."""
    sureness = np.maximum(planning.probability, 1 - planning.probability)
    levels = np.quantile(sureness, np.linspace(0, 1, _CANDIDATES), method="nearest")
    # Slightly lower, so that rows which lie on a level are decided in spite of rounding.
    highs = np.unique([0.5, *np.maximum(levels - 1e-9, 0.5)])[::-1].tolist()
    most_rows = int(max(np.bincount(sample.question).max() for sample in (planning, testing)))
    planned = [list(bounds.excesses(planning, high, most_rows)) for high in highs]
    plans = [[_best_bet(excess, _CAUTION) for excess in own] for own in planned]
    growths = [min(growth for _, growth in plan) for plan in plans]
    start, goal, shown = int(np.argmax(growths)), -math.log(1 - bounds.confidence), None
    for high, plan in zip(highs[start:], plans[start:], strict=True):
        bets = zip(plan, bounds.excesses(testing, high, most_rows), strict=True)
        if any(np.log1p(-stake * excess).cumsum().max() < goal for (stake, _), excess in bets):
            break
        shown = high
    if shown is None:
        # On few questions the estimate with caution is too low, and the one without too high.
        best_case = max(min(_best_bet(excess, 0)[1] for excess in own) for own in planned)
        growth = max(growths[start], best_case / 3)
        raise NotShownError(math.ceil(goal / growth) if growth > 0 else None)
    return bounds.thresholds(shown)


def _best_bet(excess: Floats, caution: float) -> tuple[float, float]:
    """The stake that would have won most on these questions, and its log gain for each."""
    gains = np.log1p(-np.outer(_STAKES, excess))
    totals = gains.sum(axis=1) + caution * np.log1p(-_STAKES)
    best = int(np.argmax(totals))
    return float(_STAKES[best]), float(totals[best] / len(excess))
