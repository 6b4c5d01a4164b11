"""Pay for one thing only when another holds."""

from collections.abc import Mapping, Sequence
from functools import partial

from pydantic import Field

from ...parsers import Rollout
from ..base import Judge, require_declared_turns
from ..score import Score
from ..spec import Child
from .base import Combinator, combine, score_some, verdict_of


class Gate(Combinator):
    """Pays the score of `then` only if `if` passes. A rollout that does not pass scores 0.

    If `if` is undecided or failed, so is the gate. If one of the two judges skips the outcome, the
    other gives it. `then` is not run on a rollout that does not pass, unless it scores turns.

    >>> from fairturn.parsers import read_rollout
    >>> judge = Gate(condition="format", then="answer")
    >>> judge.run([read_rollout("2+2?", "4", reference="4")])[0].reason
    'if: no <think>; no <answer>'
    """

    condition: Child = Field(alias="if")
    """The judge that must pass. If it scores only the outcome, it gates every turn of `then`. If it
    scores only turns, it must pass on all of them for the outcome to count.
    """
    then: Child
    """The judge whose score is paid."""
    threshold: float = Field(default=0.5, gt=0, le=1)
    """The lowest value of `if` that passes."""
    floor: float = Field(default=0.0, ge=0, lt=1)
    """What a rollout earns just for passing. Its outcome is `floor + (1 - floor) * then`. The floor
    does not apply to turns.
    """

    @property
    def children(self) -> Sequence[Judge]:
        return [self.condition, self.then]

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        conditions = await score_some(self.condition, rollouts, range(len(rollouts)))
        # Only a turn judge knows which turns it skips, so it sees every rollout.
        wanted = [i for i, c in conditions.items() if self.then.scores_turns or self._opens(c)]
        results = await score_some(self.then, rollouts, wanted)
        require_declared_turns(self.then, results.values())
        return [
            combine(
                {"if": condition} | ({"then": results[i]} if i in results else {}),
                self._outcome,
                partial(self._turn, condition),
            )
            for i, condition in conditions.items()
        ]

    def _opens(self, condition: Score) -> bool:
        if condition.status == "skipped":
            return all(self._opens(turn) for turn in condition.turns)
        return (condition.value or 0) >= self.threshold

    def _outcome(self, parts: Mapping[str, Score]) -> Score:
        condition = parts["if"]
        if condition.status == "skipped" and self.then.scores_outcome:
            condition = self._worst_turn(condition)
        return self._apply(condition, parts.get("then"), self.floor)

    def _worst_turn(self, condition: Score) -> Score:
        """A condition on turns holds for the outcome if it holds for every turn."""
        closed = [turn for turn in condition.turns if not self._opens(turn)]
        # A turn that the policy got wrong is not excused by another that we failed to judge.
        return min(closed, key=lambda turn: turn.status == "failed", default=condition)

    def _turn(self, outcome: Score, parts: Mapping[str, Score]) -> Score:
        condition, result = parts["if"], parts.get("then")
        if self.then.scores_turns:
            if result is None or result.status == "skipped":
                return Score.skipped()
            if condition.status == "skipped":
                condition = outcome
        return self._apply(condition, result, 0.0)

    def _apply(self, condition: Score, result: Score | None, floor: float) -> Score:
        if not self._opens(condition) and condition.status != "skipped":
            closed = verdict_of("if", condition)
            return (
                Score(value=0.0, reason=closed.reason) if condition.status == "scored" else closed
            )
        if result is None or result.status == "skipped":
            return verdict_of("if", condition)
        verdict = verdict_of("then", result)
        if verdict.credit is None or not floor:
            return verdict
        return Score(value=min(1.0, floor + (1 - floor) * verdict.credit), reason=verdict.reason)
