"""What the adapters share: rewards for one rollout or one whole group, on the trainer's loop."""

import asyncio
from typing import Any, NamedTuple

from ..judge import Score, SpecError
from ..judge.base import checked_scores
from ..judge.spec import Spec
from ..parsers import Rollout
from .batch import Row
from .policy import Policy, load_tokenizer
from .reward import reward_function


class Rewarded(NamedTuple):
    reward: float
    score: Score

    @property
    def flags(self) -> dict[str, float]:
        """The same keys for every rollout, since trainers index by the first one's."""
        statuses = {self.score.status, *(turn.status for turn in self.score.turns)}
        return {status: float(status in statuses) for status in ("undecided", "failed")}


class Adapter:
    """Takes the options of `reward_function`, but for those that say where the groups are."""

    def __init__(self, judge: Spec, **options: Any) -> None:
        if given := sorted(options.keys() & {"group_size", "group_column"}):
            raise SpecError(f"{given[0]} has no use here: the trainer decides what a call holds")
        self.function = reward_function(judge, group_size=1, **options)
        self.judge = self.function.judge
        self.name = self.function.__name__
        self._policy: Policy | None = None

    def policy(self, tokenizer: Any) -> Policy:
        """For a trainer that hands over its tokenizer, and the tokens of the prompt."""
        if self._policy is None or self._policy.processor is not tokenizer:
            self._policy = Policy(load_tokenizer(tokenizer), family=self.function.family)
        return self._policy

    def refuse_group_needs(self, why: str) -> None:
        """For a trainer that hands over one rollout at a time."""
        if self.judge.needs_groups:
            raise SpecError(f"the {self.judge.name} judge needs whole groups, but {why}")
        if self.function.options.tolerance:
            raise SpecError(f"tolerance needs whole groups, but {why}")

    def rollouts(self, group: list[Row]) -> list[Rollout]:
        rollouts, _ = self.function.read(group, {}, len(group))
        return rollouts

    def _check(self, rollouts: list[Rollout]) -> None:
        for rollout in rollouts:
            self.judge.check(rollout)

    async def scores_of(self, rollouts: list[Rollout]) -> list[Score]:
        await asyncio.to_thread(self._check, rollouts)  # A check may run a reference query.
        with self.function.options.calling():
            return await checked_scores(self.judge, rollouts)

    async def rewards(self, group: list[Row]) -> list[Rewarded]:
        if not group:
            return []
        scores = await self.scores_of(self.rollouts(group))
        rewards = self.function.finish(group, scores, [range(len(group))], {})
        return [Rewarded(*pair) for pair in zip(rewards, scores, strict=True)]

    async def reward(self, row: Row) -> Rewarded:
        [rewarded] = await self.rewards([row])
        return rewarded
