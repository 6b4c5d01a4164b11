"""The user's own typed function as a tool."""

import asyncio
import inspect
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_serializer, field_validator, model_validator

from ..imports import anchor, import_object, path_for_spec
from ..settings import spec_folder
from .base import NAME_PATTERN, Tool, ToolError, ToolSpec
from .typed import arguments_of, typed_tool


class Function(ToolSpec):
    type: Literal["function"] = "function"
    call: str | Callable[..., Any]
    """The function, or where to find it: `module:name` or `file.py:name`."""
    name: str | None = Field(default=None, pattern=NAME_PATTERN)
    """By default the function's."""
    description: str | None = None
    """By default its docstring."""
    timeout: float = Field(default=30, gt=0, allow_inf_nan=False)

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
                    result = work() if is_async else await _in_thread(work)
                    return await result if inspect.isawaitable(result) else result
            except SystemExit as error:  # As from argparse, given the judge's bad arguments.
                raise ToolError(f"it exited with {error.code}") from None
            except TimeoutError:
                if deadline.expired():  # pyright: ignore[reportPossiblyUnboundVariable]
                    raise ToolError(f"timed out after {self.timeout:g} s") from None
                raise

        description = self.description or inspect.getdoc(self._described) or self.names[0]
        return [typed_tool(self.names[0], description, run, function)]


async def _in_thread(work: Callable[[], Any]) -> Any:
    """A daemon thread for each call: one that hangs holds up neither others nor our exit."""
    done: Future[Any] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work())
        except StopIteration:  # A future cannot carry this one.
            done.set_exception(ToolError("StopIteration"))
        except BaseException as error:
            done.set_exception(error)

    threading.Thread(target=run, name="fairturn-tool", daemon=True).start()
    return await asyncio.wrap_future(done)
