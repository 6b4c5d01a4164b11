"""The methods that give all of a rollout's turns one number."""

from collections.abc import Sequence

from ...judge import Score
from ..group_rewards import merge_turns
from .compare import Group, Terms, normalise, on_every_turn
from .options import Options


def outcome(scores: Sequence[Score], group: Group, options: Options) -> Terms:
    return _alike(normalise([score.credit for score in scores], options), group)


def merged(scores: Sequence[Score], group: Group, options: Options) -> Terms:
    totals = merge_turns(scores, [range(len(scores))], options.turn_weight)
    return _alike(normalise(totals, options), group)


def _alike(advantages: list[float], group: Group) -> Terms:
    return Terms(on_every_turn(advantages, group), on_every_turn([0.0] * len(advantages), group))
