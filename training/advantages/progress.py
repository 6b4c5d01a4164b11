"""A turn is compared with the turns that were made after the same number of good ones.

That number is the turn's level. No term depends on how much junk its own rollout holds, so a
policy gains nothing by adding some.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

from ...judge import Score
from . import baselines
from .compare import EPSILON, Group, Terms, normalise_by_key, turn_credits
from .options import Options

_DISCOUNT = 0.95


def progress(scores: Sequence[Score], group: Group, options: Options) -> Terms:
    whole = turn_credits(group.scores, group)
    half = max((credit or 0.0 for own in whole for credit in own), default=0.0) / 2
    good = [[(credit or 0.0) > half for credit in own] for own in whole]
    levels = [list(accumulate(own[:-1], initial=0)) for own in good]
    answers = [bool(s.turns) and s.turns[-1].status == "skipped" for s in group.scores]

    terms = _score_terms(turn_credits(scores, group), levels, options)
    for rollout, by_level in enumerate(_stopping_terms(scores, levels, answers, options)):
        for turn, level in enumerate(levels[rollout]):
            is_answer = answers[rollout] and turn == len(levels[rollout]) - 1
            own, stopping = terms[rollout][turn], by_level[level]
            if is_answer or (good[rollout][turn] and own >= 0):
                terms[rollout][turn] += stopping
            elif whole[rollout][turn] is not None:  # A poor turn has no share in a success.
                terms[rollout][turn] += min(stopping, 0.0)
    return Terms(baselines.outcome(scores, group, options).outcome, terms)


class _Peers:
    """Some scores, summarised so that comparing one more with them takes constant time."""

    def __init__(self, values: Sequence[float]) -> None:
        self._count, self._low = len(values), min(values, default=math.inf)
        self._high = max(values, default=-math.inf)
        self._mean = math.fsum(values) / (self._count or 1)
        self._squares = math.fsum((value - self._mean) ** 2 for value in values)

    def term(self, value: float, options: Options) -> float | None:
        """The value, normalised among itself and these. None if they all tie."""
        spread = max(self._high, value) - min(self._low, value)
        if spread <= options.tolerance or math.isclose(spread, options.tolerance):
            return None
        gap = value - self._mean
        centred = gap * self._count / (self._count + 1)
        deviation = math.sqrt((self._squares + gap * centred) / self._count)
        return centred / (deviation + EPSILON) if options.scale else centred


def _score_terms(
    credits: list[list[float | None]], levels: list[list[int]], options: Options
) -> list[list[float]]:
    """Each score among other rollouts' at its level. Failing that, only a poor one is marked."""
    scored: dict[int | None, list[tuple[int, float]]] = defaultdict(list)
    for rollout, own in enumerate(credits):
        for credit, level in zip(own, levels[rollout], strict=True):
            if credit is not None:
                scored[level].append((rollout, credit))
                scored[None].append((rollout, credit))

    @cache
    def peers(rollout: int, level: int | None) -> _Peers:
        others = [credit for owner, credit in scored[level] if owner != rollout]
        if level is None:
            others.append(max(credit for credit in credits[rollout] if credit is not None))
        return _Peers(others)

    def term(rollout: int, credit: float | None, level: int) -> float:
        if credit is None:
            return 0.0
        if (found := peers(rollout, level).term(credit, options)) is not None:
            return found
        return min(peers(rollout, None).term(credit, options) or 0.0, 0.0)

    return [
        [term(rollout, *turn) for turn in zip(own, levels[rollout], strict=True)]
        for rollout, own in enumerate(credits)
    ]


def _stopping_terms(
    scores: Sequence[Score], levels: list[list[int]], answers: list[bool], options: Options
) -> list[list[float]]:
    """By rollout and level: its outcome among those that got there, if one answered there.

    So one more call is weighed against stopping. The outcome is discounted for each level that
    was still to come, or calling on and on would be as good as answering.
    """
    discount = _DISCOUNT if options.discount is None else options.discount
    stops = {own[-1] for own, answered in zip(levels, answers, strict=True) if answered}
    reached = [range(own[-1] + 1) for own in levels]
    values = [
        [
            score.credit * discount ** (own[-1] - level)
            if score.credit is not None and level in stops
            else None
            for level in own
        ]
        for score, own in zip(scores, reached, strict=True)
    ]
    return normalise_by_key(values, reached, options)
