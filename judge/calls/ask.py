"""A batch of requests in, an outcome for each out: from a model, or from its fallbacks."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

from ..._support.runtime import on_io_loop, shared
from ..errors import JudgeError
from ..providers.base import Request
from ..providers.settings import ModelSettings
from ..store.spending import open_account
from .batch import Batch, Outcome
from .context import Mode, current_mode

__all__ = ["Outcome", "ask"]

_REST_SECONDS = 30
_INHERITED = ("cache", "concurrency", "deadline", "retries", "timeout")

_log = logging.getLogger("fairturn")


async def ask(settings: ModelSettings, requests: Sequence[Request]) -> list[Outcome]:
    """Ask a model, from any loop. Order is kept. Raises `JudgeError` if the run must stop."""
    if not requests:
        return []
    return await on_io_loop(_ask(settings, requests, current_mode()))


async def _ask(settings: ModelSettings, requests: Sequence[Request], mode: Mode) -> list[Outcome]:
    batches = await asyncio.to_thread(_open, settings)
    if mode.tally is not None:
        return await batches[0].estimate(requests, mode.tally)
    for batch in batches[1:]:  # Now, and not in the middle of an outage.
        with _naming(batch.settings):
            batch.provider.check_key()
    outcomes = await _ask_one(batches[0], requests, mode, last=len(batches) == 1)
    for batch in batches[1:]:
        if not (failed := [index for index, outcome in enumerate(outcomes) if outcome.ours]):
            break
        _warn_once(settings.model, outcomes[failed[0]].cause, batch.settings.model)
        again = [_portable(requests[index]) for index in failed]
        found = await _ask_one(batch, again, mode, last=batch is batches[-1])
        for index, outcome in zip(failed, found, strict=True):
            outcomes[index] = replace(
                outcome,
                reply=outcome.reply and replace(outcome.reply, raw=None),
                usage=outcomes[index].usage + outcome.usage,
                details={"fallback": batch.settings.model},
            )
    return outcomes


def _open(settings: ModelSettings) -> list[Batch]:
    """The fallbacks are opened too, so that an unknown price shows before the outage does."""
    account = open_account(f"{settings.model} {settings.base_url or ''}", settings.max_cost)
    models = [settings]
    for fallback in cast(list[ModelSettings], settings.fallbacks):
        fields = type(fallback).model_fields
        unset = [name for name in _INHERITED if getattr(fallback, name) == fields[name].default]
        models.append(fallback.model_copy(update={n: getattr(settings, n) for n in unset}))
    batches = []
    for model in models:
        with _naming(model):
            batches.append(Batch(model, account))
    return batches


async def _ask_one(
    batch: Batch, requests: Sequence[Request], mode: Mode, last: bool
) -> list[Outcome]:
    line = batch.line
    with _naming(batch.settings):
        resting = not last and time.monotonic() < line.resting_until
        outcomes = await batch.ask(requests, mode, send=not resting)
        trouble = line.trouble if any(outcome.ours for outcome in outcomes) else None
        if last and (cause := batch.dead or (mode.streaming and trouble)):
            raise JudgeError(cause)
        if trouble and not (last or resting):
            line.resting_until = time.monotonic() + _REST_SECONDS
    return outcomes


@contextmanager
def _naming(settings: ModelSettings) -> Iterator[None]:
    try:
        yield
    except JudgeError as error:
        place = f" at {settings.base_url}" if settings.base_url else ""
        raise JudgeError(f"{settings.model}{place}: {error}") from error.__cause__


def _portable(request: Request) -> Request:
    """One model cannot read the turns that another wrote in its own form."""
    messages = [{k: v for k, v in message.items() if k != "raw"} for message in request.messages]
    return replace(request, messages=messages)


def _warn_once(model: str, cause: str, fallback: str) -> None:
    message = f"{model} failed ({cause}), so {fallback} judges in its place."
    shared(("warned of fallback", model, fallback), lambda: _log.warning("%s", message))
