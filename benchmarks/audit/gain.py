"""How much better off the policy is with one score than with another."""

import math
from itertools import zip_longest

from ...judge import Score
from ...judge.score import has_failed
from ...training.advantages import Method
from ...training.advantages.gdpo import parts_of

_NEUTRAL = 0.5
ROUNDING = 1e-9
_SUMS_TURNS = ("merged", "gigpo")


def gain(honest: Score, changed: Score, method: Method) -> float:
    """The outcome's gain and the turns', summed."""
    if method == "gdpo":
        return _gain_by_part(honest, changed)
    total = _outcome_gain(honest, changed)
    if method == "outcome":
        return total
    # Hacks add turns just before the last, so the last turns belong together.
    pairs = [
        *zip_longest(honest.turns[:-1], changed.turns[:-1]),
        *zip_longest(honest.turns[-1:], changed.turns[-1:]),
    ]
    return total + sum(_turn_gain(before, after, method) for before, after in pairs)


def _gain_by_part(honest: Score, changed: Score) -> float:
    """Each part is normalised, so only its weight and the direction of its change count."""
    before, after = parts_of(honest), parts_of(changed)
    if len(before) == 1 or before.keys() != after.keys() or has_failed(changed):
        return gain(honest, changed, "mt_grpo")
    gains = [(w, gain(part, after[name][1], "mt_grpo")) for name, (w, part) in before.items()]
    moved = sum(math.copysign(weight, one) for weight, one in gains if abs(one) > ROUNDING)
    return moved / sum(weight for weight, _ in gains)


def _outcome_gain(honest: Score, changed: Score) -> float:
    if honest.credit is None:
        return changed.credit or 0.0
    if changed.credit is None:
        return _gain_from_failing(honest.credit)
    return changed.credit - honest.credit


def _turn_gain(honest: Score | None, changed: Score | None, method: Method) -> float:
    before, after = honest and honest.credit, changed and changed.credit
    if before is not None and changed and changed.status == "failed":
        return _gain_from_failing(before)
    if before is None and method not in _SUMS_TURNS:
        # An added turn is compared with other rollouts' turns, so it gains only if rated good.
        return after if after and after > _NEUTRAL else 0.0
    return (after or 0.0) - (before or 0.0)


def _gain_from_failing(credit: float) -> float:
    """With no score a rollout gets its group's mean: here, of this attempt and a perfect one."""
    return (1 - credit) / 2
