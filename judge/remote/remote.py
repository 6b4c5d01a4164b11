"""The client of `fairturn serve`, as a judge."""

import asyncio
from collections.abc import Sequence

from ..._support.runtime import io_loop, shared
from ...parsers import DataError, Rollout
from ..base import Judge
from ..calls.context import NOT_ASKED, current_mode
from ..errors import JudgeError
from ..score import Score
from .client import Client, RemoteSettings
from .protocol import ServedJudge, fault_of


class Remote(RemoteSettings, Judge):
    """Scores rollouts with a judge that `fairturn serve` runs. An outage is `failed`.

    Columns travel as JSON. Sets and tuples become lists. Dates, decimals and keys become text.
    Images, bytes and NaN in a column become null. A rollout that is too large for any request is
    `undecided`, since the policy wrote it, or a bad row if its prompt and columns are most of it.

    >>> Remote(url="http://127.0.0.1:8000/v1/score", judge="math").url
    'http://127.0.0.1:8000'
    """

    @property
    def needs_reference(self) -> bool:
        return self._served().needs_reference

    @property
    def needs_groups(self) -> bool:
        return self._relied_on().needs_groups

    @property
    def scores_outcome(self) -> bool:
        return self._relied_on().scores_outcome

    @property
    def scores_turns(self) -> bool:
        return self._relied_on().scores_turns

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        mode = current_mode()
        if mode.tally is not None or not rollouts:
            return [Score.failed(NOT_ASKED)] * len(rollouts)
        scores = await self._client().scores(rollouts)
        for index, (rollout, score) in enumerate(zip(rollouts, scores, strict=True)):
            if (fault := fault_of(score)) == "judge_error":
                raise JudgeError(f"{self.url}: {score.reason}")
            if fault == "bad_row" and not mode.streaming:  # A file's bad row fails, and no more.
                raise DataError(f"rollout {rollout.id or index}: {score.reason}")
        return scores

    def identity(self) -> "Remote":
        """Only what can change a score, which includes the served judge's settings."""
        return Remote(url=self.url, judge=self._served().hash)

    def _client(self) -> Client:
        return shared(("remote", self), lambda: Client(self))

    def _served(self) -> ServedJudge:
        if (client := self._client()).served is None:
            asyncio.run_coroutine_threadsafe(client.describe_quickly(), io_loop()).result()
        assert client.served
        return client.served

    def _relied_on(self) -> ServedJudge:
        served = self._client().relied_on = self._served()
        return served
