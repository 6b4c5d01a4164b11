"""ProcessBench's measure: whether a judge finds a reply's first wrong step, or that it has none."""

import numpy as np

from .items import Flags, Floats, Items
from .resample import Bootstrap, Estimate, estimate

_MOST_SUBSETS = 50


class FirstErrors:
    """A row is right if every labelled step up to its first wrong one is judged as labelled."""

    def __init__(self, items: Items, bootstrap: Bootstrap, flagged: Flags, failed: Flags) -> None:
        self._items, self._bootstrap = items, bootstrap
        is_wrong = items.label == 0
        starts = np.diff(items.case, prepend=-1) > 0
        errors_before = np.cumsum(is_wrong) - is_wrong
        counts = errors_before == errors_before[starts][np.cumsum(starts) - 1]
        missed = counts & (failed | (flagged != is_wrong))
        self._right = np.bincount(items.case, missed)[items.case] == 0
        has_error = np.bincount(items.case, is_wrong)[items.case] > 0
        # Each row is counted once, on its first item.
        self._erroneous, self._clean = starts & has_error, starts & ~has_error

    def figures(self) -> dict[str, Estimate | None]:
        """F1 is the mean over the subsets that have both kinds of row, or else that of all rows."""
        names = [case.subset for case in self._items.gold.cases]
        subsets = dict.fromkeys(names) if len(set(names)) <= _MOST_SUBSETS else []
        found = [self._f1(np.array([n == s for n in names])[self._items.case]) for s in subsets]
        found = [draws for draws in found if np.isfinite(draws[0])]
        whole = np.mean(found, axis=0) if found else self._f1(np.ones_like(self._clean))
        return {
            "first_error_f1": estimate(whole),
            "first_error_found": self._bootstrap.share(self._right, self._erroneous),
            "clean_passed": self._bootstrap.share(self._right, self._clean),
        }

    def f1(self, within: Flags) -> Estimate | None:
        return estimate(self._f1(within))

    def _f1(self, within: Flags) -> Floats:
        found = self._bootstrap.mean(self._right, self._erroneous & within)
        passed = self._bootstrap.mean(self._right, self._clean & within)
        return 2 * found * passed / np.maximum(found + passed, 1e-12)
