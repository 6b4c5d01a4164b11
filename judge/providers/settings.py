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
    """The most requests in flight, up to 1,000. Each HTTP 429 or 529 lowers the limit by one, and
    successes raise it again. Use 1 for a server with one slot, or requests time out in its queue.
    """
    requests_per_minute: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """The most requests in a minute. They are spread evenly, with bursts of one second's worth."""
    tokens_per_minute: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """The most tokens in a minute, input and output together. A request's tokens are estimated
    before it is sent, and corrected from the reply.
    """
    timeout: float = Field(default=120, gt=0, allow_inf_nan=False)
    """The seconds that one try may take. It does not apply to `hf/` models."""
    retries: int = Field(default=4, ge=0)
    """The number of further tries after a failure. The wait between tries grows from 0.5 to 30
    seconds. A `Retry-After` header pauses every request to the model for up to 120 seconds, and a
    longer one fails the request. While other requests succeed, up to ten 429s use no retry.
    """
    deadline: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """The seconds that a batch of requests, or one step of a tool loop, may take with all its
    waiting and retries. In `fairturn score`, it applies to each request from its first try.
    """
    max_cost: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """The US dollars that the model and its fallbacks may spend, in this process or in all that
    share Redis. Calls then raise `JudgeError`, as does the first call if a price is unknown. The
    cap may be passed by about one call. Without `max_tokens`, each call in flight is assumed to
    write at most 4,096 tokens.
    """
    fallbacks: list[Annotated[SerializeAsAny["CallLimits"], BeforeValidator(_fallback)]] = Field(
        default_factory=list
    )
    """Models to ask, in order, about a rollout that would otherwise be `failed`. Each is a name or
    a mapping of model settings, and inherits `cache`, `concurrency`, `deadline`, `retries` and
    `timeout` where it leaves them at their defaults. A fallback's missing key raises when the judge
    is first used, except in a dry run (for `litellm/`, only a key named in `api_key_env`).
    """
    cache: bool | Path = True
    """Where verdicts are cached: `true` for the usual folder, a folder of your own, or `false` for
    no cache.
    """

    @field_validator("cache")
    @classmethod
    def _beside_the_spec(cls, cache: bool | Path, info: ValidationInfo) -> bool | Path:
        return cache if isinstance(cache, bool) else spec_folder(info) / cache.expanduser()


HARMLESS = frozenset({"api_key_env", "price", *CallLimits.model_fields})
"""The fields that cannot change a reply, so neither a cache key nor a score file's hash."""


class Price(Settings):
    """A model's prices, in US dollars per million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    """The price of input tokens."""
    output: float = Field(ge=0, allow_inf_nan=False)
    """The price of output tokens."""
    cache_read: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """The price of input that is read from the provider's prompt cache. If unset, it equals
    `input`.
    """
    cache_write: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """The price of input that is written to the prompt cache. If unset, it is 1.25 times `input`.
    """


class ModelSettings(CallLimits):
    """A model, and how to call it. Every LLM judge has these fields.

    >>> ModelSettings(model="openai/my-judge", temperature=0).model_name
    'my-judge'
    """

    model: str
    """The model, as `openai/NAME`, `anthropic/NAME`, `litellm/ROUTE/NAME` or `hf/NAME-OR-FOLDER`.
    """
    base_url: Address | None = None
    """The server's address. It usually ends in `/v1` for `openai/`, but not for `anthropic/`. If
    unset, it is `OPENAI_BASE_URL` or `ANTHROPIC_BASE_URL`, or else the vendor's own address.
    """
    api_key_env: KeyName | None = None
    """The name of the environment variable that holds the API key."""
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    """Keys to add to the body of each request. They replace fairturn's own, and `null` removes a
    key. `model`, `messages`, `input` and `stream` cannot be set. On litellm's `anthropic` route,
    this field needs litellm 1.112 or newer.
    """
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """The sampling temperature. If unset, it is not sent, and an `hf/` model decodes greedily. An
    `hf/` model's draws are seeded by the prompt and the sample's number, so a run repeats on the
    same hardware.
    """
    max_tokens: int | None = Field(default=None, gt=0)
    """The most tokens in a reply, thinking included. If unset, it is 16,000 for `anthropic/`, and
    on a self-hosted server 8,192, or 16,384 with a `reasoning_effort`; the thinking budget is added
    to each. For `hf/` it bounds each string instead. If unset there, a reason is cut at 80 tokens,
    and a tool's argument of over 512 makes the reply count as cut off.
    """
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = (
        None
    )
    """How hard a reasoning model thinks. Each model accepts only some of the levels."""
    thinking_budget: int | None = Field(default=None, ge=0)
    """The most tokens of thinking. On a server it must be less than `max_tokens`. An `hf/` model
    thinks only if this is set, and raises if its chat template does not use `<think>`.
    """
    api: Literal["chat", "responses"] | None = None
    """Which API an `openai/` model is called on. If unset, it is Chat Completions, except for a
    judge with tools. That judge uses Responses (with `store: false`) on OpenAI and Azure unless
    `reasoning_effort` is `none`. On other servers it does so if an effort is set without a
    `thinking_budget`, which SGLang ignores on Responses.
    """
    structured_output: bool = True
    """Whether to ask the server to enforce the verdict's JSON schema. If false, the prompt states
    the schema instead. The reply is checked either way.
    """
    device: str | None = None
    """The device that an `hf/` model runs on. If unset, it is a GPU if there is one (chosen by
    `LOCAL_RANK`), or else the CPU in float32.
    """
    price: Price | None = None
    """The model's prices, as `{input: 0.2, output: 0.6}` in US dollars per million tokens. If
    unset, a model at its vendor's own address is looked up in litellm's table, if litellm is
    installed.
    """
    images: Literal["show", "ignore"] = "show"
    """Whether the model is sent the rollout's images. With `ignore`, no image is read, checked,
    sent or warned of.
    """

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
