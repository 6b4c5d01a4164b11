"""A judge calls its tools and reads their results, until it gives a verdict.

On a self-hosted server the steps state the verdict's schema without enforcing it, since a grammar
would rule out tool calls. A reply that is already a valid verdict ends the loop. Otherwise a
closing request enforces the schema and forbids calls. With `probabilities`, that request is always
made.
"""

import asyncio
import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..._support.runtime import gather, shared
from ..calls.ask import ask
from ..calls.batch import Outcome
from ..calls.context import calling, current_mode
from ..calls.health import Record
from ..errors import UnavailableError
from ..fence import sendable
from ..providers.base import Reply, Request
from ..score import NO_USAGE
from .messages import Message, closing, exchange, opening
from .outages import ToolDownError
from .settings import ToolSettings
from .toolbox import NOT_RUN, Result, Toolbox

_CHARS_PER_TOKEN = 4


async def consult(settings: ToolSettings, requests: Iterable[Request]) -> list[Outcome]:
    """As `ask`, but the model may first use its tools. Each outcome is its last reply."""
    outlasts = current_mode().outlasts_outages
    try:
        toolbox = await Toolbox.open(settings.tools)
    except UnavailableError as error:
        if not outlasts:
            raise
        return [Outcome(None, NO_USAGE, str(error), ours=True) for _ in requests]
    # A loop's clock must not run while it waits behind the rest of a large batch. Twice the
    # concurrency keeps the model busy while some loops are with their tools.
    places = asyncio.Semaphore(2 * settings.concurrency)
    loops = [_Loop(settings, toolbox, request) for request in requests]

    async def one(loop: _Loop) -> Outcome:
        async with places:
            return await loop.run()

    with calling(healthy_models=set()):
        outcomes = await gather(map(one, loops))
    outages = shared(("tool outages", repr(settings.tools)), Record)
    outages.add([loop.outage for loop in loops if loop.used_tools])
    if any(loop.outage for loop in loops) and outages.trouble and not outlasts:
        raise UnavailableError(outages.trouble)
    return outcomes


class _Loop:
    """One request's way to a verdict."""

    def __init__(self, settings: ToolSettings, toolbox: Toolbox, request: Request) -> None:
        self._settings, self._toolbox = settings, toolbox
        self._request = replace(request, tools=toolbox.schemas)
        self._deadline = time.monotonic() + settings.max_loop_seconds
        self._usage, self._tokens = NO_USAGE, 0
        self._trace: list[dict[str, Any]] = []
        self._details: dict[str, Any] = {}
        self.used_tools = False
        self.outage: str | None = None

    async def run(self) -> Outcome:
        messages = fitted = opening(self._request.messages)
        while not (limit := self._limit_reached()):
            # Where enforcing the schema would rule out calls, the provider only states it. To
            # drop it here would change the system message, which signed thinking forbids.
            must_call = (self._settings.must_use_tool and not self._trace) or None
            outcome = await self._ask(messages, probabilities=None, must_call=must_call)
            reply = outcome.reply
            if reply and reply.stop == "overflow" and messages is not fitted:
                messages, limit = fitted, "context"  # Our results did this, not the rollout.
                break
            if not reply or reply.stop in ("refused", "overflow") or self._is_verdict(reply):
                return self._finish(outcome)
            if not reply.calls or reply.stop == "truncated":
                fitted, messages = messages, messages + closing(reply)
                break
            self.used_tools = True
            try:
                results = await self._toolbox.run(reply.calls, self._deadline - time.monotonic())
            except UnavailableError as error:
                if not (isinstance(error, ToolDownError) or current_mode().outlasts_outages):
                    raise
                self.outage = sendable(str(error))
                return self._finish(Outcome(None, NO_USAGE, self.outage, ours=True))
            self._trace[-1] = _step(reply, results)
            fitted, messages = messages, messages + exchange(reply, results)
        outcome = await self._ask(messages, must_answer=True)
        if outcome.reply and outcome.reply.stop == "overflow" and messages is not fitted:
            outcome, limit = await self._ask(fitted, must_answer=True), "context"
        return self._finish(outcome, limit)

    def _limit_reached(self) -> str | None:
        if len(self._trace) >= self._settings.max_steps:
            return "max_steps"
        if self._tokens >= self._settings.max_loop_tokens:
            return "max_loop_tokens"
        return "max_loop_seconds" if time.monotonic() >= self._deadline else None

    async def _ask(self, messages: list[Message], **changes: Any) -> Outcome:
        request = replace(self._request, messages=messages, **changes)
        [outcome] = await ask(self._settings, [request])
        self._usage += outcome.usage
        self._details |= outcome.details or {}
        if (reply := outcome.reply) and reply.stop != "overflow":
            # By the reply's own counts, so that a cached run stops where the first one did.
            self._tokens += _tokens(request, reply)
            self._trace.append(_step(reply))
        return outcome

    def _is_verdict(self, reply: Reply) -> bool:
        """Whether a free reply will do as it is, which saves the closing call."""
        request = self._request
        if reply.calls or reply.stop != "done" or request.probabilities:
            return False
        reading = request.read and request.read(reply.text)
        return bool(reading and reading.stands_alone)

    def _finish(self, outcome: Outcome, limit: str | None = None) -> Outcome:
        details = self._details | {"trace": self._trace} | ({"tool_limit": limit} if limit else {})
        return replace(outcome, usage=self._usage, details=details)


def _tokens(request: Request, reply: Reply) -> int:
    if reply.input_tokens is not None and reply.output_tokens is not None:
        return reply.input_tokens + reply.output_tokens
    written = [reply.text, reply.thinking, *(call.arguments for call in reply.calls)]
    return len(json.dumps([request.messages, request.tools, written])) // _CHARS_PER_TOKEN


def _step(reply: Reply, results: Sequence[Result] = ()) -> dict[str, Any]:
    not_run = [Result(NOT_RUN, True)] * len(reply.calls)
    calls = [
        {
            "name": sendable(call.name),
            "arguments": sendable(call.arguments),
            "result": result.text,
            "is_error": result.is_error,
        }
        for call, result in zip(reply.calls, results or not_run, strict=True)
    ]
    return {"text": sendable(reply.text), "thinking": sendable(reply.thinking), "calls": calls}
