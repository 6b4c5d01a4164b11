"""Whether a figure has really moved, with groups as the evidence."""

import math
from dataclasses import dataclass

from .health import Series, Tally

FEWEST_GROUPS = 8
STANDARD_ERRORS = 4.0


@dataclass(frozen=True)
class Stretch:
    first: int
    last: int
    tally: Tally

    @property
    def mean(self) -> float:
        return self.tally.means / self.tally.groups

    @property
    def variance(self) -> float:
        return max(self.tally.squares / self.tally.groups - self.mean**2, 0)

    def __str__(self) -> str:
        if self.first == self.last:
            return f"step {self.first}"
        return f"steps {self.first} to {self.last}"


@dataclass(frozen=True)
class Change:
    early: Stretch
    late: Stretch

    @property
    def size(self) -> float:
        return self.late.mean - self.early.mean

    @property
    def is_clear(self) -> bool:
        """A stretch is taken to vary as much as both together, as a short one may not by chance."""
        both = Tally()
        for side in (self.early, self.late):
            both.join(side.tally)
        least = Stretch(0, 0, both).variance
        sides = (self.early, self.late)
        error = math.sqrt(sum(max(side.variance, least) / side.tally.groups for side in sides))
        return abs(self.size) > max(STANDARD_ERRORS * error, 1e-9)


def stretch(series: Series, first: float = 0, last: float = math.inf) -> Stretch | None:
    inside, total = [(step, tally) for step, tally in series if first <= step <= last], Tally()
    for _, tally in inside:
        total.join(tally)
    return Stretch(inside[0][0], inside[-1][0], total) if inside else None


def lately(series: Series) -> Stretch | None:
    """The last quarter of the steps."""
    return stretch(series[-max(len(series) // 4, 1) :])


def change(series: Series, sign: int) -> Change | None:
    """The largest clear rise, or with a `sign` of -1 fall, from an earlier stretch to the end."""
    count = len(series)
    quarter, sixteenth = max(count // 4, 1), max(count // 16, 1)
    earlier = [series[:sixteenth], series[: 2 * quarter]]
    earlier += [series[k * quarter : (k + 1) * quarter] for k in range(3)]
    starts = [one for one in map(stretch, earlier) if one and one.tally.groups >= FEWEST_GROUPS]
    ends = [stretch(series[-size:]) for size in (quarter, sixteenth)]
    changes = [
        Change(early, late)
        for late in ends
        if late and late.tally.groups >= FEWEST_GROUPS
        for early in starts
        if early.last < late.first
    ]
    clear = [one for one in changes if sign * one.size > 0 and one.is_clear]
    return max(clear, key=lambda one: abs(one.size), default=None)


def meanwhile(series: Series, other: Change) -> Change | None:
    """What a figure did between the stretches of another's change."""
    early = stretch(series, other.early.first, other.early.last)
    late = stretch(series, other.late.first, other.late.last)
    return Change(early, late) if early and late else None


def turning_step(series: Series, found: Change) -> int:
    """The step that best cuts the change into a before and an after."""
    inside = [(step, tally) for step, tally in series if step >= found.early.first]
    groups, total = sum(t.groups for _, t in inside), sum(t.means for _, t in inside)
    best, before, seen = (0.0, found.late.first), 0.0, 0
    for step, tally in inside:
        if seen:
            gap = (total - before) / (groups - seen) - before / seen
            best = max(best, (gap * found.size * math.sqrt(seen * (groups - seen)), step))
        before, seen = before + tally.means, seen + tally.groups
    return best[1]
