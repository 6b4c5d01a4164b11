"""What every kind of tool shares."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from ..._support.errors import FairturnError
from ..settings import Settings

NAME_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
"""The names that every provider takes."""


class ToolError(FairturnError):
    """A call went wrong in a way that the judge should hear of."""


@dataclass(frozen=True, slots=True)
class Tool:
    """One thing that a judge can call."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """The JSON Schema of its arguments."""
    run: Callable[[dict[str, Any]], Awaitable[str]]
    """Keeps its own time limit, which need not count the wait for a free worker."""


class ToolSpec(Settings):
    """One entry of `tools`. Processes and indexes belong in `runtime.shared`."""

    max_chars: int = Field(default=4000, ge=100, le=1_000_000)
    """The most characters of a result that the model sees. A longer result loses its middle."""

    can_be_down: ClassVar[bool] = False
    """Whether it may depend on a service, so that an error may be an outage."""

    @model_serializer(mode="wrap")
    def _with_type(self, fields: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """The type stays in a spec that leaves out defaults."""
        return {"type": vars(self)["type"], **fields(self)}

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """What the judge calls its tools."""

    @abstractmethod
    async def open(self) -> list[Tool]:
        """Called for each batch. Raises `JudgeError` for a fault of set-up."""
