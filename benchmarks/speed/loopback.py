"""A Chat Completions server that gives one verdict after a delay. It prints its port."""

import asyncio
import json
import socket
import sys

from aiohttp import web

_VERDICT = json.dumps({"reason": "Both name the same number.", "verdict": "correct"})
_MESSAGE = {"role": "assistant", "content": _VERDICT}
_BODY = json.dumps(
    {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "loopback",
        "choices": [{"index": 0, "message": _MESSAGE, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 400, "completion_tokens": 20, "total_tokens": 420},
    }
)


async def _complete(request: web.Request) -> web.Response:
    await request.read()
    await asyncio.sleep(float(request.match_info["latency"]))
    return web.json_response(text=_BODY)


async def _serve() -> None:
    app = web.Application()
    app.router.add_post("/{latency}/chat/completions", _complete)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener, backlog=2048).start()
    print(listener.getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)  # It ends with its parent.


if __name__ == "__main__":
    asyncio.run(_serve())
