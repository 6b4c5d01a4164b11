"""One batch of requests to one model: looked up, sent, stored, and with the blame assigned."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from ..providers.base import Reply, Request
from ..score import NO_USAGE, Usage
from . import blame
from .context import NOT_ASKED, Mode, Tally
from .health import Record, kind_of
from .limits import guess_tokens
from .model import Model
from .replies import from_entry, to_entry
from .retries import Fault, Sent, try_with_retries

_TRIAL_SIZE = 3
_CACHE_HIT = Usage(cache_hits=1)


@dataclass(frozen=True, slots=True)
class Outcome:
    """A reply, or why there is none."""

    reply: Reply | None
    usage: Usage
    cause: str = ""
    ours: bool = False
    """Whether our side broke, rather than this one request defeating the model."""
    is_garbled: bool = False
    """Whether the model is up, and what broke is that its replies cannot be read."""
    details: Mapping[str, Any] | None = None
    """What the score should keep, as JSON: the trace of a tool loop, a fallback model's name."""
    is_unsent: bool = False
    """Whether the rollout could not be put to a model at all. `cause` is then the whole reason."""


class Batch:
    """Used once, on the I/O loop."""

    def __init__(self, model: Model, mode: Mode) -> None:
        self._model, self._mode = model, mode
        self._deadline: float | None = None
        if model.settings.deadline and not mode.streaming:
            self._deadline = asyncio.get_running_loop().time() + model.settings.deadline
        self._keys: list[str] = []
        """Each request's key, in order."""
        self._stored: dict[str, Reply] = {}
        self._new: dict[str, Request] = {}
        """The requests that have no stored reply."""
        self._sent: dict[str, Sent] = {}
        self._paid_for: set[str] = set()
        self.unavailable: str | None = None
        """Why the run should stop, if the model has failed for too long."""

    async def ask(self, requests: Iterable[Request], send: bool) -> list[Outcome]:
        """Without `send`, only the cache is asked."""
        model, health = self._model, self._model.health
        healthy = set() if self._mode.healthy_models is None else self._mode.healthy_models
        if not health.trouble:
            healthy.add(health)
        try:
            if send and health in healthy:
                await self._send(self._look_up_in_parts(iter(requests)))
            elif await self._look_up(requests) and send:
                await self._send_after_trial()
        finally:
            for store in (model.cache, model.limits.account):
                if store and self._paid_for:
                    await store.flush()
        return [self._outcome(key) for key in self._keys]

    async def estimate(self, requests: Iterable[Request], tally: Tally) -> list[Outcome]:
        """Count what `ask` would send, and give only what the cache holds."""
        settings = self._model.settings
        await self._look_up(requests)
        keys, stored, new = self._keys, self._stored, self._new
        counted = tally.seen if self._model.cache else set()
        for key in keys:
            usage = _CACHE_HIT
            if key in new and key not in counted:
                counted.add(key)
                tally.has_tools |= bool(new[key].tools)
                read, written = guess_tokens(new[key], settings.max_tokens)
                usage = self._usage(1, [Reply(input_tokens=read, output_tokens=written)])
            tally.by_model[settings.model] += usage
        unknown = Outcome(None, NO_USAGE, NOT_ASKED, ours=True)
        return [Outcome(stored[key], _CACHE_HIT) if key in stored else unknown for key in keys]

    async def _look_up(self, requests: Iterable[Request]) -> list[str]:
        """Note the stored replies, and give the keys of the requests that have none."""
        model, new = self._model, {}
        for request in requests:
            self._keys.append(key := model.cache_key(request))
            if key not in self._new:
                new[key] = request
        for key, entry in (await model.cache.get_many(list(new)) if model.cache else {}).items():
            if reply := from_entry(new[key], entry):
                self._stored[key], request = reply, new.pop(key)
                model.health.known_good.setdefault(kind_of(request), request)
        self._new |= new
        return list(new)

    async def _look_up_in_parts(self, requests: Iterator[Request]) -> AsyncIterator[list[str]]:
        """Enough to keep the model busy comes first, and the rest is prepared while it works."""
        yield await self._look_up(islice(requests, self._model.settings.concurrency))
        yield await self._look_up(requests)

    async def _send_after_trial(self) -> None:
        """A failing model must show that it has recovered: on a few requests, then on all."""
        health, keys = self._model.health, list(self._new)
        health.try_again()
        await self._send(_in_one_part(keys[:_TRIAL_SIZE]))
        failed = [s for s in self._sent.values() if blame.counts_against_model(s, health)]
        if 2 * len(failed) > len(self._sent):
            self.unavailable = health.trouble or health.faults.last
            return
        health.faults = Record()
        await self._send(_in_one_part(keys[_TRIAL_SIZE:]))
        if any(blame.counts_against_model(sent, health) for sent in self._sent.values()):
            self.unavailable = self.unavailable or health.trouble  # Overload passes a small trial.

    async def _send(self, keys: AsyncIterator[list[str]]) -> None:
        def send(key: str) -> Coroutine[Any, Any, Sent]:
            self._paid_for.add(key)
            return self._send_one(key, Sent(self._new[key]))

        model, health = self._model, self._model.health
        sent = await model.under_way.join(keys, send)
        # Other batches may share these calls, and blaming changes them.
        suspects = {key: replace(one) for key, one in sent.items() if one.fault or one.defect}
        self._sent |= (sent := sent | suspects)
        if suspects:
            await blame.assign_blame(model, list(sent.values()), self._deadline)
        for key, one in suspects.items():
            self._keep(key, one)
        own = [one for key, one in sent.items() if key in self._paid_for]
        health.faults.add(
            [
                s.fault and s.fault.cause if blame.counts_against_model(s, health) else None
                for s in own
            ]
        )
        self.unavailable = await blame.why_useless(model, own)

    async def _send_one(self, key: str, sent: Sent) -> Sent:
        """Where the batch has no deadline, the model's own runs from the request's first try."""
        model, seconds = self._model, self._model.settings.deadline
        try:
            async with asyncio.timeout_at(self._deadline) as clock, model.health.places:
                if cause := model.health.given_up:
                    sent.fail(Fault("busy", cause))
                    return sent
                if seconds and self._deadline is None:
                    clock.reschedule(asyncio.get_running_loop().time() + seconds)
                await try_with_retries(model.limits, sent)
                self._keep(key, sent)
                await blame.give_up_if_down(model, sent)
        except TimeoutError:
            if sent.reply is None:
                last = sent.fault or Fault("busy", "no reply")
                cause = f"the deadline of {seconds:g} s passed ({last.cause})"
                sent.fail(replace(last, cause=cause))
        return sent

    def _keep(self, key: str, sent: Sent) -> None:
        """A useless reply is never stored, since it would outlive the repair of the server."""
        if sent.reply and not sent.defect:
            self._model.health.known_good[kind_of(sent.request)] = sent.request
            if self._model.cache:
                self._model.cache.put(key, to_entry(self._model.settings.model, sent.reply))

    def _outcome(self, key: str) -> Outcome:
        if key in self._stored:
            return Outcome(self._stored[key], _CACHE_HIT)
        if (sent := self._sent.get(key)) is None:
            return Outcome(None, NO_USAGE, self._model.health.trouble or "not sent", ours=True)
        if key in self._paid_for:
            self._paid_for.remove(key)
            usage = self._usage(sent.tries, sent.billed)
        else:
            usage = _CACHE_HIT if sent.reply else NO_USAGE
        if sent.fault:
            return Outcome(None, usage, sent.fault.cause, sent.ours)
        if sent.ours:
            cause = f"the reply {sent.defect}, and a harmless request fared no better"
            return Outcome(None, usage, cause, ours=True, is_garbled=True)
        return Outcome(sent.reply, usage)

    def _usage(self, tries: int, billed: Sequence[Reply]) -> Usage:
        if not tries:
            return NO_USAGE
        billed = billed or [Reply(input_tokens=0, output_tokens=0)]
        costs = [cost for reply in billed if (cost := self._model.provider.cost(reply)) is not None]
        return Usage(
            calls=tries,
            input_tokens=sum(reply.input_tokens or 0 for reply in billed),
            output_tokens=sum(reply.output_tokens or 0 for reply in billed),
            cost=sum(costs) if len(costs) == len(billed) else None,
        )


async def _in_one_part(keys: list[str]) -> AsyncIterator[list[str]]:
    yield keys
