"""Moves tested thresholds to a better curve, on which they decide the very same scores.

A bound is shown for two ranges of the judge's own scores: the credited and the refused. Any curve
that marks out the same ranges keeps it, even one fitted on the questions of the test.
"""

import math
from collections.abc import Callable

from ..curves import Curve, logit

_TILT = 1e-6
_ROUNDING = 1e-9


def tilted(curve: Curve) -> Curve:
    """With no flat stretch, so that a threshold can fall between any two scores."""
    if not curve.points:
        return curve
    scores = sorted({0.0, 1.0, *(score for score, _ in curve.points)})
    points = [(score, (1 - _TILT) * curve(score) + _TILT * score) for score in scores]
    return curve.model_copy(update={"points": points})


def transfer(
    tested: Curve, thresholds: tuple[float, float], better: Curve, scores: list[float]
) -> tuple[Curve, tuple[float, float]]:
    """Where `better` cannot mark out the same ranges, as it is flat, the tested curve is kept.

    The ranges agree exactly on `scores`, and their ends to within rounding.
    """
    low, high = thresholds
    refused_to, credited_from = _ends(tested, low, high)
    curve = tilted(better)
    # A probability of 0.5 has to stay between the two ranges.
    if credited_from < 1 and (curve(credited_from) < 0.5 or (high == 0.5 and credited_from > 0)):
        curve = _half_at(curve, credited_from)
    elif refused_to > 0 and low < 0.5 < curve(refused_to):
        curve = _half_at(curve, refused_to)
    # A range that takes in every score, or none, has no end for its threshold to stand at.
    moved = (
        low if low == 0.5 else min(curve(refused_to), 0.5) if refused_to > 0 else 0.0,
        high if high == 0.5 else max(curve(credited_from), 0.5) if credited_from < 1 else 1.0,
    )
    # A `low` of 0.5 comes with no gap, or from a bound on credit alone: only credit has to agree.
    old, new = ((-1.0, pair[1]) if low == 0.5 else pair for pair in (thresholds, moved))
    is_same = math.dist(_ends(tested, *old), _ends(curve, *new)) < _ROUNDING and all(
        _verdict(tested(score), *old) == _verdict(curve(score), *new) for score in {0, 1, *scores}
    )
    return (curve, moved) if is_same else (tested, thresholds)


def _verdict(probability: float, low: float, high: float) -> bool | None:
    return None if low < probability < high else probability >= high


def _ends(curve: Curve, low: float, high: float) -> tuple[float, float]:
    """The highest score that is refused, or 0, and the lowest that is credited, or 1."""
    return (
        _turn(lambda score: _verdict(curve(score), low, high) is not False)[0],
        _turn(lambda score: curve(score) >= high)[1],
    )


def _turn(holds: Callable[[float], bool]) -> tuple[float, float]:
    """The scores just before and just after this comes to hold."""
    before, after = 0.0, 0.0 if holds(0.0) else 1.0
    for _ in range(60):
        middle = (before + after) / 2
        before, after = (before, middle) if holds(middle) else (middle, after)
    return before, after


def _half_at(curve: Curve, score: float) -> Curve:
    """Changed so that this score has a probability of 0.5."""
    if not curve.points:
        intercept = -curve.slope * logit(score, curve.logit_range)
        method = "platt" if abs(intercept) > _ROUNDING else curve.method
        return curve.model_copy(update={"method": method, "intercept": intercept})
    # Points on the wrong side of 0.5 move to just the right side.
    points = [
        (x, (min if x < score else max)(y, 0.5 + _TILT * (x - score)))
        for x, y in curve.points
        if x != score
    ]
    return curve.model_copy(update={"points": sorted([*points, (score, 0.5)])})
