"""Python for a judge, in the Monty sandbox: another interpreter, in another process."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from pydantic import Field

from ...parsers.extras import needs_extra
from ..runtime import shared
from .base import Tool, ToolError, ToolSpec
from .typed import typed_tool

_WORKERS = min(8, os.cpu_count() or 1)
_DESCRIPTION = (
    "Run a Python program. Returns what it prints and the value of its last line. "
    "Each call starts afresh, with no files, network or packages."
)


class Python(ToolSpec):
    type: Literal["python"] = "python"
    timeout: float = Field(default=5, gt=0, le=3600)
    memory_mb: int = Field(default=256, ge=16, le=65536)

    @property
    def names(self) -> tuple[str, ...]:
        return ("python",)

    async def open(self) -> list[Tool]:
        pool = await asyncio.to_thread(shared, "monty", _start)
        threads = shared("monty threads", lambda: ThreadPoolExecutor(_WORKERS))

        async def python(code: str) -> str:
            return await asyncio.get_running_loop().run_in_executor(threads, self._run, pool, code)

        return [typed_tool("python", _DESCRIPTION, python)]

    def _run(self, pool: Any, code: str) -> str:
        from pydantic_monty import CollectString, MontyError

        printed = CollectString(1 << 20)
        limits = {"max_feed_duration_secs": self.timeout, "max_memory": self.memory_mb << 20}
        try:
            with pool.checkout(limits=limits) as session:
                value = session.feed_run(code, print_callback=printed)
        except MontyError as error:
            raise ToolError(f"{printed.output}{error}") from None
        return printed.output + ("" if value is None else repr(value))


def _start() -> Any:
    with needs_extra("tools", "the python tool"):
        from pydantic_monty import Monty
    return Monty(max_processes=_WORKERS).__enter__()
