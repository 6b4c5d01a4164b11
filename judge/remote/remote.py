"""The client of `fairturn serve`, as a judge."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import Field, field_validator

from ..._support.addresses import KeyName, plain_address
from ..._support.runtime import io_loop, on_io_loop, shared
from ...parsers import DataError, Rollout
from ..base import Judge
from ..calls.context import NOT_ASKED, current_mode
from ..errors import JudgeError
from ..score import Score
from .packing import encode
from .protocol import ServedJudge, fault_of

if TYPE_CHECKING:
    from .client import Client


class Remote(Judge):
    """The scores that the served judge would give here. An outage is `failed`."""

    url: str
    """The server, such as `http://127.0.0.1:8000`."""
    judge: str | None = None
    """A served judge's name. By default, the server's first."""
    api_key_env: KeyName | None = None
    """The name of the environment variable that holds the key."""
    batch_size: int = Field(default=256, ge=1)
    """Rollouts in a request, unless one group has more."""
    concurrency: int = Field(default=4, ge=1, le=1000)
    """The most requests in flight."""
    timeout: float = Field(default=600, gt=0, allow_inf_nan=False)
    """Seconds for one request, and for waiting on a server that says it is busy."""
    patience: float = Field(default=60, ge=0, allow_inf_nan=False)
    """Seconds of outage to retry through."""

    @field_validator("url")
    @classmethod
    def _the_server_itself(cls, url: str) -> str:
        return plain_address(url).removesuffix("/v1/score").removesuffix("/v1")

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
        scores = await on_io_loop(self._client().scores(rollouts, list(map(encode, rollouts))))
        for index, (rollout, score) in enumerate(zip(rollouts, scores, strict=True)):
            if (fault := fault_of(score)) == "judge_error":
                raise JudgeError(f"{self.url}: {score.reason}")
            if fault == "bad_row" and not mode.streaming:  # A file's bad row fails, and no more.
                raise DataError(f"rollout {rollout.id or index}: {score.reason}")
        return scores

    def identity(self) -> "Remote":
        """Only what can change a score, which includes the served judge's settings."""
        return Remote(url=self.url, judge=self._served().hash)

    def _client(self) -> "Client":
        from .client import Client

        return shared(("remote", self), lambda: Client(self))

    def _served(self) -> ServedJudge:
        if (client := self._client()).served is None:
            asyncio.run_coroutine_threadsafe(client.greet(), io_loop()).result()
        assert client.served
        return client.served

    def _relied_on(self) -> ServedJudge:
        served = self._client().relied_on = self._served()
        return served
