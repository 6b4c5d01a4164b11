"""What this process knows of one served judge, and its calls to it. Used on the I/O loop only."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import ValidationError

from ..._support.errors import suggest
from ..._support.runtime import gather
from ...parsers import Rollout
from ..errors import JudgeError
from ..providers.base import OutageError
from ..score import Score, spread_fault
from .link import Link, TooLargeError
from .packing import batches, body, encode, halves
from .protocol import HASH_HEADER, Catalogue, RequestLimits, ServedJudge, row_fault

if TYPE_CHECKING:
    from .remote import Remote

PLAIN = ServedJudge(
    name="",
    type="",
    hash="",
    needs_reference=False,
    needs_groups=False,
    scores_outcome=True,
    scores_turns=False,
)
"""What a judge is taken for while its server has not answered."""

_FIRST_PATIENCE = 2.0
_FEWEST_FOR_DEAD = 5

_log = logging.getLogger("fairturn")


class Client:
    def __init__(self, settings: "Remote") -> None:
        self._settings = settings
        self._link = Link(settings.url, settings.api_key_env, settings.timeout)
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._limits: RequestLimits | None = None
        self._failed_in_a_row = 0
        self.served: ServedJudge | None = None
        self.relied_on: ServedJudge | None = None
        """What callers were told about groups and turns, and may have been set up for."""

    async def greet(self) -> None:
        """A quick first question, for callers that cannot wait."""
        try:
            await self._describe(min(self._settings.patience, _FIRST_PATIENCE))
        except OutageError as outage:
            _log.warning("The judge's server does not answer yet: %s", outage)
            self.served = PLAIN

    async def scores(self, rollouts: Sequence[Rollout], rows: Sequence[bytes]) -> list[Score]:
        was_dead = self._failed_in_a_row >= _FEWEST_FOR_DEAD
        try:
            if self._limits is None:
                await self._describe(self._settings.patience)
        except OutageError as outage:
            return self._failed(len(rows), outage, was_dead)
        assert self.served and self._limits
        size, whole = self._settings.batch_size, self.served.needs_groups
        scores: dict[int, Score] = {}

        async def send(batch: list[int]) -> None:
            try:
                async with self._slots:
                    found = await self._post([rows[index] for index in batch])
                self._failed_in_a_row = 0
            except OutageError as outage:
                found = self._failed(len(batch), outage, was_dead)
            except TooLargeError:
                if not (parts := halves(rollouts, batch, whole)) and len(batch) > 1:
                    raise
                await gather(map(send, parts))
                return
            scores.update(zip(batch, found, strict=True))

        await gather(map(send, list(batches(rollouts, rows, size, self._limits, whole))))
        return [
            scores.get(index) or self._unsent(rollout, len(rows[index]))
            for index, rollout in enumerate(rollouts)
        ]

    def _unsent(self, rollout: Rollout, size: int) -> Score:
        problem = f"at {size:,} bytes it is too large for {self._settings.url}"
        if 2 * len(encode(replace(rollout, turns=()))) > size:
            return row_fault("bad_row", f"{problem}, mostly by its prompt and columns")
        _log.warning("A rollout earns nothing: %s.", problem)
        score = Score.undecided(problem)
        return spread_fault(score, rollout) if self.served and self.served.scores_turns else score

    def _failed(self, count: int, outage: OutageError, was_dead: bool) -> list[Score]:
        if was_dead and self._failed_in_a_row:
            raise JudgeError(f"the server has failed for two calls running: {outage}")
        self._failed_in_a_row += count
        return [Score.failed(str(outage))] * count

    async def _post(self, rows: list[bytes]) -> list[Score]:
        assert self.served
        patience = self._settings.patience
        reply, headers = await self._link.ask("/v1/score", body(self.served.name, rows), patience)
        if headers.get(HASH_HEADER, self.served.hash) != self.served.hash:
            await self._describe(patience)
        try:
            scores = [Score.model_validate(score) for score in reply["scores"]]
        except (ValidationError, LookupError, TypeError):
            scores = []
        if len(scores) != len(rows):
            raise JudgeError(f"{self._settings.url} did not give one score for each rollout")
        return scores

    async def _describe(self, patience: float) -> None:
        url = self._settings.url
        try:
            reply, _ = await self._link.ask("/v1/judges", None, patience)
            catalogue = Catalogue.model_validate(reply)
        except ValidationError:
            raise JudgeError(f"{url} is not a fairturn server") from None
        judges = {judge.name: judge for judge in catalogue.judges}
        name = self._settings.judge or (self.served and self.served.name) or next(iter(judges), "")
        if (served := judges.get(name)) is None:
            raise JudgeError(f"{url} serves no judge {name!r}; {suggest(name, judges)}")
        if self.relied_on and _manner(self.relied_on) != _manner(served):
            raise JudgeError(
                f"the judge at {url} treats groups or turns otherwise than this process was set "
                "up for: start the server first, then this process again"
            )
        if self.served and self.served.hash not in ("", served.hash):
            _log.warning("The judge %r at %s has changed, and so may its scores.", name, url)
        self.served, self._limits = served, catalogue.limits


def _manner(judge: ServedJudge) -> tuple[bool, ...]:
    return judge.needs_groups, judge.scores_outcome, judge.scores_turns
