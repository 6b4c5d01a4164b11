"""Python for a judge, in the Monty sandbox: another interpreter, in another process."""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Literal

from pydantic import Field

from ..._support.extras import needs_extra
from ..._support.runtime import shared
from ..._support.workers import Pool
from ..errors import JudgeError
from ..sandbox.tether import tethered
from .base import Tool, ToolError, ToolSpec
from .typed import typed_tool

_WORKERS = min(8, os.cpu_count() or 1)
_SPARE_SECONDS = 30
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
        pool = await asyncio.to_thread(shared, "sandboxes", _start)
        threads = shared("sandbox threads", lambda: ThreadPoolExecutor(_WORKERS))

        async def python(code: str) -> str:
            return await asyncio.wrap_future(threads.submit(self._run, pool, code))

        return [typed_tool("python", _DESCRIPTION, python)]

    def _run(self, pool: Pool, code: str) -> str:
        request = {"code": code, "seconds": self.timeout, "memory": self.memory_mb << 20}
        line = pool.ask(json.dumps(request).encode() + b"\n", 2 * self.timeout + _SPARE_SECONDS)
        if not line:
            raise ToolError("the program crashed the sandbox")
        reply = json.loads(line)
        if reply["failed"]:
            raise ToolError(reply["text"])
        return reply["text"]


def _start() -> Pool:
    with needs_extra("tools", "the python tool"):
        import_module("pydantic_monty")
    script = Path(__file__).parents[1] / "sandbox" / "monty_worker.py"
    pool = Pool("sandbox", tethered([sys.executable, "-P", str(script)]), _WORKERS)
    try:
        Python()._run(pool, "1")
    except ToolError as error:
        raise JudgeError(f"the python tool's sandbox does not start: {error}") from None
    return pool
