"""A lasting connection to an MCP server, made again if it breaks. Used on the I/O loop only."""

import asyncio
import atexit
import json
import os
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from ..._support.runtime import io_loop
from ..errors import UnavailableError
from ..sandbox.supervisor import supervised
from .base import ToolError

_START_SECONDS, _CHECK_SECONDS, _STOP_SECONDS = 60, 10, 8


@asynccontextmanager
async def over_stdio(command: Sequence[str], cwd: Path, env: dict[str, str]) -> AsyncIterator[Any]:
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import stdio_client

    program, *arguments = supervised(command)
    server = StdioServerParameters(command=program, args=arguments, cwd=cwd, env=env)
    # In a notebook, sys.stderr is not a file that a process can write to.
    async with Client(stdio_client(server, errlog=sys.__stderr__ or sys.stderr)) as client:
        yield client


@asynccontextmanager
async def over_http(url: str, token: str | None) -> AsyncIterator[Any]:
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=None) as http,  # Each call has its own.
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


class Connection:
    def __init__(self, label: str, connect: Callable[[], AbstractAsyncContextManager[Any]]) -> None:
        self.label, self._connect = label, connect
        self._session: _Session | None = None
        self._loop, self._owner = io_loop(), os.getpid()
        atexit.register(self._close)

    async def tools(self) -> dict[str, Any]:
        """What the server offers, by name."""
        return (await self._open()).tools

    async def call(self, name: str, arguments: dict[str, Any], seconds: float) -> str:
        # A lone surrogate cannot be sent, and would break the connection for every call.
        arguments = json.loads(json.dumps(arguments, ensure_ascii=False).encode(errors="replace"))
        session = await self._open()
        try:
            async with asyncio.timeout(seconds):
                result = await session.client.call_tool(name, arguments)
        except TimeoutError as error:
            raise ToolError(f"timed out after {seconds:g} s") from error
        except Exception as error:
            await session.end_if_broken()
            raise ToolError(_cause(error)) from None
        parts = [_text(block) for block in result.content]
        if not parts and result.structured_content is not None:
            parts = [json.dumps(result.structured_content, ensure_ascii=False)]
        if result.is_error:
            raise ToolError("\n".join(parts))
        return "\n".join(parts)

    async def _open(self) -> "_Session":
        """A server that cannot be reached at all stops the run, as a dead model does."""
        if self._session is None or self._session.ended.is_set():
            self._session = _Session(self._connect)
        session = self._session
        await session.started.wait()
        if session.client is None:
            raise UnavailableError(f"{self.label} does not answer: {session.fault}")
        return session

    def _close(self) -> None:
        if self._session and os.getpid() == self._owner:
            with suppress(Exception):
                ending = asyncio.run_coroutine_threadsafe(self._session.end(), self._loop)
                ending.result(_STOP_SECONDS)


class _Session:
    """The client must be entered and left in one task, so a task holds it open."""

    def __init__(self, connect: Callable[[], AbstractAsyncContextManager[Any]]) -> None:
        self.client: Any = None
        self.tools: dict[str, Any] = {}
        self.fault = ""
        self.started, self.ended = asyncio.Event(), asyncio.Event()
        self._task = asyncio.create_task(self._hold(connect))

    async def _hold(self, connect: Callable[[], AbstractAsyncContextManager[Any]]) -> None:
        try:
            async with asyncio.timeout(_START_SECONDS) as deadline, connect() as client:
                cursor = None
                while True:
                    page = await client.list_tools(cursor=cursor)
                    self.tools |= {tool.name: tool for tool in page.tools}
                    if not (cursor := page.next_cursor):
                        break
                deadline.reschedule(None)
                self.client = client
                self.started.set()
                await self.ended.wait()
        except Exception as error:
            self.fault = _cause(error)
        finally:
            self.ended.set()
            self.started.set()

    async def end_if_broken(self) -> None:
        try:
            async with asyncio.timeout(_CHECK_SECONDS):
                await self.client.session.list_tools()
        except Exception:
            self.ended.set()

    async def end(self) -> None:
        self.ended.set()
        await self._task


def _text(block: Any) -> str:
    text = getattr(getattr(block, "resource", block), "text", None)
    return f"({block.type} left out)" if text is None else text


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
