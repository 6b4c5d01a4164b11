"""Whose fault a bad call is. It is ours only if a harmless request fails too.

A whole batch can learn what breaks a judge, so the number of requests that fail proves nothing.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..._support.runtime import gather
from ..errors import JudgeError
from ..providers.base import Request
from .health import MANY, RECENT, SUSPECTS_AT_ONCE, ModelHealth, kind_of
from .limits import Limits
from .model import Model
from .retries import Sent, try_once, try_with_retries

_ROUNDS = {"rejected": 1, "timeout": 1, "error": 5}
"""How many more times a request must meet its fault, each time between harmless ones that work.

Random errors at any rate p pass for a request's own with a chance of (p(1-p))^5, about 0.1%.
"""
_ENOUGH_TO_CHECK = 32
_NOTHING_TO_GRADE = {
    "role": "user",
    "content": "This is a test with nothing to grade. Give any short verdict.",
}


async def assign_blame(model: Model, batch: Sequence[Sent], deadline: float | None) -> None:
    """Set `ours` on each request. A suspect is sent again, and so may yet get its reply."""
    for sent in batch:
        sent.ours = bool(sent.fault) or sent.is_garbled  # Until the evidence says otherwise.
    if model.health.given_up:
        return
    if not deadline or asyncio.get_running_loop().time() < deadline:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                for kind in _ROUNDS:
                    await _check_faults(model, [s for s in batch if _has_fault(s, kind)], kind)
                await _check_garbled(model, [sent for sent in batch if sent.is_garbled])
                return
    # There is no time for harmless requests, so the other replies stand in for them.
    if 2 * sum(sent.fault is None for sent in batch) >= len(batch):
        for sent in batch:
            sent.ours &= not (sent.is_garbled or _has_fault(sent, "timeout", "rejected"))


def _has_fault(sent: Sent, *kinds: str) -> bool:
    return sent.fault is not None and sent.fault.kind in kinds


async def _check_faults(model: Model, suspects: list[Sent], kind: str) -> None:
    if not suspects or not await _takes_harmless(model, suspects[0]):
        return
    # A time-out is slow to repeat, so the model is checked again after every few.
    size = SUSPECTS_AT_ONCE if kind == "timeout" else len(suspects)
    # An error that was met while the model was down or overloaded may pass now.
    same_kind = ("error", "timeout") if kind == "error" else (kind,)
    for start in range(0, len(suspects), size):
        some = suspects[start : start + size]
        for number in range(_ROUNDS[kind]):
            is_first_of_many = number == 0 and kind == "error"
            await gather(_send_again(model, sent, in_turn=not is_first_of_many) for sent in some)
            some = [sent for sent in some if _has_fault(sent, *same_kind)]
            if some and not await _takes_harmless(model, some[0]):
                return
        for sent in some:
            sent.ours = False


async def _send_again(model: Model, sent: Sent, in_turn: bool) -> None:
    async with model.health.suspect_places if in_turn else model.health.places:
        await try_once(model.limits, sent)
    sent.ours = bool(sent.fault) or sent.is_garbled


async def _takes_harmless(model: Model, suspect: Sent) -> bool:
    """Whether a harmless request gets a reply. Raises if it is rejected, as then all will be."""
    # Retries would hide that errors come at random, and so make them look like the suspect's.
    send = try_once if _has_fault(suspect, "error") else try_with_retries
    fault = (await _send_harmless(model, suspect.request, send, read=None)).fault
    if fault and fault.kind == "rejected" and _has_fault(suspect, "rejected"):
        has_result = suspect.request.has_tool_result
        problem = "takes no tool results" if has_result else "rejects every request"
        raise JudgeError(f"the server {problem} ({fault.cause})")
    return fault is None


async def _check_garbled(model: Model, suspects: list[Sent]) -> None:
    """These replies have been asked for again already, so one harmless request settles it."""
    if suspects:
        harmless = await _ask_for_verdict(model, suspects[0].request)
        for sent in suspects:
            sent.ours = bool(harmless.fault) or harmless.is_garbled


async def _ask_for_verdict(model: Model, like: Request) -> Sent:
    ending = {"must_call": None, "must_answer": True} if like.tools else {}
    return await _send_harmless(model, like, try_with_retries, **ending)


async def _send_harmless(
    model: Model, like: Request, send: Callable[[Limits, Sent], Awaitable[Sent]], **changes: Any
) -> Sent:
    """Send a request of the same kind that worked before, or else one with nothing to grade.

    The first may hold what breaks the judge, and have worked by luck. So the second confirms it.
    """
    changes = {"must_answer": like.must_answer} | changes
    if worked := model.health.known_good.get(kind_of(like)):
        sent = await send(model.limits, Sent(replace(worked, **changes)))
        if not (sent.fault or ("read" not in changes and sent.is_useless)):
            return sent
    system = [message for message in like.messages if message["role"] == "system"]
    messages = list(like.harmless or [*system, _NOTHING_TO_GRADE])
    if like.tools and like.has_tool_result:
        messages += _call_and_result(like.tools[0]["name"])
    empty = replace(like, messages=messages)
    sent = await send(model.limits, Sent(replace(empty, **changes)))
    if worked and not (sent.fault or sent.is_useless):
        model.health.known_good[kind_of(like)] = empty
    return sent


def _call_and_result(tool: str) -> list[dict[str, Any]]:
    call = {"id": "probe0000", "type": "function", "function": {"name": tool, "arguments": "{}"}}
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": "ok", "is_error": False},
    ]


async def give_up_if_down(model: Model, sent: Sent) -> None:
    """Without this, a large batch would wait out every retry of every request in an outage."""
    health = model.health
    health.faults_in_a_row = health.faults_in_a_row + 1 if sent.fault else 0
    if sent.fault and health.faults_in_a_row >= RECENT:
        async with health.checking:
            if health.faults_in_a_row >= RECENT and not health.given_up:
                if await _takes_harmless(model, sent):
                    health.faults_in_a_row = 0
                else:
                    health.given_up = sent.fault.cause


def counts_against_model(sent: Sent, health: ModelHealth) -> bool:
    """Time-outs count until a real request has worked, since `timeout` may be too short for any."""
    is_unproven = _has_fault(sent, "timeout") and not health.known_good
    return bool(sent.fault) and (sent.ours or is_unproven)


async def why_useless(model: Model, batch: Sequence[Sent]) -> str | None:
    """Record the replies, and say what is wrong if the set-up spoils nearly all of them."""
    replied = [sent for sent in batch if sent.is_useless or (sent.reply and not sent.defect)]
    # A tool loop's calls are no verdicts, and what a rollout is shown to cause is no evidence.
    due = [s for s in replied if s.is_useless or not (s.reply and s.reply.calls)]
    due = [s for s in due if s.ours or not (s.is_garbled and s.reply and s.reply.stop == "done")]
    defects = model.health.defects
    defects.add([sent.defect for sent in due])
    useless = [sent for sent in due if sent.defect]
    if 2 * len(useless) <= len(due) or not defects.nearly_all_bad(_ENOUGH_TO_CHECK):
        return None
    # A harmless request is short, so it cannot show that the limits are too low for real ones.
    is_too_long = useless[-1].reply and useless[-1].reply.stop in ("overflow", "truncated")
    count = MANY if is_too_long and defects.nearly_all_bad(MANY) else _ENOUGH_TO_CHECK
    if count < MANY and not useless[-1].ours:
        if not (await _ask_for_verdict(model, useless[-1].request)).is_useless:
            return None
    bad, total = defects.latest(count)
    return (
        f"{bad} of the last {total} requests gave nothing to read; the latest {defects.last}. "
        "Check max_tokens, the model's context length and its chat template"
    )
