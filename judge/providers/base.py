"""What every provider takes and gives. A provider makes one try; `Caller` does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from .settings import ModelSettings

Stop = Literal["done", "truncated", "refused", "overflow"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """One question for a model.

    Every field that is set is part of the cache key. A new one (tools, logprobs) defaults to
    None, so that the verdicts already stored stay valid.
    """

    messages: Sequence[Mapping[str, Any]]
    """In the shape of Chat Completions."""
    schema: Mapping[str, Any] | None = None
    """The JSON Schema of the reply: a flat object with every field required."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """What a model said, without its thinking. This is what the cache stores."""

    text: str = ""
    stop: Stop = "done"
    input_tokens: int | None = None
    output_tokens: int | None = None


class OutageError(Exception):
    """The provider broke in a way that may pass."""

    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class RejectedError(Exception):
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
