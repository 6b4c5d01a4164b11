"""The user's own typed function as a tool."""

import asyncio
import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_serializer, field_validator, model_validator

from ..._support.threads import in_daemon_thread
from ..imports import anchor, import_object, path_for_spec
from ..settings import spec_folder
from .base import NAME_PATTERN, Tool, ToolError, ToolSpec
from .typed import arguments_of, typed_tool


class Function(ToolSpec):
    """Calls a Python function of your own, which is not sandboxed.

    The function's annotations give the schema and check the arguments. A result that is not text is
    sent as JSON. Calls overlap: an async function runs on the caller's event loop, and any other
    function runs in a thread.
    """

    type: Literal["function"] = "function"
    """The type of the tool."""
    call: str | Callable[..., Any]
    """The function, as `module:name` or `file.py:name`. From Python, it may be the function itself.
    """
    name: str | None = Field(default=None, pattern=NAME_PATTERN)
    """The name that the model calls the tool by. If unset, it is the function's name."""
    description: str | None = None
    """What the model is told about the tool. If unset, it is the function's docstring."""
    timeout: float = Field(default=30, gt=0, allow_inf_nan=False)
    """The seconds that one call may take. A thread is then abandoned, but not stopped."""

    can_be_down: ClassVar[bool] = True

    @field_validator("call")
    @classmethod
    def _anchored(cls, call: Any, info: ValidationInfo) -> Any:
        return anchor(call, spec_folder(info)) if isinstance(call, str) else call

    @model_validator(mode="after")
    def _describable(self) -> Self:
        arguments_of(self._function)
        if not re.fullmatch(NAME_PATTERN, self.names[0]):
            raise ValueError("give it a name, of ASCII letters, digits, _ and -")
        return self

    @field_serializer("call")
    def _as_path(self, call: str | Callable[..., Any]) -> str:
        return path_for_spec(call)

    @property
    def _function(self) -> Callable[..., Any]:
        return import_object(self.call) if isinstance(self.call, str) else self.call

    @property
    def _described(self) -> Callable[..., Any]:
        return self._function.func if isinstance(self._function, partial) else self._function

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name or getattr(self._described, "__name__", ""),)

    async def open(self) -> list[Tool]:
        function = self._function

        async def run(**arguments: Any) -> Any:
            try:
                async with asyncio.timeout(self.timeout) as deadline:
                    work = partial(function, **arguments)
                    is_async = inspect.iscoroutinefunction(function)
                    result = work() if is_async else await in_daemon_thread(work)
                    return await result if inspect.isawaitable(result) else result
            except SystemExit as error:  # As from argparse, given the judge's bad arguments.
                raise ToolError(f"it exited with {error.code}") from None
            except TimeoutError as error:
                if deadline.expired():  # pyright: ignore[reportPossiblyUnboundVariable]
                    raise ToolError(f"timed out after {self.timeout:g} s") from error
                raise

        description = self.description or inspect.getdoc(self._described) or self.names[0]
        return [typed_tool(self.names[0], description, run, function)]
