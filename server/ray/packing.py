"""Packs judges for a worker. No value of the environment is sent, so Ray can log none."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from ...judge import Judge, JudgeError, load
from ...judge.files.rewrite import settings_in
from ...judge.providers.settings import CallLimits, ModelSettings
from ...judge.redis import check_redis
from ...judge.redis.client import VARIABLE as REDIS_VARIABLE

_SHARED_LIMITS = ("requests_per_minute", "tokens_per_minute", "max_cost")

_log = logging.getLogger("fairturn")


@dataclass(frozen=True)
class PackedJudges:
    specs: dict[str, dict[str, Any]]
    variables: list[str]
    """Those that are set here, and whose lack on a worker would go unnoticed."""
    version: str

    def open(self) -> dict[str, Judge]:
        """Load the judges. This runs on a worker."""
        if (own := version("fairturn")) != self.version:
            raise JudgeError(f"it has fairturn {own}, and the command has {self.version}")
        if missing := [name for name in self.variables if not os.environ.get(name)]:
            raise JudgeError(
                f"{missing[0]} is not set, though it is for the command: set it on each node "
                "before `ray start`"
            )
        if REDIS_VARIABLE in self.variables:
            check_redis()
        return {name: load(spec) for name, spec in self.specs.items()}


def pack(judges: Mapping[str, Judge], workers: int) -> PackedJudges:
    models = settings_in(dict(judges), CallLimits)
    limits = [name for name in _SHARED_LIMITS if any(getattr(m, name) is not None for m in models)]
    if limits and workers > 1 and not os.environ.get(REDIS_VARIABLE):
        _log.warning(
            "Each of the %d workers has its own %s. To share one among them, set %s.",
            workers,
            " and ".join(limits),
            REDIS_VARIABLE,
        )
    needed = {REDIS_VARIABLE} if models else set()
    for model in models:
        if isinstance(model, ModelSettings) and not model.base_url:
            needed.add(f"{model.model.partition('/')[0].upper()}_BASE_URL")
    return PackedJudges(
        {name: judge.model_dump() for name, judge in judges.items()},
        sorted(filter(os.environ.get, needed)),
        version("fairturn"),
    )
