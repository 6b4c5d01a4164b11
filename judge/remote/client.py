"""What this process knows of one served judge, and its calls to it."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from pydantic import Field, ValidationError, field_validator

from ..._support.addresses import KeyName, plain_address
from ..._support.errors import suggest
from ..._support.runtime import gather, on_io_loop
from ...parsers import Rollout
from ..calls.context import current_mode
from ..errors import JudgeError, UnavailableError
from ..providers.base import OutageError
from ..score import Score, spread_fault
from ..settings import Settings
from .packing import batches, body, encode, halves
from .protocol import HASH_HEADER, Catalogue, ServedJudge, TooLargeError, row_fault

_UNKNOWN = ServedJudge(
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
_FAILURES_TO_RAISE = 5

_log = logging.getLogger("fairturn")


class RemoteSettings(Settings):
    """Where a served judge is, and how to call it."""

    url: str
    """The address of the server, such as `http://127.0.0.1:8000`. Proxy variables are not read."""
    judge: str | None = None
    """The name of a served judge. If unset, the server's first judge is used."""
    api_key_env: KeyName | None = None
    """The name of the environment variable that holds the server's key. No other key is sent."""
    batch_size: int = Field(default=256, ge=1)
    """The number of rollouts in one request. A group is kept whole, unless it passes the server's
    limits and the served judge does not need whole groups.
    """
    concurrency: int = Field(default=4, ge=1, le=1000)
    """The most requests in flight."""
    timeout: float = Field(default=600, gt=0, allow_inf_nan=False)
    """The seconds that one request may take, and the longest wait for a server that answers 429."""
    patience: float = Field(default=60, ge=0, allow_inf_nan=False)
    """The seconds of outage to retry through, as when the server restarts. Rows are then `failed`.
    If five or more have failed in a row and the next call fails too, the judge raises.
    """

    @field_validator("url")
    @classmethod
    def _the_server_itself(cls, url: str) -> str:
        return plain_address(url).removesuffix("/v1/score").removesuffix("/v1")


class Client:
    def __init__(self, settings: RemoteSettings) -> None:
        from .connection import Connection  # aiohttp is slow to import.

        self._settings = settings
        self._connection = Connection(settings.url, settings.api_key_env, settings.timeout)
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._catalogue: Catalogue | None = None
        self._failed_in_a_row = 0
        self.served: ServedJudge | None = None
        self.relied_on: ServedJudge | None = None
        """What callers were told about groups and turns, and may have been set up for."""

    async def describe_quickly(self) -> None:
        """Ask what the judge is like, for callers that cannot wait. It runs on the I/O loop."""
        try:
            await self._describe(min(self._settings.patience, _FIRST_PATIENCE))
        except OutageError as outage:
            _log.warning("The judge's server does not answer yet: %s", outage)
            self.served = _UNKNOWN

    async def scores(self, rollouts: Sequence[Rollout]) -> list[Score]:
        was_down = self._failed_in_a_row >= _FAILURES_TO_RAISE
        try:
            if self._catalogue is None:
                await on_io_loop(self._describe(self._settings.patience))
        except OutageError as outage:
            return self._failed(len(rollouts), outage, was_down)
        catalogue = self._catalogue
        assert self.served and catalogue
        size, whole = self._settings.batch_size, self.served.needs_groups
        row = cache(lambda index: encode(rollouts[index], catalogue.takes_offsets))
        todo = batches(rollouts, row, size, catalogue.limits, whole)
        scores: dict[int, Score] = {}

        async def send(batch: list[int]) -> None:
            try:
                found = await on_io_loop(self._post(list(map(row, batch))))
            except OutageError as outage:
                found = self._failed(len(batch), outage, was_down)
            except TooLargeError:
                if not (parts := halves(rollouts, batch, whole)) and len(batch) > 1:
                    raise
                await gather(map(send, parts))
                return
            scores.update(zip(batch, found, strict=True))

        async def keep_sending() -> None:
            for batch in todo:
                await send(batch)

        # The extra one encodes the next request while the server scores the others.
        senders = min(self._settings.concurrency + 1, len(rollouts))
        await gather(keep_sending() for _ in range(senders))
        return [
            scores.get(index) or self._unsent(rollout, len(row(index)))
            for index, rollout in enumerate(rollouts)
        ]

    def _unsent(self, rollout: Rollout, size: int) -> Score:
        problem = f"at {size:,} bytes it is too large for {self._settings.url}"
        if 2 * len(encode(replace(rollout, turns=()))) > size:
            return row_fault("bad_row", f"{problem}, mostly by its prompt and columns")
        _log.warning("A rollout earns nothing: %s.", problem)
        score = Score.undecided(problem)
        return spread_fault(score, rollout) if self.served and self.served.scores_turns else score

    def _failed(self, count: int, outage: OutageError, was_down: bool) -> list[Score]:
        if was_down and self._failed_in_a_row and not current_mode().outlasts_outages:
            raise UnavailableError(f"the server has failed for two calls running: {outage}")
        self._failed_in_a_row += count
        return [Score.failed(str(outage))] * count

    async def _post(self, rows: list[bytes]) -> list[Score]:
        assert self.served
        patience = self._settings.patience
        async with self._slots:
            content = body(self.served.name, rows)
            reply, headers = await self._connection.ask("/v1/score", content, patience)
        if headers.get(HASH_HEADER, self.served.hash) != self.served.hash:
            await self._describe(patience)
        try:
            scores = [Score.model_validate(score) for score in reply["scores"]]
        except (ValidationError, LookupError, TypeError):
            scores = []
        if len(scores) != len(rows):
            raise JudgeError(f"{self._settings.url} did not give one score for each rollout")
        self._failed_in_a_row = 0
        return scores

    async def _describe(self, patience: float) -> None:
        url = self._settings.url
        try:
            reply, _ = await self._connection.ask("/v1/judges", None, patience)
            catalogue = Catalogue.model_validate(reply)
        except ValidationError:
            raise JudgeError(f"{url} is not a fairturn server") from None
        judges = {judge.name: judge for judge in catalogue.judges}
        name = self._settings.judge or (self.served and self.served.name) or next(iter(judges), "")
        if (served := judges.get(name)) is None:
            raise JudgeError(f"{url} serves no judge {name!r}; {suggest(name, judges)}")
        if self.relied_on and _shape(self.relied_on) != _shape(served):
            raise JudgeError(
                f"the judge at {url} treats groups or turns otherwise than this process was set "
                "up for: start the server first, then this process again"
            )
        if self.served and self.served.hash not in ("", served.hash):
            _log.warning("The judge %r at %s has changed, and so may its scores.", name, url)
        self.served, self._catalogue = served, catalogue


def _shape(judge: ServedJudge) -> tuple[bool, ...]:
    return judge.needs_groups, judge.scores_outcome, judge.scores_turns
