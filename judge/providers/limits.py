"""The spec fields that bound how a model is called. None of them can change a reply."""

from pathlib import Path

from pydantic import Field, ValidationInfo, field_validator

from ..settings import Settings, spec_folder


class CallLimits(Settings):
    concurrency: int = Field(default=32, ge=1, le=1000)
    timeout: float = Field(default=120, gt=0, allow_inf_nan=False)
    """Seconds for one try."""
    retries: int = Field(default=4, ge=0)
    cache: bool | Path = True
    """The verdict cache's folder, true for the usual one, or false for none."""

    @field_validator("cache")
    @classmethod
    def _beside_the_spec(cls, cache: bool | Path, info: ValidationInfo) -> bool | Path:
        return cache if isinstance(cache, bool) else spec_folder(info) / cache.expanduser()
