"""A model that is ready for calls, with its provider, limits, cache and health."""

import asyncio
import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from ..._support.runtime import shared
from ..errors import JudgeError, UnavailableError
from ..providers.base import Reply, Request, open_provider
from ..providers.settings import ModelSettings
from ..redis.client import redis_url
from ..store.cache import cache_folder
from ..store.spending import Account
from .health import ModelHealth
from .limits import Limits
from .merging import CallsUnderWay
from .stores import open_account, open_cache, open_limiter

_INHERITED = ("cache", "concurrency", "deadline", "retries", "timeout")
_FIELDS = set(ModelSettings.model_fields)


class Model:
    """Made off the event loop, and used on the I/O loop."""

    def __init__(self, settings: ModelSettings, account: Account | None) -> None:
        self.settings = settings
        provider = self.provider = open_provider(settings)
        if account and provider.cost(Reply(input_tokens=1, output_tokens=1)) is None:
            raise JudgeError(
                f"max_cost needs the price of {settings.model}, which is unknown: "
                "set price: {input: ..., output: ...} in US dollars per million tokens"
            )
        self.cache = open_cache(settings.cache)
        self._identity = json.dumps([provider.identity, settings.reply_settings], sort_keys=True)
        manner = (settings.api_key_env, settings.concurrency, settings.timeout, settings.retries)
        self.health = shared(
            ("health", self._identity, manner), lambda: ModelHealth(settings.concurrency)
        )
        self.under_way = shared(
            ("under way", self.health, self.cache, account, settings.deadline), CallsUnderWay
        )
        name = f"{settings.model} {provider.identity} {settings.api_key_env}"
        self.limits = Limits(
            provider,
            self.health.concurrency,
            requests=open_limiter(f"requests {name}", settings.requests_per_minute),
            tokens=open_limiter(f"tokens {name}", settings.tokens_per_minute),
            account=account,
        )

    def cache_key(self, request: Request) -> str:
        """Users' paid verdicts are stored under this, so it must never change."""
        return hashlib.sha256((self._identity + json.dumps(request.as_json())).encode()).hexdigest()


async def open_models(settings: ModelSettings) -> list[Model]:
    """The model and its fallbacks. They are opened once, unless a key or a file changes."""
    fields = settings.model_dump_json(include=_FIELDS)
    key = ("models", fields, cache_folder(True), cache_folder(settings.cache), redis_url())
    opening, models = shared(key, lambda: (asyncio.Lock(), list[Model]()))
    async with opening:
        if not (models and all(model.provider.is_current() for model in models)):
            models[:] = await asyncio.to_thread(_open, settings)
        return list(models)


def _open(settings: ModelSettings) -> list[Model]:
    """The fallbacks are opened too, so that an unknown price shows before an outage does."""
    account = open_account(f"{settings.model} {settings.base_url or ''}", settings.max_cost)
    each = [settings]
    for fallback in cast(list[ModelSettings], settings.fallbacks):
        fields = type(fallback).model_fields
        unset = [name for name in _INHERITED if getattr(fallback, name) == fields[name].default]
        each.append(fallback.model_copy(update={name: getattr(settings, name) for name in unset}))
    models = []
    for one in each:
        with naming_errors(one):
            models.append(Model(one, account))
    return models


@contextmanager
def naming_errors(settings: ModelSettings) -> Iterator[None]:
    """Say which model a `JudgeError` is about."""
    try:
        yield
    except JudgeError as error:
        place = f" at {settings.base_url}" if settings.base_url else ""
        kind = UnavailableError if isinstance(error, UnavailableError) else JudgeError
        raise kind(f"{settings.model}{place}: {error}") from error.__cause__
