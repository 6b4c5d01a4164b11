"""The spec fields that give a judge tools."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo, field_validator

from ..._support.errors import suggest
from ..providers.settings import ModelSettings
from .base import ToolSpec
from .function import Function
from .maths import Calculate, Verify
from .mcp import Mcp
from .python import Python
from .search import Search

MOST_STEPS = 100

_TYPES: dict[str, type[ToolSpec]] = {
    "calculate": Calculate,
    "function": Function,
    "mcp": Mcp,
    "python": Python,
    "search": Search,
    "verify": Verify,
}


def _build(spec: Any, info: ValidationInfo) -> ToolSpec:
    if isinstance(spec, ToolSpec):
        return spec
    if callable(spec) or (isinstance(spec, str) and ":" in spec):
        spec = {"call": spec}
    if isinstance(spec, str):
        spec = {"type": spec}
    if not isinstance(spec, Mapping):
        raise ValueError("expected a tool's type name, a function, or a mapping with a 'type'")
    kind = spec.get("type", "function" if "call" in spec else None)
    if not isinstance(kind, str):
        raise ValueError(f"a tool needs a 'type', one of: {', '.join(_TYPES)}")
    if kind not in _TYPES:
        raise ValueError(f"unknown tool type {kind!r}; {suggest(kind, _TYPES)}")
    return _TYPES[kind].model_validate(spec, context=info.context)


class ToolSettings(ModelSettings):
    """A model, and the tools that it may use."""

    tools: tuple[Annotated[SerializeAsAny[ToolSpec], BeforeValidator(_build)], ...] = ()
    """The tools that the model may call before it gives its verdict. Each is a type name, a
    function as `module:name`, or a mapping with a `type` and that tool's fields.
    """
    must_use_tool: bool = False
    """Whether the model's first reply has to be a tool call. `hf/` enforces this. A server is sent
    `tool_choice`, which llama.cpp ignores. A model that rejects it, as some Claude models do, is
    left free to choose, with a warning.
    """
    max_steps: int = Field(default=5, ge=1, le=MOST_STEPS)
    """The most replies with tool calls, up to 100, before the model must give its verdict. One
    reply runs at most 8 calls, each with at most 100,000 characters of arguments.
    """
    max_loop_tokens: int = Field(default=100_000, ge=1)
    """The most tokens read and written over all steps of a tool loop, before the model must give
    its verdict. It is checked between steps.
    """
    max_loop_seconds: float = Field(default=300, gt=0, allow_inf_nan=False)
    """The most seconds in a tool loop, before the model must give its verdict. The limit cuts a
    tool call short, but not a model call.
    """

    @field_validator("tools", mode="before")
    @classmethod
    def _a_list(cls, tools: Any) -> Any:
        if not isinstance(tools, list | tuple):
            raise ValueError("expected a list, such as [python, calculate]")
        return tools

    @field_validator("tools")
    @classmethod
    def _distinct_names(cls, tools: tuple[ToolSpec, ...]) -> tuple[ToolSpec, ...]:
        for name, count in Counter(name for spec in tools for name in spec.names).items():
            if count > 1:
                raise ValueError(f"two tools are named {name!r}")
        return tools
