"""The spec fields that choose a model and say how to call it."""

import re
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, ValidationInfo, field_validator, model_validator

from ...parsers.errors import suggest
from ..settings import Settings, spec_folder
from .limits import CallLimits

PROVIDERS = {
    "hf": "fairturn.judge.providers.hf:HuggingFace",
    "openai": "fairturn.judge.providers.openai_chat:OpenAIChat",
}


class Price(Settings):
    """US dollars per million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)


class ModelSettings(CallLimits):
    """A model, and how to call it."""

    model: str
    """`openai/NAME` for any compatible server, or `hf/NAME-OR-FOLDER` in this process."""
    base_url: str | None = None
    api_key_env: str | None = None
    """The name of the environment variable that holds the key."""
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    """Added to each request as it is."""
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    max_tokens: int | None = Field(default=None, gt=0)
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
        """The fields that can change a reply. A new field is one of them unless listed here."""
        harmless = {"api_key_env", "price", *CallLimits.model_fields}
        fields = ModelSettings.model_fields.keys() - harmless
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

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("expected an address such as http://127.0.0.1:8080/v1")
        if "@" in parts.netloc or parts.query:
            raise ValueError("must hold no password or query; name a key with api_key_env")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _a_name_not_a_key(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("expected an environment variable's name, in capitals, not the key")
        return name

    @model_validator(mode="after")
    def _fits_provider(self) -> Self:
        for_servers = ("base_url", "api_key_env", "extra_body", "temperature")
        for name in for_servers if self.provider == "hf" else ("device",):
            if getattr(self, name):
                raise ValueError(f"{name} does not apply to {self.provider}/ models")
        if taken := self.extra_body.keys() & {"messages", "model", "stream"}:
            raise ValueError(f"extra_body cannot set {min(taken)}")
        return self
