"""The bootstrap, over questions. A figure is an array: the estimate, then each resample's."""

import hashlib
from collections.abc import Callable
from itertools import chain, islice
from statistics import NormalDist
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from ...training.difficulty.questions import wilson
from ..disk_list import DiskList
from .items import Flags, Floats, Indices

RESAMPLES = 1000
SLOW_RESAMPLES = 200
"""For the figures that are worked out one resample at a time."""
_BLOCK_CELLS = 2**20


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
        draws = (random.integers(count, size=count) for _ in range(RESAMPLES))
        rows = chain([np.ones(count)], (np.bincount(draw, minlength=count) for draw in draws))
        self._blocks: DiskList[NDArray[np.uint8]] = DiskList()
        """How often each question is drawn, a row for each resample. The first row is all ones."""
        while block := [row.astype(np.uint8) for row in islice(rows, _BLOCK_CELLS // count + 1)]:
            self._blocks.append(np.array(block))
        self._totals: dict[bytes, Floats] = {}

    def total(self, values: Floats | Flags) -> Floats:
        sums = np.bincount(self._question, values, self.count).astype(np.float32)
        key = hashlib.sha256(sums.data).digest()  # Many figures have the same denominator.
        if key not in self._totals:
            totals = [block.astype(np.float32) @ sums for block in self._blocks]
            self._totals[key] = np.concatenate(totals).astype(float)
        return self._totals[key]

    def mean(self, values: Floats | Flags, among: Floats | Flags) -> Floats:
        """NaN where there is nothing to average."""
        with np.errstate(invalid="ignore", divide="ignore"):
            draws = self.total(values * among) / self.total(among)
            draws[0] = np.sum(values * among) / np.sum(among)  # In full precision.
        return draws

    def share(self, values: Floats | Flags, among: Floats | Flags) -> Estimate | None:
        return estimate(self.mean(values, among), self.questions_among(among > 0))

    def statistic(
        self, function: Callable[..., Any], a: Floats, b: Floats, among: Flags, resamples: int
    ) -> Floats:
        """`function(a, b, sample_weight=...)`, on the distinct pairs of values and their counts."""
        # A complex number holds a pair, and sorts far faster than a row of two.
        both = a[among].astype(complex)
        both.imag = b[among]
        pairs = np.unique(both)
        pair, question = np.searchsorted(pairs, both), self._question[among]
        firsts, seconds = np.real(pairs), np.imag(pairs)
        rows = islice(chain.from_iterable(self._blocks), resamples + 1)
        weights = (np.bincount(pair, row[question]) for row in rows)
        return np.array(
            [function(firsts, seconds, sample_weight=w) if w.any() else np.nan for w in weights]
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
        low, high = wilson(round(value * questions), questions, 0.95)
    low, high = (round(float(edge), 6) for edge in (low, high))
    return {"value": value, "low": min(low, value), "high": max(high, value)}


def questions_needed(difference: Floats, questions: int) -> int | None:
    """How many in all would show a gap of this size four times in five. None if there is no gap."""
    if not abs(difference[0]) > 1e-9:
        return None
    certainty = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(0.8)
    return int(np.ceil(questions * (certainty * np.nanstd(difference[1:]) / difference[0]) ** 2))
