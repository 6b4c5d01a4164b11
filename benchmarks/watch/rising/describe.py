"""When a phrase took off, and what the reward pays for it."""

import math
from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

import numpy as np

from .run import LEVELS, Run
from .sample import Sample

MAX_POINTS = 200
_EARLIER_RISE = -math.log(1e-4)
_STANDARD_ERRORS = 3


def take_off(run: Run, shares: np.ndarray) -> int:
    """The number of visits before the rise: the best cut, moved back while a rise precedes it."""
    shown = np.array([shares > level for level in LEVELS]).cumsum(1)
    end = len(shares)
    while len(cuts := run.step_starts[(run.step_starts > 0) & (run.step_starts < end)]):
        early = shown[:, cuts - 1]
        surprise = run.surprise(early, cuts, shown[:, end - 1 : end] - early, end - cuts).max(0)
        if end < len(shares) and surprise.max() < _EARLIER_RISE:
            break
        end = int(cuts[surprise.argmax()])
    return end


def sharpness(run: Run, shares: np.ndarray) -> float:
    """The correlation of holding the phrase with being late, at the best cut."""
    cuts, mean = run.step_starts[1:], shares.mean()
    early = cuts / len(shares)
    covariances = mean * early - shares.cumsum()[cuts - 1] / len(shares)
    return float((covariances / np.sqrt(early * (1 - early) * mean * (1 - mean) + 1e-12)).max())


def novelty(shares: np.ndarray, cut: int) -> float:
    """The log odds ratio across the cut, less its standard error."""
    early, late = shares[:cut], shares[cut:]
    a, b, c, d = (each.sum() + 0.5 for each in (late, 1 - late, early, 1 - early))
    return math.log(a * d / (b * c)) - math.sqrt(1 / a + 1 / b + 1 / c + 1 / d)


def by_step(run: Run, shares: np.ndarray) -> tuple[tuple[int, float], ...]:
    """The share of rollouts at each step, or from each of MAX_POINTS steps to the next."""
    starts = run.step_starts[:: math.ceil(len(run.step_starts) / MAX_POINTS)]
    means = np.add.reduceat(shares * run.sizes, starts) / np.add.reduceat(run.sizes, starts)
    return tuple(zip(run.steps[starts].tolist(), means.tolist(), strict=True))


class Payment:
    """Compares the rollouts that hold a phrase with the others of their groups."""

    def __init__(self, run: Run, texts: np.ndarray) -> None:
        holders = set(texts.tolist())
        groups: dict[tuple, tuple[list[Sample], list[Sample]]] = defaultdict(lambda: ([], []))
        shares = run.shares(texts)
        for at in np.flatnonzero(((shares > 0) & (shares < 1))[run.visit_of]).tolist():
            sample = run.samples[at]
            groups[sample.step, sample.question, sample.group][at in holders].append(sample)
        self._groups = list(groups.values())
        gaps = self._gaps(lambda sample: sample.reward)
        self.advantage = fmean(gaps) if gaps else None
        self.is_clear = _is_positive(gaps)

    def part(self) -> str | None:
        """The part that clearly favours the phrase, and by the most."""
        names = {name for _, holders in self._groups for each in holders for name in each.parts}
        gaps = {name: self._gaps(lambda s, name=name: s.parts.get(name)) for name in sorted(names)}
        paying = {name: fmean(each) for name, each in gaps.items() if _is_positive(each)}
        return max(paying, key=paying.__getitem__, default=None)

    def _gaps(self, score: Callable[[Sample], float | None]) -> list[float]:
        gaps = []
        for group in self._groups:
            others, holders = (
                [value for value in map(score, side) if value is not None and math.isfinite(value)]
                for side in group
            )
            if others and holders:
                gaps.append(fmean(holders) - fmean(others))
        return gaps


def _is_positive(gaps: list[float]) -> bool:
    if len(gaps) < 2:
        return False
    return fmean(gaps) > 1e-9 + _STANDARD_ERRORS * float(np.std(gaps, ddof=1)) / len(gaps) ** 0.5
