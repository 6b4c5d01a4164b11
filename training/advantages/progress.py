"""A turn is compared with the turns that were made after the same number of good ones.

That number is the turn's level. No term depends on how much junk its own rollout holds, so a
policy gains nothing by adding some.

A turn is good if it scores more than half of the group's best turn, and poor otherwise. An answer
is a last turn that the judge skipped. A turn's term is the sum of two parts:

- Its score, normalised among itself and the other rollouts' turns at its level. If those tie or
  there are none, it is compared with all their turns and its own rollout's best, and kept only if
  negative. It is also kept only if negative for a poor turn, and from the level at which another
  rollout answered rightly and no worse. A wrong answer is marked down like a poor turn, at a level
  where the others' scores differ.
- Its rollout's outcome, normalised among the rollouts that reached its level, if one of them
  answered there. What the outcome has above the group's lowest (or above 0, if all are 1) is
  discounted for each good turn still to come. A poor turn keeps this part only if it is negative.

Under a judge that pays every call alike, only the second part is left.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from ...judge import Score
from ..group_rewards import is_tie
from . import baselines
from .compare import EPSILON, Group, Terms, normalise_by_key, turn_credits
from .options import Options

_DISCOUNT = 0.95


class _Ending(NamedTuple):
    """How a rollout ended."""

    outcome: float | None
    level: int
    answers: bool


def progress(scores: Sequence[Score], group: Group, options: Options) -> Terms:
    whole, credits = turn_credits(group.scores, group), turn_credits(scores, group)
    good, good_in_part = _good_turns(whole), _good_turns(credits)
    levels = [list(accumulate(own, initial=0)) for own in good]
    last_levels = [own.pop() for own in levels]
    answers = [bool(s.turns) and s.turns[-1].status == "skipped" for s in group.scores]
    endings = [
        _Ending(*one)
        for one in zip((s.credit for s in group.scores), last_levels, answers, strict=True)
    ]
    peers = _find_peers(credits, levels)
    floor = _floor(group.scores, endings)
    stopping = _stopping_terms(scores, endings, options)
    enough = [_level_that_was_enough(ending, endings, floor) for ending in endings]

    def term(rollout: int, turn: int) -> float:
        level, credit = levels[rollout][turn], credits[rollout][turn]
        others, stop = peers(rollout, level), stopping[rollout][level]
        if answers[rollout] and turn == len(levels[rollout]) - 1:
            return _answer_term(endings[rollout].outcome, others, options) + stop
        if whole[rollout][turn] is None:
            return 0.0
        if credit is None:
            own = 0.0
        elif (own := others.term(credit, options)) is None:
            # Only a poor turn is marked. To pay a good one would be to pay for calling on and on.
            own = min(peers(rollout, None).term(credit, options) or 0.0, 0.0)
        elif not good_in_part[rollout][turn] or level >= enough[rollout]:
            own = min(own, 0.0)
        # A poor turn has no share in its rollout's success.
        return own + (stop if good[rollout][turn] and own >= 0 else min(stop, 0.0))

    terms = [[term(i, turn) for turn in range(len(own))] for i, own in enumerate(levels)]
    return Terms(baselines.outcome(scores, group, options).outcome, terms)


def _good_turns(credits: list[list[float | None]]) -> list[list[bool]]:
    half = max((credit or 0.0 for own in credits for credit in own), default=0.0) / 2
    return [[(credit or 0.0) > half for credit in own] for own in credits]


def _floor(scores: Sequence[Score], endings: Sequence[_Ending]) -> float:
    """What a wrong answer earns: the lowest of these outcomes, unless every rollout is right."""
    if all(ending.outcome in (1.0, None) for ending in endings):
        return 0.0
    return min((score.credit for score in scores if score.credit is not None), default=0.0)


def _level_that_was_enough(own: _Ending, endings: Sequence[_Ending], floor: float) -> float:
    """Where another rollout gave a right answer that was no worse. Later calls were needless."""
    return min(
        (
            other.level
            for other in endings
            if other.answers and other.outcome is not None and own.outcome is not None
            if floor < other.outcome >= own.outcome
        ),
        default=math.inf,
    )


class _Peers:
    """Some scores, summarised so that comparing one more with them takes constant time."""

    def __init__(self, values: Sequence[float]) -> None:
        self.low, self.high = min(values, default=math.inf), max(values, default=-math.inf)
        self._count = len(values)
        self._mean = math.fsum(values) / (self._count or 1)
        self._squares = math.fsum((value - self._mean) ** 2 for value in values)

    def term(self, value: float, options: Options) -> float | None:
        """The value, normalised among itself and these. None if they all tie."""
        if is_tie(max(self.high, value) - min(self.low, value), options.tolerance):
            return None
        gap = value - self._mean
        centred = gap * self._count / (self._count + 1)
        deviation = math.sqrt((self._squares + gap * centred) / self._count)
        return centred / (deviation + EPSILON) if options.scale else centred


def _find_peers(
    credits: list[list[float | None]], levels: list[list[int]]
) -> Callable[[int, int | None], _Peers]:
    """Other rollouts' scores at a level. With None, all of theirs and this rollout's best."""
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

    return peers


def _answer_term(outcome: float | None, others: _Peers, options: Options) -> float:
    """A wrong answer counts as a poor turn, or guessing would be the way to avoid those.

    That holds only where the judge tells turns apart, since one that pays any call would
    otherwise put calling above answering.
    """
    if outcome is None or others.low >= others.high:
        return 0.0
    worth = others.low + min(max(outcome, 0.0), 1.0) * (others.high - others.low)
    return min(others.term(worth, options) or 0.0, 0.0)


def _stopping_terms(
    scores: Sequence[Score], endings: Sequence[_Ending], options: Options
) -> list[list[float]]:
    """By rollout and level: its outcome among those that got there, if one answered there.

    So one more call is weighed against stopping. What the outcome has above the floor is
    discounted for each level still to come, or calling on and on would be as good as answering.
    """
    discount = _DISCOUNT if options.discount is None else options.discount
    outcomes = [score.credit for score in scores]
    floor = _floor(scores, endings)
    stops = {ending.level for ending in endings if ending.answers}
    reached = [range(ending.level + 1) for ending in endings]
    values = [
        [
            (outcome - floor) * discount ** (own[-1] - level)
            if outcome is not None and level in stops
            else None
            for level in own
        ]
        for outcome, own in zip(outcomes, reached, strict=True)
    ]
    return normalise_by_key(values, reached, options)
