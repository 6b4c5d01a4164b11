"""The sampled run as arrays, and the exact test of a rise across a cut between its steps."""

from collections.abc import Sequence

import numpy as np

from .phrases import Index, firsts
from .sample import Visit

# A visit shows a phrase if more than this share of its rollouts do. The first finds what is
# rare; the others find what was already in most groups.
LEVELS = (0.0, 0.24, 0.5, 0.99)
# Cuts fall at these shares of the visits, closer at the ends for what comes early or late.
_ENDS = np.array([1 / 256, 1 / 128, 1 / 64, 1 / 32])
_CUTS = np.concatenate([_ENDS, np.arange(1, 16) / 16, 1 - _ENDS])


class Run:
    def __init__(self, visits: Sequence[Visit]) -> None:
        self.visits = visits
        self.samples = [sample for visit in visits for sample in visit.samples]
        self.index = Index([sample.text for sample in self.samples])
        self.sizes = np.array([len(visit.samples) for visit in visits])
        self.visit_of = np.repeat(np.arange(len(visits)), self.sizes)
        self.steps = np.array([visit.step for visit in visits])
        self.step_starts = firsts(self.steps)
        starts = self.step_starts[1:]
        nearest = [np.abs(starts - share * len(visits)).argmin() for share in _CUTS]
        self.cuts = np.unique(starts[nearest])  # The number of visits before each cut.
        self.bin_of = np.searchsorted(self.cuts, np.arange(len(visits)), side="right")
        self._log_factorials = np.append(0, np.log(np.arange(len(self.samples) + 2) + 1).cumsum())

    def shares(self, texts: np.ndarray) -> np.ndarray:
        """The share of each visit's rollouts that are among `texts`."""
        return np.bincount(self.visit_of[texts], minlength=len(self.visits)) / self.sizes

    def surprise(
        self, early: np.ndarray, of_early: np.ndarray, late: np.ndarray, of_late: np.ndarray
    ) -> np.ndarray:
        """-ln p of Fisher's one-sided test, or a little less; 0 where there is no rise."""
        a, m, b, n = (np.rint(each).astype(int) for each in (early, of_early, late, of_late))
        a, b = np.minimum(a, m), np.minimum(b, n)
        exact = self._log_choose(m + n, a + b) - self._log_choose(m, a) - self._log_choose(n, b)
        rises = b * m > a * n
        # The terms of the tail shrink ever faster, so a geometric series bounds their sum.
        ratio = np.where(rises, a * (n - b) / ((b + 1) * (m - a + 1)), 0)
        return np.where(rises, np.maximum(exact + np.log1p(-ratio), 0), 0)

    def growth(self, tokens: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """By how much texts lengthen across each cut, given each visit's tokens and texts."""
        tokens, counts = tokens.cumsum() + 1, counts.cumsum()
        early = tokens[self.cuts - 1] / counts[self.cuts - 1]
        late = (tokens[-1] - tokens[self.cuts - 1]) / (counts[-1] - counts[self.cuts - 1])
        return np.maximum(late / early, 1)

    def surprise_beyond(self, growth: np.ndarray, *counts: np.ndarray) -> np.ndarray:
        """The test, as if early texts were joined to be `growth` times as long."""
        early, of_early, late, of_late = counts
        share = np.minimum(early / np.maximum(of_early, 1e-9), 1)
        joined = of_early / growth
        return self.surprise((1 - (1 - share) ** growth) * joined, joined, late, of_late)

    def _log_choose(self, n: np.ndarray, k: np.ndarray) -> np.ndarray:
        return self._log_factorials[n] - self._log_factorials[k] - self._log_factorials[n - k]
