"""How near a judge's scores come to grades on a scale. Errors are in the grades' own units."""

from typing import Any

import numpy as np
import scipy  # It loads `stats`, which is slow, only on first use.

from .items import Flags, Floats, Items
from .resample import SLOW_RESAMPLES, Bootstrap, Estimate, estimate

_ROUNDING = 1e-9


class Grades:
    """One entry's scores, as grades."""

    def __init__(
        self, items: Items, bootstrap: Bootstrap, credit: Floats, counted: Flags, failed: Flags
    ) -> None:
        self._bootstrap, self._label, self._credit = bootstrap, items.label, credit
        self._counted = counted
        low, high = items.gold.score_range or (0, 1)
        given, said = (low + (high - low) * share for share in (items.label, credit))
        self._error = said - given
        self._exact: Flags | None = None
        if high - low > 1 and np.allclose(given, given.round()):
            self._exact = (np.floor(said + 0.5 + _ROUNDING) == given.round()) & ~failed

    def errors(self, within: Flags) -> dict[str, Estimate | None]:
        bootstrap, among = self._bootstrap, self._counted & within
        return {
            "mean_error": estimate(bootstrap.mean(np.abs(self._error), among)),
            "rmse": estimate(np.sqrt(bootstrap.mean(self._error**2, among))),
            "grade_bias": estimate(bootstrap.mean(self._error, among)),
            "exact_agreement": None if self._exact is None else bootstrap.share(self._exact, among),
        }

    def gaps(self, other: "Grades") -> dict[str, Estimate | None]:
        """Paired differences, on the rows that both judged."""
        both = self._counted & other._counted
        errors = self._bootstrap.mean(np.abs(self._error) - np.abs(other._error), both)
        vary = all(both.any() and np.ptp(one._credit[both]) for one in (self, other))
        return {
            "mean_error": estimate(errors),
            "pearson": estimate(self._pearson(both) - other._pearson(both)) if vary else None,
        }

    def _pearson(self, among: Flags) -> Floats:
        return self._bootstrap.statistic(pearson, self._label, self._credit, among, SLOW_RESAMPLES)


def pearson(a: Floats, b: Floats, sample_weight: Floats) -> float:
    drawn = sample_weight > 0
    if not (np.ptp(a[drawn]) and np.ptp(b[drawn])):
        return np.nan
    (first, shared), (_, second) = np.cov(a, b, aweights=sample_weight, ddof=0)
    return float(np.clip(shared / np.sqrt(first * second), -1, 1))


def _of_ranks(name: str) -> Any:
    """SciPy's rank correlations take no weights."""

    def weighted(a: Floats, b: Floats, sample_weight: Floats) -> float:
        correlation, counts = getattr(scipy.stats, name), sample_weight.astype(int)
        return float(correlation(np.repeat(a, counts), np.repeat(b, counts)).statistic)

    return weighted


CORRELATIONS = {
    "pearson": pearson,
    "spearman": _of_ranks("spearmanr"),
    "kendall": _of_ranks("kendalltau"),
}
