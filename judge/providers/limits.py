"""The spec fields that bound how a model is called. None of them can change its reply."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo, field_validator

from ..settings import Settings, spec_folder


def _fallback(given: Any, info: ValidationInfo) -> "CallLimits":
    from .settings import ModelSettings  # Which builds on this module.

    fields = {"model": given} if isinstance(given, str) else given
    model = ModelSettings.model_validate(fields, context=info.context)
    if model.fallbacks or model.max_cost is not None:
        raise ValueError("set fallbacks and max_cost on the judge, not on one of its fallbacks")
    return model


class CallLimits(Settings):
    concurrency: int = Field(default=32, ge=1, le=1000)
    """The most requests in flight. Fewer are sent while the provider answers 429."""
    requests_per_minute: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    tokens_per_minute: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Input and output together."""
    timeout: float = Field(default=120, gt=0, allow_inf_nan=False)
    """Seconds for one try."""
    retries: int = Field(default=4, ge=0)
    deadline: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Seconds for one batch of requests, with all its waiting and retries."""
    max_cost: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """US dollars for the model and its fallbacks: in this process, or in all that share Redis."""
    fallbacks: list[Annotated[SerializeAsAny["CallLimits"], BeforeValidator(_fallback)]] = Field(
        default_factory=list
    )
    """The models to ask, in order, for what this one fails to answer."""
    cache: bool | Path = True
    """The verdict cache's folder, true for the usual one, or false for none."""

    @field_validator("cache")
    @classmethod
    def _beside_the_spec(cls, cache: bool | Path, info: ValidationInfo) -> bool | Path:
        return cache if isinstance(cache, bool) else spec_folder(info) / cache.expanduser()
