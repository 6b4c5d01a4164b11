"""A random sample of the latest rows that got past a cascade's verifiers.

A row is spot-checked if its draw, a hash of its text, is under the rate. The rows that the old
model left undecided went to the teacher anyway. So every row with such a draw has the teacher's
verdict, whatever the old model made of it, and those rows together are an unbiased sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ...benchmarks.gold.records import Case
from ...judge.combinators.cascade import draw_of
from .verdicts import Verdict

_USUAL_SHARE = 0.5
_ENOUGH_QUESTIONS = 300
_CHECKED_SHARE = 0.9
"""Of the drawn rows. The others' checks failed or were undecided, which leaves no mark."""


@dataclass(frozen=True, slots=True)
class Row:
    case: Case
    verdict: Verdict
    time: float
    """Its step, or its place in the log."""

    @property
    def draw(self) -> float:
        known = self.verdict.draw
        return draw_of(self.case.rollouts[0].uncut()) if known is None else known


def latest_sample(rows: Sequence[Row], share: float | None) -> tuple[list[Row], list[Row]]:
    """The latest rows, and those of them that are drawn.

    With no `share` given, it goes further back for as long as the sample is small. That depends on
    counts alone, and never on a verdict.
    """
    times = sorted(row.time for row in rows)
    shares = [share] if share else [_USUAL_SHARE, 0.75, 1]
    latest, drawn = [], []
    for one in shares if rows else ():
        start = times[min(int((1 - one) * len(times)), len(times) - 1)]
        latest = [row for row in rows if row.time >= start]
        drawn = _drawn(latest)
        if len({row.case.question for row in drawn}) >= _ENOUGH_QUESTIONS:
            break
    return latest, drawn


def _drawn(rows: Sequence[Row]) -> list[Row]:
    """All at the lowest rate that was in use, or some routes and steps would count for more."""
    unstated = [row for row in rows if row.verdict.has_model and row.verdict.rate is None]
    guessed = _shown_rate(unstated)

    def rate(verdict: Verdict) -> float:
        return 1 if not verdict.has_model else guessed if verdict.rate is None else verdict.rate

    covered = [row for row in rows if rate(row.verdict)]
    # A few checked rows must not speak for many that were never checked, unless they came later.
    since = min((row.time for row in covered), default=0)
    if any(row.time > since and not rate(row.verdict) for row in rows):
        return []
    lowest = min((rate(row.verdict) for row in covered), default=0)
    return [row for row in covered if lowest == 1 or row.draw < lowest]


def _shown_rate(rows: Sequence[Row]) -> float:
    """For a log that does not state it: the draw up to which the model's rows were checked."""
    decided = sorted(
        (row.draw, row.verdict.by_teacher is not None)
        for row in rows
        if row.verdict.by_model is not None
    )
    rate, checked = 0.0, 0
    for count, (draw, is_checked) in enumerate(decided, 1):
        checked += is_checked
        if is_checked and checked >= _CHECKED_SHARE * count:
            rate = draw
    return rate
