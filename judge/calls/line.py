"""The way to one model, and what is known of its health."""

import asyncio
from dataclasses import replace
from typing import Any

from ..providers.base import Reply, Request
from .health import Record
from .replies import defect
from .retries import Fault, Route, Sent
from .window import Window

SOME, MANY = 32, 200
"""How many useless replies call for a check of the set-up, and how many settle it."""

_RECENT, _FEWEST_FAULTS = 20, 5
_PROBE = {
    "role": "user",
    "content": "This is a test with nothing to grade. Give any short verdict.",
}
_SUSPECTS_AT_ONCE = 2


def has_exchange(request: Request) -> bool:
    return any(message["role"] == "tool" for message in request.messages)


def _exchange(tool: str) -> list[dict[str, Any]]:
    call = {"id": "probe0000", "type": "function", "function": {"name": tool, "arguments": "{}"}}
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": "ok", "is_error": False},
    ]


class Line:
    """Shared by all judges that call a model alike. Used on the I/O loop only."""

    def __init__(self, concurrency: int) -> None:
        self.window = Window(concurrency)
        self.faults, self.defects = Record(_RECENT), Record(MANY)
        self.known_good: Request | None = None
        self._good_exchange: Request | None = None
        self.second_look = asyncio.Semaphore(_SUSPECTS_AT_ONCE)
        """Held to ask a suspect again, so that a slow server is not swamped a second time."""
        self.resting_until = 0.0
        """Until when its requests go straight to a fallback."""
        self._slots = asyncio.Semaphore(concurrency)
        self._faults_in_a_row = 0
        self._given_up: Fault | None = None
        self._control: asyncio.Task[Sent] | None = None

    async def send(self, route: Route, request: Request, deadline: float | None) -> Sent:
        """`deadline` is by the loop's clock. With none, the model's own runs from the first try."""
        seconds = route.provider.settings.deadline
        sent = Sent(Fault("outage", "no reply"))
        try:
            # The slot is held while waiting to retry, which eases the load on a struggling server.
            async with asyncio.timeout_at(deadline) as clock, self._slots:
                if self._given_up:
                    return Sent(Fault("outage", self._given_up.cause))
                if seconds and deadline is None:
                    clock.reschedule(asyncio.get_running_loop().time() + seconds)
                await route.try_hard(request, sent)
                await self._note(route, request, sent.result)
        except TimeoutError:
            if isinstance(fault := sent.result, Fault):
                cause = f"the deadline of {seconds:g} s passed ({fault.cause})"
                sent.result = Fault("timeout" if fault.kind == "timeout" else "outage", cause)
        return sent

    async def _note(self, route: Route, request: Request, result: Reply | Fault) -> None:
        if isinstance(result, Reply):
            self._faults_in_a_row = 0
            if not defect(request, result):
                self.known_good = request
                if has_exchange(request):
                    self._good_exchange = request
            return
        self._faults_in_a_row += 1
        # Without this a large batch would wait out every retry of every request.
        if self._faults_in_a_row >= _RECENT and not self._given_up:
            control = self.control_for(request) if result.kind == "error" else self.known_good
            if not await self.answers(route, control):
                self._given_up = result

    def control_for(self, request: Request) -> Request:
        """A request that no rollout could have spoilt, with a tool exchange if this has one."""
        instructions = [message for message in request.messages if message["role"] == "system"]
        if request.tools and has_exchange(request):
            if self._good_exchange:
                return replace(self._good_exchange, must_answer=request.must_answer)
            exchange = _exchange(request.tools[0]["name"])
            return replace(request, messages=[*instructions, _PROBE, *exchange])
        probe = replace(
            request, messages=[*instructions, _PROBE], tools=None, must_call=None, must_answer=None
        )
        return self.known_good or probe

    async def answers(self, route: Route, control: Request | None) -> bool:
        """Send a harmless request, to tell a bad request from a bad provider."""
        if control is None or self._given_up:
            return False
        if self._control is None or self._control.done():
            self._control = asyncio.create_task(route.try_hard(control, Sent(Reply())))
        if answered := isinstance((await asyncio.shield(self._control)).result, Reply):
            self._faults_in_a_row = 0
        return answered

    @property
    def trouble(self) -> str | None:
        """What is wrong, if recent requests mostly failed."""
        if self._given_up:
            return f"most recent calls failed: {self._given_up.cause}"
        bad, total = self.faults.latest(_RECENT)
        if bad >= _FEWEST_FAULTS and 2 * bad > total:
            return f"{bad} of the last {total} calls failed: {self.faults.last}"
        return None

    def reopen(self) -> None:
        if self._given_up:  # It stays in trouble until it has shown otherwise.
            self.faults.add([self._given_up.cause] * _RECENT)
        self._given_up, self._faults_in_a_row = None, 0
