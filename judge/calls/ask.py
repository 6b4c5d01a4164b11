"""A batch of requests in, and an outcome for each out: from a model, or from its fallbacks."""

import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import tee

from ..._support.runtime import on_io_loop
from ..._support.warn import warn_once
from ..errors import JudgeError, UnavailableError
from ..providers.base import Request
from ..providers.image_parts import TextOnlyError
from ..providers.settings import ModelSettings
from .batch import Batch, Outcome
from .context import Mode, current_mode
from .model import Model, naming_errors, open_models
from .unseen import TEXT_ONLY, as_seen_by, noting_unseen, warn_of_unseen

_SKIP_SECONDS = 30


async def ask(settings: ModelSettings, requests: Iterable[Request]) -> list[Outcome]:
    """Ask a model, from any loop. Order is kept. Raises `JudgeError` if the run must stop.

    The first requests are sent before the rest are taken from `requests`.
    """
    return await on_io_loop(_ask(settings, requests, current_mode()))


async def _ask(settings: ModelSettings, requests: Iterable[Request], mode: Mode) -> list[Outcome]:
    first, *fallbacks = await open_models(settings)
    if mode.tally is not None:
        return await Batch(first, mode).estimate(requests, mode.tally)
    for model in fallbacks:  # Now, and not in the middle of an outage.
        with naming_errors(model.settings):
            model.provider.check_key()
    requests, copy = tee(requests)
    outcomes = await _ask_one(first, requests, mode, is_last=not fallbacks)
    asked = list(copy)
    for model in fallbacks:
        if not (failed := [index for index, outcome in enumerate(outcomes) if outcome.ours]):
            break
        name, cause = model.settings.model, outcomes[failed[0]].cause
        warning = f"{settings.model} failed ({cause}), so {name} judges in its place."
        warn_once(warning, topic=("fallback", settings.model, name))
        again = [_without_raw(asked[index]) for index in failed]
        found = await _ask_one(model, again, mode, is_last=model is fallbacks[-1])
        for index, outcome in zip(failed, found, strict=True):
            outcomes[index] = replace(
                outcome,
                reply=outcome.reply and replace(outcome.reply, raw=None),
                usage=outcomes[index].usage + outcome.usage,
                details={**(outcome.details or {}), "fallback": name},
            )
    return outcomes


async def _ask_one(
    model: Model, requests: Iterable[Request], mode: Mode, is_last: bool
) -> list[Outcome]:
    """With the images that the model can see."""
    requests, copy = tee(requests)
    unseen: list[int] = []
    try:
        outcomes = await _ask_batch(model, as_seen_by(model, requests, unseen), mode, is_last)
    except TextOnlyError as error:
        warn_of_unseen(model.settings, f"the images, as it takes only text ({error})", TEXT_ONLY)
        model.provider.takes_images, unseen = False, []
        outcomes = await _ask_batch(model, as_seen_by(model, copy, unseen), mode, is_last)
    return list(map(noting_unseen, outcomes, unseen))


async def _ask_batch(
    model: Model, requests: Iterable[Request], mode: Mode, is_last: bool
) -> list[Outcome]:
    health, batch = model.health, Batch(model, mode)
    is_skipped = not is_last and time.monotonic() < health.skipped_until
    with naming_errors(model.settings):
        outcomes = await batch.ask(requests, send=not is_skipped)
        has_failed = any(outcome.ours for outcome in outcomes)
        trouble = health.trouble if has_failed else None
        if has_failed and not is_last:
            if (trouble or batch.unavailable) and not is_skipped:
                health.skipped_until = time.monotonic() + _SKIP_SECONDS
        elif cause := batch.unavailable or (mode.streaming and trouble):
            if not (has_failed and mode.outlasts_outages):
                raise UnavailableError(cause) if has_failed else JudgeError(cause)
    return outcomes


def _without_raw(request: Request) -> Request:
    """One model cannot read the turns that another wrote in its own form."""
    messages = [{k: v for k, v in message.items() if k != "raw"} for message in request.messages]
    return replace(request, messages=messages)
