"""What every provider takes and gives. A provider makes one try; `Caller` does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from ..._support.errors import FairturnError
from .settings import ModelSettings, Price

Stop = Literal["done", "tools", "truncated", "refused", "overflow"]

_WRITE_PREMIUM = 1.25


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """One question for a model.

    Every field that is set is part of the cache key. A new one (tools, logprobs) defaults to
    None, so that the verdicts already stored stay valid.
    """

    messages: Sequence[Mapping[str, Any]]
    """In the shape of Chat Completions.

    In a tool loop an assistant message also has `raw`, from its `Reply`, which a provider sends
    back in place of the rest. A tool message also has `is_error`.
    """
    schema: Mapping[str, Any] | None = None
    """The JSON Schema of the reply: a flat object of strings and enums of strings, all required."""
    tools: Sequence[Mapping[str, Any]] | None = None
    """Each as `{"name", "description", "parameters"}`."""
    must_call: bool | None = None
    """Opens a tool loop: the reply has to be a call."""
    must_answer: bool | None = None
    """Ends a tool loop: the tools stay in the request, but may not be called."""
    probabilities: bool | None = None
    """Whether to ask how likely each label of each enum was."""
    sample: int | None = None
    """Tells repeats of one request apart, so that the cache does not merge them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """A judge's call of a tool."""

    id: str
    name: str
    arguments: str
    """As the model wrote them: JSON, perhaps invalid."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """What a model said. This is what the cache stores, so a new field needs a default."""

    text: str = ""
    stop: Stop = "done"
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    """How many of `input_tokens` were read from the provider's prompt cache."""
    cache_write_tokens: int = 0
    """How many of `input_tokens` were written to it."""
    thinking: str = ""
    calls: tuple[Call, ...] = ()
    raw: Any = None
    """If it calls tools, the turn as JSON in the provider's own form."""
    probabilities: dict[str, dict[str, float]] | None = None
    """By field and then by label, summing to 1. None unless asked for.

    A field is missing if the reply holds none of its labels.
    """

    def cost_at(self, price: Price) -> float | None:
        """In US dollars, or None if the tokens were not counted."""
        if self.input_tokens is None or self.output_tokens is None:
            return None
        read = price.input if price.cache_read is None else price.cache_read
        write = price.input * _WRITE_PREMIUM if price.cache_write is None else price.cache_write
        fresh = max(0, self.input_tokens - self.cached_tokens - self.cache_write_tokens)
        cache = self.cached_tokens * read + self.cache_write_tokens * write
        return (fresh * price.input + cache + self.output_tokens * price.output) / 1e6


class OutageError(FairturnError):
    """The provider broke in a way that may pass."""

    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class RejectedError(FairturnError):
    """The provider will not take this request, and does not say whether it takes others."""


class Provider(ABC):
    """A cheap handle on a model, made for each batch and off the event loop.

    Clients and weights belong in `runtime.shared`.
    """

    in_process: ClassVar[bool] = False
    """If so, there is no bill and no time-out."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings

    @property
    @abstractmethod
    def identity(self) -> str:
        """What decides a reply besides the settings and the request: an address, or weights."""

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Try once, on the I/O loop.

        Raises `OutageError`, `RejectedError`, or `JudgeError` for a fault of set-up.
        """

    def check_key(self) -> None:  # noqa: B027
        """Raise `JudgeError` if a key is needed and missing. Makes no call."""

    def cost(self, reply: Reply) -> float | None:
        """In US dollars, or None if the price is unknown."""
        if self.settings.price:
            return reply.cost_at(self.settings.price)
        return 0.0 if self.in_process else None
