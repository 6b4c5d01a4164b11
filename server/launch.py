"""Starts the endpoint."""

import asyncio
import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from .._support.extras import needs_extra
from ..judge import Judge, SpecError
from ..judge.redis import check_redis
from .access import KEYS_VARIABLE, is_loopback, read_keys
from .catalogue import Judges, load_judges
from .options import ServerOptions
from .ray import serve_on_ray

if TYPE_CHECKING:
    from fastapi import FastAPI

    from .service import Service

_KEEP_ALIVE_SECONDS = 75
_BACKLOG = 4096
_POLL_SECONDS = 0.1
_SWITCH_SECONDS = 0.0005

_log = logging.getLogger("fairturn")


def create_app(judges: Judges = "answer", **options: Any) -> "FastAPI":
    """The endpoint as an ASGI app, with its reward models loaded. Its options are `serve`'s."""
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

    Args:
        judges: A spec, a list of them, or a mapping from names to specs.
        port: 0 picks a free one.
        ray: Judge on replicas under Ray Serve. It may be empty, or have `address`, `workers`,
            `cpus_per_worker` and `gpus_per_worker`.
        options: `max_body_bytes`, `max_rows`, `max_pending_rows`, `rate_limit`, `no_auth`, `log`.
    """
    settings = ServerOptions.checked(options)
    require_safe_address(host, port, settings)
    named = load_judges(judges)
    service, app = _assemble(named, settings)
    with needs_extra("serve", "serving"):
        import uvicorn
    # No access log, since it would show a key that a user has put in a query.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        backlog=_BACKLOG,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )
    server = uvicorn.Server(config)
    # The HTTP thread queues for the interpreter after each system call, behind busy verifiers.
    sys.setswitchinterval(_SWITCH_SECONDS)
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
        _stopping(server),
    ):
        announce(named, host, listener.getsockname()[1])
        threading.Thread(None, prepare, "fairturn-warm-up", [warm_up], daemon=True).start()
        _run(server, listener, service)
    if errors:
        raise errors[0]


def _run(server: Any, listener: socket.socket, service: "Service") -> None:
    """Judges get this thread, since many a checker times out by a signal, which needs the main."""
    http = threading.Thread(None, server.run, "fairturn-http", [[listener]], daemon=True)
    with closing(asyncio.new_event_loop()) as loop:
        service.loop = loop
        http.start()
        while http.is_alive():
            with suppress(SystemExit, KeyboardInterrupt):  # A judge's own, which its row gets.
                loop.run_until_complete(asyncio.sleep(_POLL_SECONDS))


def require_safe_address(host: str, port: int, options: ServerOptions) -> None:
    if not 0 <= port < 2**16:
        raise SpecError(f"the port must be from 0 to 65535, got {port}")
    if not (is_loopback(host) or read_keys() or options.no_auth):
        raise SpecError(
            f"anyone who can reach {host or 'this machine'} could use the judges: set "
            f"{KEYS_VARIABLE}, or say that you want this with --no-auth (no_auth=True in Python)"
        )


def announce(judges: Mapping[str, Judge], host: str, port: int) -> None:
    address = f"[{host}]" if ":" in host else host
    _log.info("Serving %s at http://%s:%d", ", ".join(judges), address, port)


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


@contextmanager
def _stopping(server: Any) -> Iterator[None]:
    """uvicorn watches for signals only if it has the main thread."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGINT) if is_main else ()
    before = {number: signal.signal(number, server.handle_exit) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
