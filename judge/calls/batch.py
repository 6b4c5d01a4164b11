"""One batch of requests to one model: cached, merged, and with blame assigned."""

import asyncio
import hashlib
import json
from collections.abc import Coroutine, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from ..._support.runtime import shared
from ..imports import import_object
from ..providers.base import Provider, Reply, Request
from ..providers.settings import PROVIDERS, ModelSettings
from ..score import NO_USAGE, Usage
from ..store.cache import open_cache
from ..store.spending import Account
from . import blame, tokens
from .context import NOT_ASKED, Mode, Tally
from .flights import Flights
from .line import Line
from .meter import Meter
from .replies import defect, from_entry, is_passing_step, to_entry
from .retries import Fault, Route, Sent

_TRIAL_SIZE = 3
_CACHE_HIT = Usage(cache_hits=1)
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


class Batch:
    """Made off the event loop, and used once on the I/O loop."""

    def __init__(self, settings: ModelSettings, account: Account | None) -> None:
        self.settings = settings
        provider: Provider = import_object(PROVIDERS[settings.provider])(settings)
        self.provider = provider
        self._cache, self._account = open_cache(settings.cache), account
        self._model = json.dumps([provider.identity, settings.reply_settings], sort_keys=True)
        manner = (settings.api_key_env, settings.concurrency, settings.timeout, settings.retries)
        self.line = shared(("line", self._model, manner), lambda: Line(settings.concurrency))
        self._route = Route(provider, Meter(provider, account), self.line.window)
        self._flights = shared(
            ("flights", self.line, self._cache, account, settings.deadline), Flights
        )
        self._deadline: float | None = None
        self._sent: dict[str, Sent] = {}
        self._paid_for: set[str] = set()
        self._blamed: set[str] = set()
        self.dead: str | None = None
        """Why the provider was given up, if it was in trouble and got a last chance."""

    async def ask(self, requests: Sequence[Request], mode: Mode, send: bool) -> list[Outcome]:
        """Without `send`, only the cache is asked."""
        if self.settings.deadline and not mode.streaming:
            self._deadline = asyncio.get_running_loop().time() + self.settings.deadline
        keys, stored, new = await self._look_up(requests)
        working = set() if mode.found_working is None else mode.found_working
        if not self.line.trouble:
            working.add(self.line)
        try:
            if new and send:
                await (self._send(new) if self.line in working else self._last_chance(new))
        finally:
            if self._cache and self._paid_for:
                await self._cache.flush()
            if self._account and self._paid_for:
                await self._account.flush()
        return [
            Outcome(stored[key], _CACHE_HIT) if key in stored else self._outcome(key)
            for key in keys
        ]

    async def estimate(self, requests: Sequence[Request], tally: Tally) -> list[Outcome]:
        """Count what `ask` would send, and give only what the cache holds."""
        keys, stored, new = await self._look_up(requests)
        counted = tally.seen if self._cache else set()
        for key in keys:
            usage = _CACHE_HIT
            if key in new and key not in counted:
                counted.add(key)
                tally.has_tools |= bool(new[key].tools)
                read = tokens.input_tokens(new[key])
                written = tokens.output_tokens(new[key], self.settings.max_tokens)
                usage = self._usage(Sent(Reply(input_tokens=read, output_tokens=written), 1))
            tally.by_model[self.settings.model] += usage
        unknown = Outcome(None, NO_USAGE, NOT_ASKED, ours=True)
        return [Outcome(stored[key], _CACHE_HIT) if key in stored else unknown for key in keys]

    async def _look_up(
        self, requests: Sequence[Request]
    ) -> tuple[list[str], dict[str, Reply], dict[str, Request]]:
        """Each request's key; then, by key, the stored replies and the requests without one."""
        keys = [self._key(request) for request in requests]
        new = dict(zip(keys, requests, strict=True))
        stored = {}
        for key, entry in (await self._cache.get_many(list(new)) if self._cache else {}).items():
            if reply := from_entry(new[key], entry):
                stored[key], request = reply, new.pop(key)
                self.line.known_good = self.line.known_good or request
        return keys, stored, new

    def _key(self, request: Request) -> str:
        given = {n: value for n in _REQUEST_FIELDS if (value := getattr(request, n)) is not None}
        return hashlib.sha256((self._model + json.dumps(given)).encode()).hexdigest()

    async def _last_chance(self, requests: Mapping[str, Request]) -> None:
        """A failing provider must show that it has recovered: on a few requests, then on all."""
        self.line.reopen()
        await self._send(dict(list(requests.items())[:_TRIAL_SIZE]))
        faults = [f.cause for key in self._sent if (f := self._provider_fault(key))]
        if 2 * len(faults) > len(self._sent):
            self.dead = self.line.trouble or faults[-1]
            return
        self.line.faults.clear()
        await self._send({key: requests[key] for key in requests if key not in self._sent})
        self.dead = self.line.trouble  # An overloaded server passes a small trial.

    async def _send(self, requests: Mapping[str, Request]) -> None:
        def start(key: str) -> Coroutine[Any, Any, Sent]:
            self._paid_for.add(key)
            return self._fly(key, requests[key])

        landed = await self._flights.join(requests, start)
        sent = {key: replace(one) for key, one in landed.items()}  # Other batches share these.
        self._sent |= sent
        await self._assign_blame(requests, sent)
        own = [key for key in sent if key in self._paid_for]
        self.line.faults.add([f.cause if (f := self._provider_fault(k)) else None for k in own])
        judged = [key for key in own if key in self._blamed or not self._provider_fault(key)]
        judged = [key for key in judged if not _passing(requests[key], sent[key].result)]
        defects = [_defect(requests[key], sent[key].result) for key in judged]
        self.line.defects.add(defects)
        if 2 * defects.count(None) < len(defects):
            await blame.require_useful(self.line, self._route, requests[judged[-1]])

    async def _assign_blame(self, requests: Mapping[str, Request], sent: dict[str, Sent]) -> None:
        line, route = self.line, self._route
        suspects = blame.with_fault(sent, "error", "timeout", "rejected")
        if self._deadline and asyncio.get_running_loop().time() >= self._deadline:
            # There is no time for a control, so the batch's other replies stand in for one.
            if 2 * sum(isinstance(one.result, Reply) for one in sent.values()) >= len(sent):
                self._blamed |= blame.with_fault(sent, "timeout", "rejected").keys()
            return
        try:
            async with asyncio.timeout_at(self._deadline):
                self._blamed |= await blame.stalled_or_rejected(line, route, requests, sent)
                self._blamed |= await blame.breaking_the_server(line, route, requests, sent)
        except TimeoutError:
            pass  # What could not be shown to be the request's doing is ours.
        for key in suspects:
            self._store(key, requests[key], sent[key].result)

    def _provider_fault(self, key: str) -> Fault | None:
        """Time-outs always count, since an overloaded server answers a lone control."""
        fault = self._sent[key].result
        if isinstance(fault, Reply) or (fault.kind == "error" and key in self._blamed):
            return None
        return fault

    async def _fly(self, key: str, request: Request) -> Sent:
        sent = await self.line.send(self._route, request, self._deadline)
        self._store(key, request, sent.result)
        return sent

    def _store(self, key: str, request: Request, result: Reply | Fault) -> None:
        # A useless reply is not stored: it would outlive the repair of the server.
        if self._cache and isinstance(result, Reply) and not defect(request, result):
            self._cache.put(key, to_entry(self.settings.model, result))

    def _outcome(self, key: str) -> Outcome:
        if (sent := self._sent.get(key)) is None:
            return Outcome(None, NO_USAGE, self.line.trouble or "not sent", ours=True)
        result = sent.result
        if key in self._paid_for:
            self._paid_for.remove(key)
            usage = self._usage(sent)
        else:
            usage = _CACHE_HIT if isinstance(result, Reply) else NO_USAGE
        if isinstance(result, Reply):
            return Outcome(result, usage)
        return Outcome(None, usage, result.cause, ours=key not in self._blamed)

    def _usage(self, sent: Sent) -> Usage:
        if not sent.tries:
            return NO_USAGE
        reply = sent.result
        if isinstance(reply, Fault):
            reply = Reply(input_tokens=0, output_tokens=0)
        usage = Usage(calls=sent.tries)
        # By identity, since a deadline can leave a discarded reply as the result.
        for billed in (*(one for one in sent.discarded if one is not reply), reply):
            usage += Usage(
                input_tokens=billed.input_tokens or 0,
                output_tokens=billed.output_tokens or 0,
                cost=self.provider.cost(billed),
            )
        return usage


def _passing(request: Request, result: Reply | Fault) -> bool:
    return isinstance(result, Reply) and is_passing_step(request, result)


def _defect(request: Request, result: Reply | Fault) -> str | None:
    return defect(request, result) if isinstance(result, Reply) else f"ended in {result.cause}"
