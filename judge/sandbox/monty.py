"""A pool of processes that run Python in the Monty sandbox, which is another interpreter."""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from ..._support.extras import needs_extra
from ..._support.workers import Pool
from ..errors import JudgeError
from .supervisor import supervised

_WORKERS = min(8, os.cpu_count() or 1)
_SPARE_SECONDS = 30


class MontyPool:
    """Making one blocks until a first program has run."""

    def __init__(self) -> None:
        with needs_extra("tools", "the python tool"):
            import_module("pydantic_monty")
        script = Path(__file__).with_name("monty_worker.py")
        self._pool = Pool("sandbox", supervised([sys.executable, "-P", str(script)]), _WORKERS)
        self._threads = ThreadPoolExecutor(_WORKERS)
        text, failed = self._run("1", seconds=5, memory_mb=256)
        if failed:
            raise JudgeError(f"the python tool's sandbox does not start: {text}")

    async def run(self, code: str, seconds: float, memory_mb: int) -> tuple[str, bool]:
        """The program's output or error, and whether it failed."""
        return await asyncio.wrap_future(self._threads.submit(self._run, code, seconds, memory_mb))

    def _run(self, code: str, seconds: float, memory_mb: int) -> tuple[str, bool]:
        request = json.dumps({"code": code, "seconds": seconds, "memory": memory_mb << 20})
        if not (line := self._pool.ask(request.encode() + b"\n", 2 * seconds + _SPARE_SECONDS)):
            return "the program crashed the sandbox", True
        reply = json.loads(line)
        return reply["text"], reply["failed"]
