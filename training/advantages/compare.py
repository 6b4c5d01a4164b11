"""What the methods share: a value is normalised among the values that have the same key."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import mean, stdev
from typing import NamedTuple

from ...judge import Score
from ..group_rewards import level_ties
from .options import Options

EPSILON = 1e-4  # As in TRL, so that `outcome` gives its stock advantage.


@dataclass(frozen=True, slots=True)
class Group:
    """The rollouts of one question."""

    scores: Sequence[Score]
    observations: Sequence[Sequence[Hashable]] | None = None
    """For each rollout, a key for what the policy had just seen at each turn."""

    @property
    def lengths(self) -> list[int]:
        """How many advantages each rollout gets."""
        seen = self.observations or [()] * len(self.scores)
        return [len(s.turns) or len(o) or 1 for s, o in zip(self.scores, seen, strict=True)]


class Terms(NamedTuple):
    """An advantage is the first term plus `turn_weight` times the second, by rollout and turn."""

    outcome: list[list[float]]
    turn: list[list[float]]


def normalise(values: Sequence[float | None], options: Options) -> list[float]:
    """None is left out of the statistics, and gets 0."""
    values = level_ties(values, [range(len(values))], options.tolerance)
    known = [value for value in values if value is not None]
    if len(set(known)) < 2:
        return [0.0] * len(values)
    centre = mean(known)
    spread = stdev(known) + EPSILON if options.scale else 1.0
    return [0.0 if value is None else (value - centre) / spread for value in values]


def normalise_by_key(
    values: Sequence[Sequence[float | None]], keys: Sequence[Sequence[Hashable]], options: Options
) -> list[list[float]]:
    """Values and keys are by rollout, and then by turn."""
    places: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
    for rollout, own in enumerate(keys):
        for turn, key in enumerate(own):
            places[key].append((rollout, turn))
    terms = [[0.0] * len(own) for own in keys]
    for alike in places.values():
        found = normalise([values[rollout][turn] for rollout, turn in alike], options)
        for (rollout, turn), term in zip(alike, found, strict=True):
            terms[rollout][turn] = term
    return terms


def on_every_turn(values: Sequence[float], group: Group) -> list[list[float]]:
    return [[value] * length for value, length in zip(values, group.lengths, strict=True)]


def turn_credits(scores: Sequence[Score], group: Group) -> list[list[float | None]]:
    """A rollout that has no turn scores skips each turn."""
    return [
        [turn.credit for turn in score.turns] or [None] * length
        for score, length in zip(scores, group.lengths, strict=True)
    ]


def summed_onwards(values: Sequence[float], discount: float) -> list[float]:
    """Each value plus the later ones, multiplied by `discount` once for each turn between."""
    sums, later = [], 0.0
    for value in reversed(values):
        sums.append(later := value + discount * later)
    return sums[::-1]
