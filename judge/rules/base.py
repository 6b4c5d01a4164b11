"""What the rule judges share."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from ...parsers import Rollout, ToolResult, Turn
from ..base import Judge, as_seen_by
from ..score import Score


class RuleJudge(Judge):
    """Scores in a thread: a large batch, or a wait for a worker, must not stall the event loop."""

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        return await asyncio.to_thread(self._score_all, as_seen_by(self, rollouts))

    def _score_all(self, rollouts: Sequence[Rollout]) -> list[Score]:
        return [self._score(rollout) for rollout in rollouts]

    def _score(self, rollout: Rollout) -> Score:
        raise NotImplementedError


class TurnRuleJudge(RuleJudge):
    """Scores the turns, and skips the outcome."""

    @property
    def scores_outcome(self) -> bool:
        return False

    @property
    def scores_turns(self) -> bool:
        return True


def trusted_results(turn: Turn) -> list[list[ToolResult]]:
    """What came back for each call of a turn, in the order of the calls."""
    by_call: dict[int | None, list[ToolResult]] = defaultdict(list)
    for result in turn.results:
        if result.trusted:
            by_call[result.call].append(result)
    return [by_call[index] for index in range(len(turn.calls))]
