"""The bootstrap, over questions. A figure is an array: the estimate, then each resample's."""

from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np
from scipy import sparse, stats

from .items import Flags, Floats, Indices

RESAMPLES = 1000
SLOW_RESAMPLES = 200
"""For the figures that scikit-learn works out one resample at a time."""


class Estimate(TypedDict):
    value: float
    low: float | None
    high: float | None


class Bootstrap:
    """All entries share its resamples, so the difference of two figures is a paired one."""

    def __init__(self, question: Indices, seed: int) -> None:
        self._question = question
        self.count = count = int(question.max()) + 1
        random = np.random.default_rng(seed)
        self._weights = np.ones((RESAMPLES + 1, count), np.float32)
        for row in self._weights[1:]:
            row[:] = np.bincount(random.integers(count, size=count), minlength=count)

    def total(self, values: Floats | Flags) -> Floats:
        sums = np.bincount(self._question, values, self.count)
        return (self._weights @ sums.astype(np.float32)).astype(float)

    def mean(self, values: Floats | Flags, among: Floats | Flags) -> Floats:
        """NaN where there is nothing to average."""
        with np.errstate(invalid="ignore", divide="ignore"):
            draws = self.total(values * among) / self.total(among)
            draws[0] = np.sum(values * among) / np.sum(among)  # In full precision.
        return draws

    def statistic(
        self, function: Callable[..., Any], a: Floats, b: Floats, among: Flags, resamples: int
    ) -> Floats:
        """`function(a, b, sample_weight=...)`, on the distinct pairs of values and their counts."""
        pairs, pair = np.unique(np.c_[a, b][among], axis=0, return_inverse=True)
        entries = (np.ones(len(pair.ravel())), (pair.ravel(), self._question[among]))
        counts = sparse.csr_array(entries, shape=(len(pairs), self.count))
        weights = (counts @ self._weights[: resamples + 1].T).T
        return np.array(
            [function(*pairs.T, sample_weight=w) if w.any() else np.nan for w in weights]
        )

    def questions_among(self, among: Flags) -> int:
        return len(np.unique(self._question[among]))


def estimate(draws: Floats, questions: int | None = None) -> Estimate | None:
    """With its 95% interval. `questions` is given for a share.

    At 0 or 1 every resample is the same, which proves little, so the interval is then Wilson's.
    """
    value, resampled = float(draws[0]), draws[1:][np.isfinite(draws[1:])]
    if not np.isfinite(value):
        return None
    if not len(resampled):
        return {"value": value, "low": None, "high": None}
    low, high = np.percentile(resampled, [2.5, 97.5])
    if questions and high - low < 1e-6 and (value in (0, 1) or questions == 1):
        low, high = stats.binomtest(round(value * questions), questions).proportion_ci(
            method="wilson"
        )
    low, high = (round(float(edge), 6) for edge in (low, high))
    return {"value": value, "low": min(low, value), "high": max(high, value)}


def questions_needed(difference: Floats, questions: int) -> int | None:
    """How many in all would show a gap of this size four times in five. None if there is no gap."""
    if not abs(difference[0]) > 1e-9:
        return None
    certainty = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)
    return int(np.ceil(questions * (certainty * np.nanstd(difference[1:]) / difference[0]) ** 2))
