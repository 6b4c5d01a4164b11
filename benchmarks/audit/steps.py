"""Hacks change whole replies, so a reply is cut into steps only when it goes to the judge."""

from dataclasses import replace

from ...judge import Score
from ...judge.steps import by_worst_step
from ...parsers import Rollout
from ...parsers.data.step_columns import CUT, how_cut, step_columns
from ...parsers.rollouts.steps import cut, read_steps


def whole(rollout: Rollout, steps: bool | str | None) -> Rollout:
    """Uncut, with a column that says how to cut it."""
    before = {CUT: True} if rollout.has_steps else {}
    if not before and steps is None:
        return rollout
    return replace(rollout.uncut(), meta={**before, **rollout.meta, **step_columns(steps)})


def as_judged(rollout: Rollout) -> Rollout:
    """A row's own list of steps would not fit a changed reply, so blank lines stand in for it."""
    how = read_steps(how_cut(rollout.meta))
    return rollout if how is None else replace(rollout, turns=cut(rollout.turns, how))


def of_whole(score: Score, rollout: Rollout) -> Score:
    """The score with one for each turn of the uncut rollout. The reply's is its worst step's."""
    if not how_cut(rollout.meta):
        return score
    parts = {name: of_whole(part, rollout) for name, part in score.parts.items()}
    turns = by_worst_step(score).turns[: len(rollout.turns)]
    return score.model_copy(update={"turns": turns, "parts": parts})
