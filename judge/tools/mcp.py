"""Named tools of an MCP server."""

import asyncio
import os
import re
import shutil
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from ..._support.errors import suggest
from ..._support.extras import needs_extra
from ..._support.releases import release
from ..._support.runtime import on_io_loop, shared
from ..errors import JudgeError
from ..settings import spec_folder
from .base import NAME_PATTERN, Tool, ToolSpec
from .mcp_connection import Connection, over_http, over_stdio

_VariableName = Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")]


class Mcp(ToolSpec):
    """Calls the named tools of an MCP server. It needs the `mcp` extra.

    The server has 60 seconds to start or to accept the connection. Images and audio in its results
    are left out.
    """

    type: Literal["mcp"] = "mcp"
    """The type of the tool."""
    tools: tuple[Annotated[str, Field(min_length=1)], ...] = Field(min_length=1)
    """The names of the server's tools that the model may see and call. A character that providers
    refuse in a name is shown as `_`.
    """
    command: tuple[str, ...] | None = Field(default=None, min_length=1)
    """The command that starts the server, as a list of arguments. Give either this or `url`."""
    cwd: Path = Field(default=Path(), validate_default=True)
    """The folder that `command` starts in, relative to the spec."""
    env: tuple[_VariableName, ...] = ()
    """The names of environment variables to pass to `command`, besides `HOME`, `PATH` and the like.
    """
    url: str | None = None
    """The address of a server that is already running, which is called over streamable HTTP."""
    api_key_env: _VariableName | None = None
    """The name of the environment variable that holds the bearer token for `url`."""
    timeout: float = Field(default=30, gt=0, allow_inf_nan=False)
    """The seconds that one call may take."""

    can_be_down: ClassVar[bool] = True

    @field_validator("cwd")
    @classmethod
    def _beside_the_spec(cls, cwd: Path, info: ValidationInfo) -> Path:
        return (spec_folder(info) / cwd.expanduser()).resolve()

    @model_validator(mode="after")
    def _one_server(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("give either a command or a url")
        if (self.command and self.api_key_env) or (self.url and self.env):
            raise ValueError("env goes with a command, and api_key_env with a url")
        if self.url is not None:
            parts = urlsplit(self.url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("url: expected an address such as http://127.0.0.1:8000/mcp")
            if "@" in parts.netloc or parts.query:
                raise ValueError("url: must hold no password or query; use api_key_env")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """MCP allows names, such as `docs.find`, that providers do not."""
        return tuple(
            name if re.fullmatch(NAME_PATTERN, name) else re.sub(r"(?a)[^\w-]", "_", name)[:64]
            for name in self.tools
        )

    async def open(self) -> list[Tool]:
        key = ("mcp", self.command, self.cwd, self.env, self.url, self.api_key_env)
        connection = await asyncio.to_thread(shared, key, self._connection)
        offered = await on_io_loop(connection.tools())
        for name in self.tools:
            if name not in offered:
                raise JudgeError(
                    f"{connection.label} has no tool {name!r}; {suggest(name, offered)}"
                )

        async def run(name: str, arguments: dict[str, Any]) -> str:
            return await on_io_loop(connection.call(name, arguments, self.timeout))

        chosen = zip(self.names, (offered[name] for name in self.tools), strict=True)
        return [
            Tool(name, tool.description or name, tool.input_schema, partial(run, tool.name))
            for name, tool in chosen
        ]

    def _connection(self) -> Connection:
        with needs_extra("mcp", "an MCP tool"):
            import_module("mcp")
        if release("mcp") < (2,):
            raise JudgeError("an MCP tool needs mcp 2 or newer: pip install 'fairturn[mcp]'")
        label = f"the MCP server {self.url or ' '.join(self.command or ())}"
        wanted = [self.api_key_env] if self.api_key_env else self.env
        if missing := [name for name in wanted if name not in os.environ]:
            raise JudgeError(f"{label} needs the environment variable {missing[0]}")
        if self.url:
            token = os.environ[self.api_key_env].strip() if self.api_key_env else None
            if token and not (token.isascii() and token.isprintable()):
                raise JudgeError(f"{self.api_key_env} holds characters that no token has")
            return Connection(label, partial(over_http, self.url, token))
        assert self.command
        program = self.command[0]
        if not shutil.which(self.cwd / program if os.path.dirname(program) else program):
            raise JudgeError(f"{label} cannot start: no program {program!r}")
        env = {name: os.environ[name] for name in self.env}
        return Connection(label, partial(over_stdio, self.command, self.cwd, env))
