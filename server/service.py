"""What every scoring route does: admit, read, score off the HTTP thread, and record."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from .._support.addresses import without_secrets
from .._support.errors import suggest
from .._support.runtime import shared, start_loop
from ..judge import Judge, JudgeError, Score
from ..judge.calls.context import calling
from ..judge.groups import group_indices
from ..judge.remote.protocol import HASH_HEADER, OUTLAST_HEADER, Catalogue, RequestLimits
from ..parsers import DataError, Rollout
from ..parsers.data.record import Record
from ..parsers.json_values import json_text
from ..parsers.rollouts.parsed import is_parsed
from ..training.log import append_rows
from ..training.log_rows import compared, log_row
from .access import Access, Allowance
from .bodies import read_body
from .capacity import Capacity, Share
from .catalogue import described, warm_up
from .health import StuckCheck
from .metrics import Metrics
from .options import ServerOptions
from .refusals import RefusalError
from .scoring import Read, read_records, score_rows, written

_log = logging.getLogger("fairturn")


class Service:
    def __init__(self, judges: Mapping[str, Judge], options: ServerOptions) -> None:
        self.judges, self.options = judges, options
        self.served = {name: described(name, judge) for name, judge in judges.items()}
        self.access, self.capacity = Access(options), Capacity(options)
        self.metrics = Metrics(self.capacity)
        self.not_ready: str | None = "the judges are loading"
        self._stuck_check = StuckCheck(judges.values(), options.stuck_seconds)
        self.find_stuck: Callable[[], str | None] = self._stuck_check.problem
        self.has_abandoned_work = False
        self.loop: asyncio.AbstractEventLoop | None = None
        """Where judges run, if not on a thread that is started for them."""
        if options.log:
            append_rows(options.log, [])  # A bad path should stop the server from starting.

    def warm_up(self) -> None:
        self.set_not_ready(warm_up(self.judges))

    def set_not_ready(self, problem: str | None) -> None:
        if problem and problem != self.not_ready:
            _log.error("Not ready: %s.", problem)
        self.not_ready = problem

    def catalogue(self) -> Catalogue:
        limits = RequestLimits(
            max_rows=self.options.max_rows, max_body_bytes=self.options.max_body_bytes
        )
        return Catalogue(judges=list(self.served.values()), limits=limits, takes_offsets=True)

    async def answer(
        self, route: str, request: Request, work: Callable[["Call"], Awaitable[Any]]
    ) -> Response:
        started, status = time.perf_counter(), 500
        try:
            allowance = self.access.admit(request.headers)
            allowance.take(0)
            with self.capacity.share() as share:
                limit = self.options.max_body_bytes
                body = await read_body(request, limit, lambda n: self.capacity.grow(share, size=n))
                call = Call(self, body, allowance, share)
                # Parsing and judging may block their loop, and health checks are on this one.
                loop = self.loop or shared("scoring loop", lambda: start_loop("fairturn-scoring"))
                self._stuck_check.watch(loop)
                with calling(outlasts_outages=OUTLAST_HEADER in request.headers):
                    done = asyncio.run_coroutine_threadsafe(_as_text(work, call), loop)
                text = await asyncio.wrap_future(done)
            status = 200
            return Response(text, media_type="application/json", headers=call.headers)
        except asyncio.CancelledError:  # The time for requests after a signal is up.
            status, self.has_abandoned_work = 503, True
            return refused(RefusalError("unavailable", "the server has stopped", retry_after=1))
        except Exception as error:
            refusal = self._as_refusal(error)
            status = refusal.status
            error.__traceback__ = error.__context__ = None  # Else a cycle keeps the body alive.
            return refused(refusal)
        finally:
            self.metrics.answered(route, status, time.perf_counter() - started)

    def _as_refusal(self, error: Exception) -> RefusalError:
        """Never a plain 500: a client would take that for an outage, and give a neutral reward."""
        if isinstance(error, RefusalError):
            return error
        if isinstance(error, DataError):
            return RefusalError("invalid", str(error))
        message = without_secrets(str(error), self.access.secrets)
        _log.error("%s: %s", type(error).__name__, message)
        if not isinstance(error, JudgeError):
            message = f"scoring raised {type(error).__name__}: see the server's log"
        return RefusalError("judge_error", message)


async def _as_text(work: Callable[["Call"], Awaitable[Any]], call: "Call") -> str:
    return json_text(await work(call))


def refused(refusal: RefusalError) -> Response:
    body = json_text({"error": {"code": refusal.code, "message": str(refusal)}})
    return Response(body, refusal.status, refusal.headers, "application/json")


@dataclass
class Call:
    """One admitted request, on the scoring loop."""

    service: Service
    body: bytes
    allowance: Allowance
    share: Share
    headers: dict[str, str] = field(default_factory=dict)

    def choose(self, name: str | None) -> str:
        """A client's text is only ever looked up among the served names."""
        names = self.service.judges
        if name is not None and name not in names:
            raise RefusalError("not_found", f"no judge {name!r:.80}; {suggest(name[:80], names)}")
        name = name or next(iter(names))
        self.headers[HASH_HEADER] = self.service.served[name].hash
        return name

    def reserve(self, rows: int) -> None:
        service = self.service
        if rows > (most := service.options.max_rows):
            raise RefusalError("too_large", f"a request may have at most {most:,} rollouts")
        service.capacity.grow(self.share, rows=max(rows - 1, 0))
        self.allowance.take(max(rows, 1))

    async def score(
        self, name: str, records: Sequence[Record], columns: Mapping[str, str], trust_inline: bool
    ) -> tuple[list[Read], list[Score]]:
        service, judge = self.service, self.service.judges[name]
        rows = read_records(records, columns, trust_inline)
        scores = await score_rows(judge, rows)
        service.metrics.scored(name, scores)
        if path := service.options.log:
            kept = [
                (_logged(record, row, columns), row, score)
                for record, row, score in zip(records, rows, scores, strict=True)
                if isinstance(row, Rollout)
            ]
            groups = group_indices([rollout for _, rollout, _ in kept])
            places = compared([score.credit for _, _, score in kept], groups)
            lines = [
                log_row(row, {"judge": name, "score": written(score)}, place)
                for (row, _, score), place in zip(kept, places, strict=True)
            ]
            try:
                await asyncio.to_thread(append_rows, path, lines)
            except OSError as error:
                _log.warning("The log cannot be written, and scoring goes on: %s", error)
        return rows, scores


def _logged(record: Record, rollout: Rollout, columns: Mapping[str, str]) -> dict[str, Any]:
    """With the columns under their roles' names, so that the log reads as a data file."""
    row = dict(record.values)
    for role, name in columns.items():
        if name in row:
            row[role] = row.pop(name)
    if is_parsed(row.get("completion")):
        row |= {"id": rollout.id, "prompt": rollout.question}
    cell = rollout.reference_cell
    return row | {"reference": rollout.given_reference if cell is None else cell}
