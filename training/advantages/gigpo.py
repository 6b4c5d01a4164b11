"""GiGPO (arXiv 2505.10978): a turn is compared with the turns made from the same observation.

Each rollout counts once in the group's mean, as in the paper. Its authors' code counts a rollout
once for each turn, and by default does not scale. A sum or a return that would hold a failed score
is left out.
"""

import hashlib
import math
from collections.abc import Sequence

from ...judge import Score
from ...judge.steps import by_worst_step, later_steps
from ...parsers import Rollout
from .compare import Group, Terms, normalise, normalise_by_key, on_every_turn, summed_onwards
from .options import Options

_DISCOUNT = 0.95


def gigpo(scores: Sequence[Score], group: Group, options: Options) -> Terms:
    assert group.observations is not None
    discount = _DISCOUNT if options.discount is None else options.discount
    totals: list[float | None] = []
    returns: list[list[float | None]] = []
    # A reply that is cut into steps is one action, or its length would change its return.
    later = [later_steps(score) for score in group.scores]
    keys = [seen[: len(seen) - n] for seen, n in zip(group.observations, later, strict=True)]
    for score, length in zip(map(by_worst_step, scores), map(len, keys), strict=True):
        rewards = [turn.credit or 0.0 for turn in score.turns[:length]] or [0.0] * length
        rewards[-1] += score.credit or 0.0
        unknown = _unknown_returns(score, length)
        totals.append(None if unknown else math.fsum(rewards))
        returns.append([*[None] * unknown, *summed_onwards(rewards[unknown:], discount)])
    terms = normalise_by_key(returns, keys, options)
    turns = [own + own[-1:] * count for own, count in zip(terms, later, strict=True)]
    return Terms(on_every_turn(normalise(totals, options), group), turns)


def _unknown_returns(score: Score, length: int) -> int:
    """How many turns' returns would hold a score that failed."""
    if score.status == "failed" or (score.status == "skipped" and not score.turns):
        return length
    return max((n for n, turn in enumerate(score.turns, 1) if turn.status == "failed"), default=0)


def observations_of(rollout: Rollout) -> list[bytes]:
    """For each turn, a digest of what the environment had just said.

    Only trusted results count, or a policy could choose what its turns are compared with. Where
    nothing came back, as between the steps of one reply, the policy saw its own text.
    """
    keys = [_digest(rollout.prompt)]
    for turn in rollout.turns[:-1]:
        heard = [result.text for result in turn.results if result.trusted]
        heard += [] if turn.reply is None else [turn.reply]
        shown = [image for result in turn.results if result.trusted for image in result.images]
        keys.append(_digest([*heard, *shown, *turn.reply_images] or (keys[-1], turn.raw)))
    return keys


def _digest(value: object) -> bytes:
    return hashlib.sha256(ascii(value).encode()).digest()
