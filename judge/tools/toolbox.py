"""A judge's open tools: any call in, a bounded result out."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from ..._support.errors import suggest
from ..._support.runtime import gather, shared
from ..errors import JudgeError
from ..fence import sendable
from ..providers.base import Call
from .base import Tool, ToolError, ToolSpec
from .outages import run_checked

MAX_CALLS = 8
"""In one step."""
MAX_ARGUMENT_CHARS = 100_000
NOT_RUN = "Error: not run"
_OWN_ERROR_CHARS = 1000


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    is_error: bool = False


class Toolbox:
    def __init__(self, tools: Sequence[tuple[Tool, ToolSpec]]) -> None:
        self._tools = {tool.name: (tool, spec.max_chars) for tool, spec in tools}
        self._worked = {
            tool.name: shared(("working arguments", repr(spec)), dict)
            for tool, spec in tools
            if spec.can_be_down
        }
        self.schemas = [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool, _ in tools
        ]

    @classmethod
    async def open(cls, specs: Sequence[ToolSpec]) -> Self:
        opened = await gather(spec.open() for spec in specs)
        return cls([(t, spec) for spec, tools in zip(specs, opened, strict=True) for t in tools])

    async def run(self, calls: Sequence[Call], seconds: float) -> list[Result]:
        """A result for each call, within `seconds`. Raises only if a tool cannot work at all."""
        results = await gather(self._run(call, seconds) for call in calls[:MAX_CALLS])
        too_many = Result(f"{NOT_RUN}; make at most {MAX_CALLS} calls at once", True)
        return results + [too_many] * (len(calls) - len(results))

    async def _run(self, call: Call, seconds: float) -> Result:
        tool, room = self._tools.get(call.name, (None, _OWN_ERROR_CHARS))
        deadline = asyncio.timeout(seconds)
        try:
            if tool is None:
                raise ToolError(f"no tool {call.name!r:.80}; {suggest(call.name, self._tools)}")
            arguments = read_arguments(call)
            if seconds <= 0:
                raise ToolError("the time for tools is up")
            async with deadline:
                if (worked := self._worked.get(tool.name)) is None:
                    text = await tool.run(arguments)
                else:
                    text = await run_checked(tool, arguments, worked)
        except JudgeError:
            raise
        except ToolError as error:
            fault = str(error)
        except Exception as error:
            late = deadline.expired()
            fault = "the time for tools is up" if late else f"{type(error).__name__}: {error}"
        else:
            return Result(_bounded(text, room) or "(no output)")
        return Result(_bounded(f"Error: {fault}", room), True)


def read_arguments(call: Call) -> dict[str, Any]:
    if len(call.arguments) > MAX_ARGUMENT_CHARS:
        raise ToolError(f"bad arguments: longer than {MAX_ARGUMENT_CHARS:,} characters")
    try:
        arguments = json.loads(call.arguments.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise ToolError(f"bad arguments: not valid JSON ({error})") from None
    if not isinstance(arguments, dict):
        raise ToolError("bad arguments: expected a JSON object")
    return arguments


def _bounded(text: str, room: int) -> str:
    """The end is kept too, since that is where a program's answer or error stands."""
    if len(text) > room:
        gap = f"\n[... cut from {len(text):,} characters ...]\n"
        half = (room - len(gap)) // 2
        text = text[:half] + gap + text[-half:]
    return sendable(text)
