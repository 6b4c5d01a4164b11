"""What every provider takes and gives. A provider makes one try, and `calls/` does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, NamedTuple

from ..._support.errors import FairturnError
from ..imports import import_object
from .settings import ModelSettings, Price

Stop = Literal["done", "tools", "truncated", "refused", "overflow"]

_WRITE_PREMIUM = 1.25


class Reading(NamedTuple):
    """A verdict, as it was read from a reply's text."""

    fields: dict[str, str]
    source: str
    """The verdict as it was written."""
    stands_alone: bool
    """Whether the reply says nothing besides it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """One question for a model.

    Every field that is set, but for `read`, `weigh` and `harmless`, is part of the cache key. A
    new one defaults to None, so that the verdicts already stored stay valid.

    >>> Request(messages=[{"role": "user", "content": "Is 7 prime?"}]).as_json()
    {'messages': [{'role': 'user', 'content': 'Is 7 prime?'}]}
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
    raw: bool | None = None
    """Whether the messages' text is the whole prompt, with no chat template around it."""
    weighed_by: str | None = None
    """What decides the result of `weigh`, which the cache stores."""
    weigh: Callable[[Sequence[Any]], dict[str, dict[str, float]]] | None = field(
        default=None, repr=False, compare=False
    )
    """Gives `probabilities` from a reply's tokens and their logprobs, where there is no schema."""
    harmless: Sequence[Mapping[str, Any]] | None = field(default=None, repr=False, compare=False)
    """Messages with nothing to grade, where the system message does not ask for the verdict."""
    read: Callable[[str], Reading | None] | None = field(default=None, repr=False, compare=False)
    """Finds the verdict in a reply's text. A reply without one is retried, and is not cached."""

    def as_json(self) -> dict[str, Any]:
        return {name: value for name in _KEYED if (value := getattr(self, name)) is not None}

    @property
    def raw_text(self) -> str:
        """The messages as one text, for a prompt that is sent with no chat template."""
        return "\n\n".join(message["content"] for message in self.messages)

    @property
    def has_tool_result(self) -> bool:
        """Whether any of the messages is a tool's result."""
        return any(message["role"] == "tool" for message in self.messages)


_KEYED = [one.name for one in fields(Request) if one.compare]


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """A judge's call of a tool."""

    id: str
    """The call's id, which its result repeats."""
    name: str
    """The name of the tool."""
    arguments: str
    """As the model wrote them: JSON, perhaps invalid."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """What a model said. This is what the cache stores, so a new field needs a default.

    >>> Reply(text='{"verdict": "correct"}', input_tokens=120, output_tokens=8).stop
    'done'
    """

    text: str = ""
    """The visible reply, without the thinking."""
    stop: Stop = "done"
    """Why the reply ended. `truncated` is for a reply that reached its limit of tokens, and
    `overflow` is for a prompt that does not fit the model."""
    input_tokens: int | None = None
    """The tokens that the model read, if they were counted."""
    output_tokens: int | None = None
    """The tokens that the model wrote, if they were counted."""
    cached_tokens: int = 0
    """How many of `input_tokens` were read from the provider's prompt cache."""
    cache_write_tokens: int = 0
    """How many of `input_tokens` were written to it."""
    thinking: str = ""
    """The model's thinking, if the provider shows it."""
    calls: tuple[Call, ...] = ()
    """The tools that the model called."""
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
    """The provider broke in a way that may pass, so the request is tried again.

    >>> OutageError("slow down", retry_after=2, status=429).status
    429
    """

    def __init__(self, cause: str, retry_after: float = 0.0, status: int | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after
        self.status = status
        """The HTTP status, if there is one. With 429 or 529, fewer requests are sent at once."""


class RejectedError(FairturnError):
    """The provider will not take this request, and does not say whether it takes others."""


class Provider(ABC):
    """A kind of model. To add one, name a subclass in a `fairturn.providers` entry point.

    A provider makes one try on one model, and fairturn adds the cache, the limits and the retries.
    It is made once in each process, on a thread that may block.

    A provider is sent text alone, unless it sets `takes_images`. A user message's `content` may
    then be a list of `{"type": "text", "text": ...}` parts and of parts whose `type` is `image`. An
    image part has an attribute `image`, with `url` (a data URL), `base64`, `encoded.data` and
    `encoded.media_type`.

    >>> class Agreeable(Provider):
    ...     async def complete(self, request):
    ...         return Reply(text='{"reason": "Why not?", "verdict": "correct"}')
    """

    in_process: ClassVar[bool] = False
    """If so, there is no bill and no time-out."""
    takes_raw: ClassVar[bool] = False
    """Whether it can send a prompt with no chat template."""
    takes_images: bool = False
    """If so, a user message's content may be a list of text parts and `ImagePart`s."""
    takes_image_urls: ClassVar[bool] = False
    """Whether it also takes an image that has only an address."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings

    @property
    def identity(self) -> str:
        """What decides a reply besides the settings and the request: an address, or weights."""
        return ""

    def is_current(self) -> bool:
        """Asked for each batch. If a key or a file has changed, the provider is made afresh."""
        return True

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Try once. This runs on an event loop that all calls share, so it must not block.

        The messages already say what form the verdict takes, and `request.schema` is for a server
        that can enforce it. Give the reply `input_tokens` and `output_tokens` if you want costs,
        and a `stop` of `truncated`, `refused` or `overflow` if that is why it holds no verdict.

        Raises:
            OutageError: The fault may pass, so the request should be tried again.
            RejectedError: The server will not take this request, but may take others.
            JudgeError: The set-up is wrong, as with a bad key, and the run must stop.
        """

    def check_key(self) -> None:  # noqa: B027
        """Raise `JudgeError` if a key is needed and missing. Makes no call."""

    def cost(self, reply: Reply) -> float | None:
        """In US dollars, or None if the price is unknown."""
        if self.settings.price:
            return reply.cost_at(self.settings.price)
        return 0.0 if self.in_process else None


def open_provider(settings: ModelSettings) -> Provider:
    return import_object(settings.provider_path)(settings)
