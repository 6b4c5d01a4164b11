"""One number for each rollout, such that a fault on our side teaches the policy nothing."""

import math
from collections.abc import Sequence
from statistics import mean  # Exact, so that the mean of equal rewards is that reward.

from ..judge import Score
from ..judge.score import has_failed
from ..judge.steps import by_worst_step

Groups = Sequence[Sequence[int]]
"""The positions in the call of each group's rollouts."""


def fill_neutral(values: Sequence[float | None], groups: Groups) -> list[float | None]:
    """Replace each None by a value whose advantage is 0. It stays None where there is none.

    >>> fill_neutral([1.0, 0.0, None, None, None, None], [[0, 1, 2], [3, 4], [5]])
    [1.0, 0.0, 0.5, 0.5, 0.5, None]
    """
    filled = list(values)
    in_call = [value for value in values if value is not None]
    for group in groups:
        missing = [i for i in group if values[i] is None]
        if not missing or len(group) == 1:
            continue
        # Any equal value is neutral in a whole group. But the rest of the group may be in
        # another process, so a group with no score at all gets a typical reward, not a low one.
        known = [value for i in group if (value := values[i]) is not None] or in_call
        neutral = mean(known) if known else None
        for index in missing:
            filled[index] = neutral
    return filled


def level_ties(
    values: Sequence[float | None], groups: Groups, tolerance: float
) -> list[float | None]:
    """Give a group its mean if its values lie within `tolerance` of each other.

    >>> level_ties([0.5, 0.75, 0.0, 1.0], [[0, 1], [2, 3]], tolerance=0.25)
    [0.625, 0.625, 0.0, 1.0]
    """
    levelled = list(values)
    for group in groups:
        known = {i: value for i in group if (value := values[i]) is not None}
        spread = max(known.values(), default=0) - min(known.values(), default=0)
        if spread and is_tie(spread, tolerance):
            level = mean(known.values())
            for index in known:
                levelled[index] = level
    return levelled


def is_tie(spread: float, tolerance: float) -> bool:
    """In floating point 0.81 - 0.80 is a little more than 0.01."""
    return spread <= tolerance or math.isclose(spread, tolerance)


def failed_throughout(scores: Sequence[Score]) -> bool:
    """Whether something failed, and no outcome or turn has any credit."""
    terms = (term for score in scores for term in (score, *score.turns))
    return any(map(has_failed, scores)) and all(term.credit is None for term in terms)


def merge_turns(scores: Sequence[Score], groups: Groups, turn_weight: float) -> list[float | None]:
    """The outcome plus `turn_weight` times the sum of the turns, each failed term made neutral.

    The steps of a reply count as one turn, with the score of the worst.
    """
    scores = list(map(by_worst_step, scores))
    if failed_throughout(scores):
        return [None] * len(scores)
    totals: list[float | None] = [
        None if score.status == "failed" else outcome or 0.0
        for score, outcome in zip(
            scores, fill_neutral([score.credit for score in scores], groups), strict=True
        )
    ]
    alone = {group[0] for group in groups if len(group) == 1}
    for turn in range(max((len(score.turns) for score in scores), default=0)):
        credits = fill_neutral([_turn_credit(score, turn) for score in scores], groups)
        for index, (total, credit) in enumerate(zip(totals, credits, strict=True)):
            if total is None or (credit is None and index in alone):
                totals[index] = None
            else:
                totals[index] = total + turn_weight * (credit or 0.0)
    return totals


def _turn_credit(score: Score, turn: int) -> float | None:
    """A turn that is missing or skipped adds nothing; what a failed one adds is unknown."""
    if score.status == "failed":
        return None
    if turn >= len(score.turns) or score.turns[turn].status == "skipped":
        return 0.0
    return score.turns[turn].credit
