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
    type: Literal["python"] = "python"
    timeout: float = Field(default=5, gt=0, le=3600)
    """Seconds for one program."""
    memory_mb: int = Field(default=256, ge=16, le=65536)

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
