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
    """Compute an advantage for each turn of each rollout in one group.

    A turn gets the advantage of its rollout's outcome, plus `turn_weight` times a term of its own.
    A rollout with no turn scores gets a single number, except under `gigpo`.

    >>> good = Score(value=0, turns=[Score(value=1), Score.skipped()])
    >>> idle = Score(value=0, turns=[Score(value=0), Score.skipped()])
    >>> turn_advantages([good, idle], scale=False)
    [[0.5, 0.0], [-0.5, 0.0]]

    Args:
        scores: The score of each rollout in the group.
        turn_weight: The weight of a turn's own term, beside the advantage of the outcome.
        method: Which turns are compared. `mt_grpo` compares the turns at the same position,
            `progress` those made after the same number of good turns, and `gigpo` those made from
            the same observation. `outcome` ignores turn scores. `merged` adds them to the outcome,
            and gives every turn the advantage of that sum.
        discount: The factor by which a later reward shrinks for each turn in between, from 0 to 1.
            If you set it under `mt_grpo`, a turn gets the discounted terms of the later turns and
            of the outcome. `progress` and `gigpo` use 0.95 unless you set it.
        scale: Whether to divide by the standard deviation after subtracting the mean.
        tolerance: Values that differ by at most this much count as tied.
        require_tool: Under `mt_grpo`, count a rollout with no scored turn as a first-turn score of
            0. That rollout itself gets the `merged` advantage.
        gdpo: Whether to normalise each part of a `weighted` judge before the parts are summed.
            `method="gdpo"` is short for `mt_grpo` with this option. Weights count relative to the
            heaviest. Parts are always divided by their deviation, and `scale` says whether the sum
            of the outcomes is divided by its own. Only the outermost `weighted` judge is split, or
            the one that a `route` picks. Where one part fails, all are left out.
        rollouts: The rollouts that were scored. `gigpo` takes its observations from them. An
            observation is the prompt for the first turn, and after that the trusted results and the
            reply that the previous turn got. If nothing came back, it is the text so far.
        observations: Your own key for the state at each turn of each rollout, which `gigpo` uses in
            place of `rollouts`.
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
