"""A batch of requests in, an outcome for each out: cached, merged, and with blame assigned."""

import asyncio
import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

from pydantic import TypeAdapter

from ..cache import open_cache
from ..errors import JudgeError
from ..imports import import_object
from ..runtime import gather, on_io_loop, shared
from ..score import NO_USAGE, Usage
from .base import Provider, Reply, Request
from .line import Fault, Line, Sent
from .settings import PROVIDERS, ModelSettings

_TRIAL_SIZE = 3
_CACHE_HIT = Usage(cache_hits=1)
_REPLY = TypeAdapter(Reply)
_REQUEST_FIELDS = [field.name for field in fields(Request)]


@dataclass(frozen=True, slots=True)
class Outcome:
    """A reply, or why there is none."""

    reply: Reply | None
    usage: Usage
    cause: str = ""
    ours: bool = False
    """Whether our side broke, rather than this one request defeating the model."""
    details: Mapping[str, Any] | None = None
    """What the score should keep, as JSON: the trace of a tool loop, a fallback model's name."""


@dataclass(slots=True)
class _Flight:
    """A request under way, and how many batches are waiting for it."""

    task: asyncio.Task[Sent]
    waiting: int = 0


async def ask(settings: ModelSettings, requests: Sequence[Request]) -> list[Outcome]:
    """Ask a model, from any loop. Order is kept. Raises `JudgeError` if the run must stop."""
    if not requests:
        return []
    try:
        return await on_io_loop(_ask(settings, requests))
    except JudgeError as error:
        place = f" at {settings.base_url}" if settings.base_url else ""
        raise JudgeError(f"{settings.model}{place}: {error}") from error.__cause__


async def _ask(settings: ModelSettings, requests: Sequence[Request]) -> list[Outcome]:
    return await (await asyncio.to_thread(Caller, settings)).ask(requests)


class Caller:
    """Serves one batch. What outlasts it is shared by all judges that call a model alike."""

    def __init__(self, settings: ModelSettings) -> None:
        self._provider: Provider = import_object(PROVIDERS[settings.provider])(settings)
        self._cache = open_cache(settings.cache)
        self._model = json.dumps([self._provider.identity, settings.reply_settings], sort_keys=True)
        manner = (settings.api_key_env, settings.concurrency, settings.timeout, settings.retries)
        self._line = shared(("line", self._model, manner), lambda: Line(settings.concurrency))
        self._flights: dict[str, _Flight] = shared(("flights", self._line, self._cache), dict)
        self._paid_for: set[str] = set()

    async def ask(self, requests: Sequence[Request]) -> list[Outcome]:
        keys = [self._key(request) for request in requests]
        distinct = dict(zip(keys, requests, strict=True))
        stored = await self._stored(list(distinct))
        new = {key: request for key, request in distinct.items() if key not in stored}
        sent = await (self._last_chance(new) if new and self._line.trouble else self._send(new))
        ours = await self._is_our_fault([s.result for s in sent.values()])

        outcomes = []
        for key in keys:
            result = stored[key] if key in stored else sent[key].result
            if key in self._paid_for:
                self._paid_for.remove(key)
                usage = self._usage(sent[key])
            else:
                usage = _CACHE_HIT if isinstance(result, Reply) else NO_USAGE
            if isinstance(result, Reply):
                outcomes.append(Outcome(result, usage))
            else:
                outcomes.append(Outcome(None, usage, result.cause, ours or result.kind == "outage"))
        return outcomes

    def _key(self, request: Request) -> str:
        given = {n: value for n in _REQUEST_FIELDS if (value := getattr(request, n)) is not None}
        return hashlib.sha256((self._model + json.dumps(given)).encode()).hexdigest()

    async def _stored(self, keys: Sequence[str]) -> dict[str, Reply]:
        replies = {}
        for key, text in (await self._cache.get_many(keys) if self._cache else {}).items():
            with suppress(ValueError):  # A damaged entry is asked again and replaced.
                entry = json.loads(text)
                if isinstance(entry, dict) and "text" in entry:
                    replies[key] = _REPLY.validate_python(entry)
        return replies

    async def _last_chance(self, requests: Mapping[str, Request]) -> dict[str, Sent]:
        """A failing provider must show that it has recovered: on a few requests, then on all."""
        self._line.reopen()
        sent = await self._send(dict(list(requests.items())[:_TRIAL_SIZE]))
        faults = [s.result for s in sent.values() if isinstance(s.result, Fault)]
        if 2 * len(faults) > len(sent):
            raise JudgeError(self._line.trouble or faults[-1].cause)
        self._line.forgive()
        sent |= await self._send({key: requests[key] for key in requests if key not in sent})
        if trouble := self._line.trouble:  # An overloaded server passes a small trial.
            raise JudgeError(trouble)
        return sent

    async def _send(self, requests: Mapping[str, Request]) -> dict[str, Sent]:
        flights = {key: self._join(key, request) for key, request in requests.items()}
        try:
            results = await gather(_result(flight) for flight in flights.values())
        finally:
            for key, flight in flights.items():
                flight.waiting -= 1
                if not flight.waiting:
                    flight.task.cancel()
                    self._land(key, flight)
        sent = dict(zip(flights, results, strict=True))
        if own := [result for key, result in sent.items() if key in self._paid_for]:
            self._line.record(own)
        return sent

    def _join(self, key: str, request: Request) -> _Flight:
        if (flight := self._flights.get(key)) is None:
            flight = self._flights[key] = _Flight(asyncio.create_task(self._fly(key, request)))
            flight.task.add_done_callback(lambda _, mine=flight: self._land(key, mine))
            self._paid_for.add(key)
        flight.waiting += 1
        return flight

    def _land(self, key: str, flight: _Flight) -> None:
        if self._flights.get(key) is flight:
            del self._flights[key]
        if flight.task.done() and not flight.task.cancelled():
            flight.task.exception()  # One error is raised for the batch; do not log the others.

    async def _fly(self, key: str, request: Request) -> Sent:
        sent = await self._line.send(self._provider, request)
        reply = sent.result
        # An overflow is not stored: it would outlive a restart with a longer context.
        if self._cache and isinstance(reply, Reply) and reply.stop != "overflow":
            await self._cache.put(key, json.dumps(_REPLY.dump_python(reply)))
        return sent

    async def _is_our_fault(self, results: Sequence[Reply | Fault]) -> bool:
        """A time-out or a rejection is the rollout's doing only if other requests still work."""
        doubtful = [r for r in results if isinstance(r, Fault) and r.kind != "outage"]
        if not doubtful or await self._line.answers_others(self._provider):
            return False
        if rejected := [fault for fault in doubtful if fault.kind == "rejected"]:
            raise JudgeError(f"the request was rejected ({rejected[0].cause})")
        return True

    def _usage(self, sent: Sent) -> Usage:
        if not sent.tries:
            return NO_USAGE
        reply, price = sent.result, self._provider.settings.price
        read, written = (
            (reply.input_tokens, reply.output_tokens) if isinstance(reply, Reply) else (0, 0)
        )
        if price and read is not None and written is not None:
            cost = (read * price.input + written * price.output) / 1e6
        else:
            cost = 0.0 if self._provider.in_process else None
        return Usage(
            calls=sent.tries, input_tokens=read or 0, output_tokens=written or 0, cost=cost
        )


async def _result(flight: _Flight) -> Sent:
    return await asyncio.shield(flight.task)  # Another batch may still want it.
