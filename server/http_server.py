"""The HTTP server under the app."""

import asyncio
import sys
from typing import TYPE_CHECKING, Any

import uvicorn

from .options import ServerOptions

if TYPE_CHECKING:
    from uvicorn.protocols.http.h11_impl import H11Protocol as AutoHTTPProtocol
else:
    from uvicorn.protocols.http.auto import AutoHTTPProtocol

_FIRST_REQUEST_SECONDS = 30

# Python's switch interval. After each system call, the HTTP thread waits that long for a busy judge
# to release the GIL, so many requests need a short one. But threads that swap often lose a seventh
# of their speed, so a few large batches need a long one.
_SHORT_SWITCH_SECONDS, _LONG_SWITCH_SECONDS = 0.0005, 0.02
_FEW_REQUESTS = 4


def http_server(app: Any, options: ServerOptions, backlog: int) -> uvicorn.Server:
    settings: dict[str, Any] = {  # uvicorn annotates these as int, but floats work.
        "timeout_keep_alive": options.idle_seconds,
        "timeout_graceful_shutdown": options.grace_seconds,
    }
    config = uvicorn.Config(
        app,
        http=_Protocol,
        log_level="warning",
        access_log=False,  # It would show a key that a user has put in a query.
        server_header=False,
        proxy_headers=False,
        ws="none",
        backlog=backlog,
        **settings,
    )
    return uvicorn.Server(config)


class _Protocol(AutoHTTPProtocol):
    """Closes idle connections, and fits the switch interval to the load.

    uvicorn's own idle timer starts only after a reply, and any byte stops it for good.
    """

    _timer: asyncio.TimerHandle

    def connection_made(self, transport: Any) -> None:
        sys.setswitchinterval(_SHORT_SWITCH_SECONDS)  # A burst of connections may follow.
        super().connection_made(transport)
        seconds = min(self.timeout_keep_alive, _FIRST_REQUEST_SECONDS)
        self._timer = self.loop.call_later(seconds, self._close_if_idle)

    def data_received(self, data: bytes) -> None:
        is_busy = len(self.tasks) > _FEW_REQUESTS
        sys.setswitchinterval(_SHORT_SWITCH_SECONDS if is_busy else _LONG_SWITCH_SECONDS)
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(self.timeout_keep_alive, self._close_if_idle)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete or self.flow.write_paused:
            self.transport.abort()  # `close` would wait for a client that reads nothing.
