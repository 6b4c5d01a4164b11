"""Python for a judge, in the Monty sandbox: another interpreter, in another process."""

import asyncio
from typing import Literal

from pydantic import Field

from ..._support.runtime import shared
from ..sandbox.monty import MontyPool
from .base import Tool, ToolError, ToolSpec
from .typed import typed_tool

_DESCRIPTION = (
    "Run a Python program. Returns what it prints and the value of its last line. "
    "Each call starts afresh, with no files, network or packages."
)


class Python(ToolSpec):
    """Runs a program in Monty, a sandboxed interpreter for a subset of Python.

    It needs the `tools` extra. The program has no files, network or packages, and lacks much of the
    standard library, such as `fractions`. Each call starts afresh and may print 1 MiB. The clock is
    frozen and `random` is seeded, so results repeat.
    """

    type: Literal["python"] = "python"
    """The type of the tool."""
    timeout: float = Field(default=5, gt=0, le=3600)
    """The seconds that one program may take."""
    memory_mb: int = Field(default=256, ge=16, le=65536)
    """The megabytes of memory that one program may use."""

    @property
    def names(self) -> tuple[str, ...]:
        return ("python",)

    async def open(self) -> list[Tool]:
        pool = await asyncio.to_thread(shared, "sandboxes", MontyPool)

        async def python(code: str) -> str:
            text, failed = await pool.run(code, self.timeout, self.memory_mb)
            if failed:
                raise ToolError(text)
            return text

        return [typed_tool("python", _DESCRIPTION, python)]
