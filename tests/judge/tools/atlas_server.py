"""A real MCP server: over stdio, or over HTTP if it is given a port."""

import asyncio
import os
import sys
import time

from mcp.server import MCPServer

server = MCPServer("atlas", log_level="CRITICAL")


@server.tool(name="atlas.capital")
def capital(country: str) -> str:
    """The capital of a country."""
    return {"France": "Paris"}[country]


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
async def slow() -> str:
    await asyncio.sleep(60)
    return "late"


@server.tool()
async def stuck() -> str:
    time.sleep(60)  # It cannot notice that its input has closed.
    return "late"


@server.tool()
def crash() -> str:
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
