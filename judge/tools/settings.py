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
    must_use_tool: bool = False
    """Whether the first reply has to be a call. Small models seldom make one unprompted."""
    max_steps: int = Field(default=5, ge=1, le=MOST_STEPS)
    """How many times the judge may turn to its tools before it must answer."""
    max_loop_tokens: int = Field(default=100_000, ge=1)
    """Tokens read and written, over all steps, after which it must answer."""
    max_loop_seconds: float = Field(default=300, gt=0, allow_inf_nan=False)
    """Seconds after which it must answer."""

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
