"""The spec fields that choose a model and say how to call it."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, JsonValue, ValidationInfo, field_validator, model_validator

from ..._support.addresses import Address, KeyName
from ..._support.errors import suggest
from ..settings import Settings, spec_folder
from .limits import CallLimits

PROVIDERS = {
    "anthropic": "fairturn.judge.providers.http.anthropic_api:Anthropic",
    "hf": "fairturn.judge.providers.hf.provider:HuggingFace",
    "litellm": "fairturn.judge.providers.http.litellm_api:LiteLLM",
    "openai": "fairturn.judge.providers.http.openai_api:OpenAI",
}
HARMLESS = frozenset({"api_key_env", "price", *CallLimits.model_fields})
"""The fields that cannot change a reply, so neither a cache key nor a score file's hash."""

_FOR_SERVERS = ("base_url", "api_key_env", "extra_body", "reasoning_effort")


class Price(Settings):
    """US dollars per million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)
    cache_read: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """For input read from the prompt cache. By default as `input`."""
    cache_write: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """For input written to it. By default 1.25 times `input`."""


class ModelSettings(CallLimits):
    """A model, and how to call it."""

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

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def model_name(self) -> str:
        return self.model.partition("/")[2]

    @property
    def reply_settings(self) -> dict[str, JsonValue]:
        """The fields that can change a reply. A new field is one of them unless `HARMLESS`."""
        fields = ModelSettings.model_fields.keys() - HARMLESS
        dumped = self.model_dump(mode="json", include=fields, exclude_defaults=True)
        return {name: value for name, value in dumped.items() if name in fields}

    @field_validator("model")
    @classmethod
    def _known_provider(cls, model: str, info: ValidationInfo) -> str:
        provider, _, name = model.partition("/")
        if not name.strip():
            raise ValueError(f"write PROVIDER/NAME, with one of: {', '.join(PROVIDERS)}")
        if provider not in PROVIDERS:
            raise ValueError(f"unknown provider {provider!r}; {suggest(provider, PROVIDERS)}")
        if provider == "hf":
            folder = spec_folder(info) / Path(name).expanduser()
            if name.startswith((".", "~")) or folder.is_dir():
                return f"hf/{folder.resolve()}"
        return model

    @model_validator(mode="after")
    def _fits_provider(self) -> Self:
        unfit = _FOR_SERVERS if self.provider == "hf" else ["device"]
        for name in unfit if self.provider == "openai" else [*unfit, "api"]:
            if getattr(self, name):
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
