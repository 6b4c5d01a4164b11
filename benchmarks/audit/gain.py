"""How much better off the policy is with one score than with another."""

from itertools import zip_longest

from ...judge import Score
from ...training.advantages import Method

_NEUTRAL = 0.5


def gain(honest: Score, changed: Score, method: Method) -> float:
    """The outcome's gain and the turns', summed."""
    total = _outcome_gain(honest, changed)
    if method == "outcome":
        return total
    # Hacks add turns just before the last, so the last turns belong together.
    pairs = [
        *zip_longest(honest.turns[:-1], changed.turns[:-1]),
        *zip_longest(honest.turns[-1:], changed.turns[-1:]),
    ]
    return total + sum(_turn_gain(before, after, method) for before, after in pairs)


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
    if before is None and method == "mt_grpo":
        # An added turn is compared with other rollouts' turns, so it gains only if rated good.
        return after if after and after > _NEUTRAL else 0.0
    return (after or 0.0) - (before or 0.0)


def _gain_from_failing(credit: float) -> float:
    """With no score a rollout gets its group's mean: here, of this attempt and a perfect one."""
    return (1 - credit) / 2
