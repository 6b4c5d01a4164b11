"""Starts the endpoint."""

import asyncio
import logging
import os
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import closing, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from .._support.extras import needs_extra
from ..judge import Judge, SpecError
from ..judge.redis import check_redis
from .access import KEYS_VARIABLE, is_loopback, read_keys
from .catalogue import Judges, load_judges
from .options import ServerOptions
from .ray import serve_on_ray
from .signals import stop_on_signals

if TYPE_CHECKING:
    from fastapi import FastAPI

    from .service import Service

_BACKLOG = 4096
_POLL_SECONDS = 0.1

_log = logging.getLogger("fairturn")


def create_app(judges: Judges = "answer", **options: Any) -> "FastAPI":
    """Make the endpoint as an ASGI app, with its reward models loaded, for a server of your own.

    It takes the same `judges` and `options` as `serve`. Judges run off the main thread and cannot
    use signals, so give math-verify `parsing_timeout=None` and `timeout_seconds=None`.

    >>> from fastapi.testclient import TestClient
    >>> TestClient(create_app({"math": "answer"})).get("/ready").json()
    {'status': 'ok'}
    """
    service, app = _assemble(load_judges(judges), ServerOptions.checked(options))
    service.warm_up()
    return app


def serve(
    judges: Judges = "answer",
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    ray: Mapping[str, Any] | None = None,
    **options: Any,
) -> None:
    """Serve until SIGTERM or SIGINT, then finish the requests in flight.

    For example, `serve({"math": "answer"}, port=8080, max_rows=256)`. The process ends if they
    take more than `grace_seconds`, or if it is still running 15 seconds after that on SIGTERM.

    Args:
        judges: A spec, a list of them, or a mapping from names to specs.
        host: The address to listen on. Any but loopback needs API keys or `no_auth=True`.
        port: The port to listen on, where 0 picks a free one.
        ray: If given, the judges run on Ray Serve replicas, on the Ray that this process has
            already joined, if any. The mapping may be empty, or have `address`, `workers`,
            `cpus_per_worker` and `gpus_per_worker`.
        options: The command's other options, with underscores, such as `max_rows` or `no_auth`.
    """
    settings = ServerOptions.checked(options)
    _require_safe_address(host, port, settings)
    named = load_judges(judges)
    service, app = _assemble(named, settings)
    with needs_extra("serve", "serving"):
        from .http_server import http_server
    server = http_server(app, settings, _BACKLOG)
    errors: list[Exception] = []

    def prepare(warm_up: Callable[[], None]) -> None:
        try:
            warm_up()
        except Exception as error:
            errors.append(error)
            server.should_exit = True

    with (
        _listen(host, port) as listener,
        nullcontext(service.warm_up)
        if ray is None
        else serve_on_ray(service, ray, listener.getsockname()) as warm_up,
        stop_on_signals(server.handle_exit, settings.grace_seconds),
    ):
        address, port = f"[{host}]" if ":" in host else host, listener.getsockname()[1]
        _log.info("Serving %s at http://%s:%d", ", ".join(named), address, port)
        threading.Thread(None, prepare, "fairturn-warm-up", [warm_up], daemon=True).start()
        _run(server, listener, service, judges_are_here=ray is None)
    if errors:
        raise errors[0]


def _run(server: Any, listener: socket.socket, service: "Service", judges_are_here: bool) -> None:
    """Judges run on the main thread, since many checkers use a signal for their time-outs."""

    def answer_requests() -> None:
        server.run([listener])
        if service.has_abandoned_work and judges_are_here:
            _log.warning("The server exits while a judge is still running.")
            os._exit(0)  # A normal exit needs the main thread, and waits for the judges' threads.

    http = threading.Thread(None, answer_requests, "fairturn-http", daemon=True)
    with closing(asyncio.new_event_loop()) as loop:
        service.loop = loop
        http.start()
        while http.is_alive():
            # Not `run_until_complete`: an interrupted one can make the next one raise.
            stopping = loop.call_later(_POLL_SECONDS, loop.stop)
            with suppress(SystemExit, KeyboardInterrupt):  # A judge raised it, and its row fails.
                loop.run_forever()
            stopping.cancel()


def _require_safe_address(host: str, port: int, options: ServerOptions) -> None:
    if not 0 <= port < 2**16:
        raise SpecError(f"the port must be from 0 to 65535, got {port}")
    if not (is_loopback(host) or read_keys() or options.no_auth):
        raise SpecError(
            f"anyone who can reach {host or 'this machine'} could use the judges: set "
            f"{KEYS_VARIABLE}, or say that you want this with --no-auth (no_auth=True in Python)"
        )


def _assemble(judges: Mapping[str, Judge], options: ServerOptions) -> tuple["Service", "FastAPI"]:
    with needs_extra("serve", "serving"):
        from .app import build_app
        from .service import Service
    check_redis()
    service = Service(judges, options)
    return service, build_app(service)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    return listener
