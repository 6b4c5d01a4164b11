"""The scores of a reply's steps, which must never be added up: more steps would earn more."""

from ..parsers import Rollout
from .score import Score

_STEP = "step_of_reply"


def noting_steps(score: Score, rollout: Rollout) -> Score:
    """Each step's score says in its details which step it is, for those who hold only scores."""
    if not score.turns or not rollout.has_steps:
        return score
    turns = [
        own
        if turn.step is None
        else own.model_copy(update={"details": own.details | {_STEP: turn.step}})
        for own, turn in zip(score.turns, rollout.turns, strict=True)
    ]
    return score.model_copy(update={"turns": turns})


def by_worst_step(score: Score) -> Score:
    """With the worst step's score on a reply's first step, and its other steps skipped."""
    steps = [turn for turn in score.turns if _STEP in turn.details]
    if not steps:
        return score
    earlier, rest = score.turns[: -len(steps)], [Score.skipped()] * (len(steps) - 1)
    return score.model_copy(update={"turns": [*earlier, min(steps, key=_rank), *rest]})


def later_steps(score: Score) -> int:
    """How many of the turn scores are for a reply's steps after its first."""
    return max(sum(_STEP in turn.details for turn in score.turns) - 1, 0)


def _rank(step: Score) -> tuple[int, float]:
    """A failure leaves the worst unknown, unless another step has earned nothing."""
    if step.credit is None:
        return (1 if step.status == "failed" else 3), 0.0
    return (2 if step.credit else 0), step.credit
