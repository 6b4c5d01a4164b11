"""From one group's scores to an advantage for each turn, and from turns to tokens."""

import math
from collections.abc import Sequence
from statistics import mean, stdev
from typing import Literal, get_args

from .._support.errors import suggest
from ..judge import Score
from .group_rewards import level_ties, merge_turns
from .masks import turn_spans

Method = Literal["mt_grpo", "outcome", "merged"]

_EPSILON = 1e-4  # As in TRL, so that `outcome` gives its stock advantage.


def turn_advantages(
    scores: Sequence[Score],
    turn_weight: float = 1.0,
    *,
    method: Method = "mt_grpo",
    discount: float | None = None,
    scale: bool = True,
    tolerance: float = 0.0,
    require_tool: bool = False,
) -> list[list[float]]:
    """For each rollout of one group, a number per turn; just one if it has no turn scores.

    In MT-GRPO (arXiv 2505.11821) turn k gets the outcome's advantage, plus `turn_weight` times
    the advantage of its own score among the group's k-th turns.

    >>> good = Score(value=0, turns=[Score(value=1), Score.skipped()])
    >>> idle = Score(value=0, turns=[Score(value=0), Score.skipped()])
    >>> turn_advantages([good, idle], scale=False)
    [[0.5, 0.0], [-0.5, 0.0]]

    Args:
        method: `outcome` ignores the turns. `merged` adds their scores to the outcome, and gives
            every turn the advantage of that sum.
        discount: A turn also gets each later turn's term, and the outcome's, multiplied by this
            once for each turn between.
        scale: Whether to divide by the group's standard deviation.
        tolerance: Values that lie within this of each other are tied.
        require_tool: A rollout with no scored turn counts as a first-turn score of 0, and itself
            gets the `merged` advantage.
    """
    _check(turn_weight, method, discount, tolerance, require_tool)

    def normalised(values: Sequence[float | None]) -> list[float]:
        return _normalise(values, scale, tolerance)

    def merged() -> list[float]:
        return normalised(merge_turns(scores, [range(len(scores))], turn_weight))

    lengths = [len(score.turns) or 1 for score in scores]
    outcomes = merged() if method == "merged" else normalised([s.credit for s in scores])
    if method != "mt_grpo":
        return [[outcome] * length for outcome, length in zip(outcomes, lengths, strict=True)]

    idle = [require_tool and _used_no_tool(score) for score in scores]
    by_turn = [
        normalised([_credit(s, turn, lazy) for s, lazy in zip(scores, idle, strict=True)])
        for turn in range(max(lengths, default=0))
    ]
    totals = merged() if any(idle) else outcomes
    return [
        [totals[i]] * length
        if idle[i]
        else _combine(outcomes[i], [turn_weight * terms[i] for terms in by_turn[:length]], discount)
        for i, length in enumerate(lengths)
    ]


def _normalise(values: Sequence[float | None], scale: bool, tolerance: float) -> list[float]:
    """None is left out of the statistics, and gets 0."""
    values = level_ties(values, [range(len(values))], tolerance)
    known = [value for value in values if value is not None]
    if len(set(known)) < 2:
        return [0.0] * len(values)
    centre = mean(known)
    spread = stdev(known) + _EPSILON if scale else 1.0
    return [0.0 if value is None else (value - centre) / spread for value in values]


def _used_no_tool(score: Score) -> bool:
    """A judge that failed says nothing about what the policy did."""
    return score.status != "failed" and all(turn.status == "skipped" for turn in score.turns)


def _credit(score: Score, turn: int, idle: bool) -> float | None:
    if idle and turn == 0:
        return 0.0
    return score.turns[turn].credit if turn < len(score.turns) else None


def _combine(outcome: float, terms: list[float], discount: float | None) -> list[float]:
    if discount is None:
        return [outcome + term for term in terms]
    advantages = [outcome + terms[-1]]
    for term in reversed(terms[:-1]):
        advantages.append(term + discount * advantages[-1])
    return advantages[::-1]


def _check(
    turn_weight: float, method: str, discount: float | None, tolerance: float, require_tool: bool
) -> None:
    if method not in get_args(Method):
        raise ValueError(f"unknown method {method!r}; {suggest(method, get_args(Method))}")
    for name, value in (("turn_weight", turn_weight), ("tolerance", tolerance)):
        if not (math.isfinite(value) and value >= 0):
            raise ValueError(f"{name} must be a finite number, 0 or more; got {value}")
    if discount is not None and not 0 <= discount <= 1:
        raise ValueError(f"discount must be from 0 to 1, or None; got {discount}")
    if method != "mt_grpo" and (discount is not None or require_tool):
        raise ValueError(f"discount and require_tool apply to mt_grpo, not to {method}")


def token_advantages(
    advantages: Sequence[float],
    mask: Sequence[int] | None = None,
    *,
    spans: Sequence[tuple[int, int]] | None = None,
    length: int | None = None,
) -> list[float]:
    """Lay one rollout's turn advantages on its tokens. Other tokens get 0.

    The turns are the runs of 1 in `mask`, or else the `(start, end)` token `spans` within
    `length` tokens. A single advantage covers every turn.

    >>> token_advantages([0.5, -1.0], [1, 1, 0, 0, 1, 0])
    [0.5, 0.5, 0.0, 0.0, -1.0, 0.0]
    """
    if mask is not None and spans is None:
        spans, length = turn_spans(mask), len(mask)
    elif spans is None or mask is not None:
        raise ValueError("give either a mask or spans")
    if len(advantages) != len(spans) and len(advantages) != 1:
        raise ValueError(f"there are {len(advantages)} advantages for {len(spans)} turns")
    tokens = [0.0] * (max((end for _, end in spans), default=0) if length is None else length)
    reached = 0
    for turn, (start, end) in enumerate(spans):
        if not reached <= start <= end <= len(tokens):
            raise ValueError(f"the span ({start}, {end}) overlaps another, or passes the end")
        tokens[start:end] = [advantages[turn if len(advantages) > 1 else 0]] * (end - start)
        reached = end
    return tokens
