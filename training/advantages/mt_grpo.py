"""MT-GRPO (arXiv 2505.11821): a turn is compared with the turns at its position."""

from collections.abc import Sequence

from ...judge import Score
from . import baselines
from .compare import Group, Terms, normalise_by_key, summed_onwards, turn_credits
from .options import Options


def mt_grpo(scores: Sequence[Score], group: Group, options: Options) -> Terms:
    credits = turn_credits(scores, group)
    idle = [i for i, s in enumerate(scores) if options.require_tool and _used_no_tool(s)]
    for index in idle:
        credits[index][0] = 0.0
    outcomes = baselines.outcome(scores, group, options).outcome
    turns = normalise_by_key(credits, [range(length) for length in group.lengths], options)
    if (discount := options.discount) is not None:
        outcomes = [summed_onwards([0.0] * (len(own) - 1) + own[-1:], discount) for own in outcomes]
        turns = [summed_onwards(own, discount) for own in turns]
    if idle:
        totals = baselines.merged(scores, group, options)
        for index in idle:
            outcomes[index], turns[index] = totals.outcome[index], totals.turn[index]
    return Terms(outcomes, turns)


def _used_no_tool(score: Score) -> bool:
    """A judge that failed says nothing about what the policy did."""
    return score.status != "failed" and all(turn.status == "skipped" for turn in score.turns)
