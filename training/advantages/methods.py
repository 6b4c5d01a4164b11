"""The table of methods, and the advantages that their terms add up to."""

from collections.abc import Hashable, Sequence

from ...judge import Score
from ...parsers import Rollout
from . import baselines
from .compare import Group
from .gdpo import TermsOf, by_part
from .gigpo import gigpo, observations_of
from .mt_grpo import mt_grpo
from .options import Method, Options
from .progress import progress

_METHODS: dict[Method, TermsOf] = {
    "mt_grpo": mt_grpo,
    "progress": progress,
    "gigpo": gigpo,
    "gdpo": mt_grpo,
    "outcome": baselines.outcome,
    "merged": baselines.merged,
}


def turn_advantages(
    scores: Sequence[Score],
    turn_weight: float = 1.0,
    *,
    method: Method = "mt_grpo",
    discount: float | None = None,
    scale: bool = True,
    tolerance: float = 0.0,
    require_tool: bool = False,
    gdpo: bool = False,
    rollouts: Sequence[Rollout] | None = None,
    observations: Sequence[Sequence[Hashable]] | None = None,
) -> list[list[float]]:
    """For each rollout of one group, a number per turn; just one if it has no turn scores.

    A turn gets the outcome's advantage, plus `turn_weight` times its own among the turns that
    `method` compares it with.

    >>> good = Score(value=0, turns=[Score(value=1), Score.skipped()])
    >>> idle = Score(value=0, turns=[Score(value=0), Score.skipped()])
    >>> turn_advantages([good, idle], scale=False)
    [[0.5, 0.0], [-0.5, 0.0]]

    Args:
        method: `mt_grpo` compares the turns at one position, `progress` those made after as many
            good turns, and `gigpo` those made from one observation. `outcome` ignores the turns.
            `merged` adds their scores to the outcome, and gives every turn that sum's advantage.
        discount: What a later reward is multiplied by, once for each turn between. By default
            `mt_grpo` gives a turn nothing of later turns, and `progress` and `gigpo` use 0.95.
        scale: Whether to divide by the group's standard deviation.
        tolerance: Values that lie within this of each other are tied.
        require_tool: A rollout with no scored turn counts as a first-turn score of 0, and itself
            gets the `merged` advantage.
        gdpo: Normalise each part of a `weighted` judge before the sum. `method="gdpo"` is short
            for `mt_grpo` with this.
        rollouts: Those that were scored. `gigpo` takes the observations from them.
        observations: Instead, your own key for the state at each turn of each rollout.
    """
    options = Options(turn_weight, method, discount, scale, tolerance, require_tool, gdpo)
    return batch_advantages([group_of(scores, options, rollouts, observations)], options)[0]


def group_of(
    scores: Sequence[Score],
    options: Options,
    rollouts: Sequence[Rollout] | None = None,
    observations: Sequence[Sequence[Hashable]] | None = None,
) -> Group:
    """Only `gigpo` looks at `rollouts` or `observations`."""
    if options.method != "gigpo":
        return Group(scores)
    if observations is None:
        if rollouts is None and scores:
            raise ValueError("gigpo compares turns by what came before them: pass rollouts")
        observations = [observations_of(rollout) for rollout in rollouts or ()]
    if len(observations) != len(scores):
        raise ValueError(f"there are {len(scores)} scores for {len(observations)} rollouts")
    for index, (score, seen) in enumerate(zip(scores, observations, strict=True)):
        if len(seen) != (turns := len(score.turns) or len(seen) or 1):
            raise ValueError(f"rollout {index} has {len(seen)} observations for {turns} turns")
    return Group(scores, observations)


def batch_advantages(groups: Sequence[Group], options: Options) -> list[list[list[float]]]:
    """By group, rollout and turn. Only GDPO's last step looks beyond one group."""
    method = _METHODS[options.method]
    if options.by_part:
        found = by_part(method, groups, options)
    else:
        found = [method(group.scores, group, options) for group in groups]
    return [
        [
            [outcome + options.turn_weight * turn for outcome, turn in zip(*own, strict=True)]
            for own in zip(*terms, strict=True)
        ]
        for terms in found
    ]
