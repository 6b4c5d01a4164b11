"""The spec fields that choose a model and say how to call it."""

from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..._support.addresses import Address, KeyName
from ..._support.errors import suggest
from ..settings import Settings, spec_folder

_BUILT_IN = {
    "anthropic": "fairturn.judge.providers.http.anthropic_api:Anthropic",
    "hf": "fairturn.judge.providers.hf.provider:HuggingFace",
    "litellm": "fairturn.judge.providers.http.litellm_api:LiteLLM",
    "openai": "fairturn.judge.providers.http.openai_api:OpenAI",
}
_FOR_SERVERS = ("base_url", "api_key_env", "extra_body", "reasoning_effort")


@cache
def known_providers() -> dict[str, str]:
    """Each provider's import path. Other packages add theirs, but cannot replace ours."""
    added = {point.name: point.value for point in entry_points(group="fairturn.providers")}
    return added | _BUILT_IN


def _fallback(given: Any, info: ValidationInfo) -> "CallLimits":
    fields = {"model": given} if isinstance(given, str) else given
    model = ModelSettings.model_validate(fields, context=info.context)
    if model.fallbacks or model.max_cost is not None:
        raise ValueError("set fallbacks and max_cost on the judge, not on one of its fallbacks")
    return model


class CallLimits(Settings):
    """The fields that bound how a model is called. None of them can change its reply."""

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


HARMLESS = frozenset({"api_key_env", "price", *CallLimits.model_fields})
"""The fields that cannot change a reply, so neither a cache key nor a score file's hash."""


class Price(Settings):
    """US dollars per million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)
    cache_read: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """For input read from the prompt cache. By default as `input`."""
    cache_write: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """For input written to it. By default 1.25 times `input`."""


class ModelSettings(CallLimits):
    """A model, and how to call it. Every LLM judge has these fields.

    >>> ModelSettings(model="openai/my-judge", temperature=0).model_name
    'my-judge'
    """

    model: str
    """`openai/NAME`, `anthropic/NAME`, `litellm/ROUTE/NAME`, or `hf/NAME-OR-FOLDER`."""
    base_url: Address | None = None
    api_key_env: KeyName | None = None
    """The name of the environment variable that holds the key."""
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    """Added to each request as it is."""
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    max_tokens: int | None = Field(default=None, gt=0)
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = (
        None
    )
    thinking_budget: int | None = Field(default=None, ge=0)
    """The most tokens of thinking, where the server can cut it off."""
    api: Literal["chat", "responses"] | None = None
    """Which API an `openai/` model is called on. By default Responses for reasoning with tools."""
    structured_output: bool = True
    """Whether to ask the server to enforce the reply's schema. If not, the prompt states it."""
    device: str | None = None
    """Where an `hf/` model runs."""
    price: Price | None = None
    images: Literal["show", "ignore"] = "show"
    """Whether the model is sent the rollout's images."""

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def provider_path(self) -> str:
        """Where the class that calls this model is."""
        return known_providers()[self.provider]

    @property
    def model_name(self) -> str:
        return self.model.partition("/")[2]

    @property
    def reply_settings(self) -> dict[str, JsonValue]:
        """The fields that can change a reply. A new field is one of them unless `HARMLESS`."""
        # What `images` changes is in the request already.
        fields = ModelSettings.model_fields.keys() - HARMLESS - {"images"}
        dumped = self.model_dump(mode="json", include=fields, exclude_defaults=True)
        return {name: value for name, value in dumped.items() if name in fields}

    @field_validator("model")
    @classmethod
    def _known_provider(cls, model: str, info: ValidationInfo) -> str:
        (provider, _, name), known = model.partition("/"), known_providers()
        if not name.strip():
            raise ValueError(f"write PROVIDER/NAME, with one of: {', '.join(known)}")
        if provider not in known:
            raise ValueError(f"unknown provider {provider!r}; {suggest(provider, known)}")
        if provider == "hf":
            folder = spec_folder(info) / Path(name).expanduser()
            if name.startswith((".", "~")) or folder.is_dir():
                return f"hf/{folder.resolve()}"
        return model

    @model_validator(mode="after")
    def _fits_provider(self) -> Self:
        unfit = _FOR_SERVERS if self.provider == "hf" else ["device"]
        for name in unfit if self.provider == "openai" else [*unfit, "api"]:
            if getattr(self, name) and self.provider in _BUILT_IN:
                raise ValueError(f"{name} does not apply to {self.provider}/ models")
        if taken := self.extra_body.keys() & {"input", "messages", "model", "stream"}:
            raise ValueError(f"extra_body cannot set {min(taken)}")
        served = self.provider != "hf"
        if served and self.max_tokens and (self.thinking_budget or 0) >= self.max_tokens:
            raise ValueError(
                "max_tokens counts the thinking too, so it must exceed thinking_budget"
            )
        if self.provider == "anthropic" and self.reasoning_effort == "minimal":
            raise ValueError("Anthropic's lowest reasoning_effort is low")
        return self
