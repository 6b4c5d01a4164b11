"""Starts or joins a Ray, and says how many workers to run on it."""

import logging
import math
import os
import secrets
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any
from urllib.parse import urlsplit

import ray

from ...judge import JudgeError, SpecError
from ..access import is_loopback
from . import patches
from .options import RayOptions

_CONNECT_SECONDS = 5
_TOKEN = secrets.token_hex(32)  # One for the process, since Ray reads it once.

_log = logging.getLogger("fairturn")


def check_cluster(options: RayOptions) -> None:
    """What can be told at once. Ray itself would try a dead address for minutes."""
    if options.gpus_per_worker > 1 and not options.gpus_per_worker.is_integer():
        raise SpecError("a worker can have a part of one GPU, or a whole number of them")
    if (address := _address(options)) in (None, "auto") or ray.is_initialized():
        return
    try:
        socket.create_connection(_host_and_port(address), _CONNECT_SECONDS).close()
    except OSError as error:
        raise JudgeError(f"no Ray answers at {address}: {error.strerror or error}") from None


@contextmanager
def connected(options: RayOptions) -> Iterator[int]:
    """Gives the number of workers. A Ray that this process is already on is left as it is."""
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints its nodes' errors there.
        is_own = not ray.is_initialized() and _address(options) is None
        if not ray.is_initialized():
            _connect(options, stack)
        yield _workers(options, can_grow=not is_own)


def _connect(options: RayOptions, stack: ExitStack) -> None:
    arguments: dict[str, Any]
    if (address := _address(options)) is None:
        arguments = _make_private(options, stack)
    else:
        arguments = {"address": address}
        if address != "auto" and is_loopback(_host_and_port(address)[0]):
            stack.enter_context(patches.on_loopback())
    stack.callback(ray.shutdown)
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        with patches.without_command_line():
            ray.init(**arguments, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError) as error:
        what = "start Ray" if address is None else f"join the Ray at {address}"
        raise JudgeError(f"cannot {what}: {error}") from None
    finally:  # Ray's handler exits with a status of its own.
        if threading.current_thread() is threading.main_thread() and on_sigterm is not None:
            signal.signal(signal.SIGTERM, on_sigterm)


def _make_private(options: RayOptions, stack: ExitStack) -> dict[str, Any]:
    """Prepare for a Ray of our own, and give the arguments for `ray.init`."""
    stack.enter_context(patches.on_loopback())
    stack.enter_context(patches.without_api_server())
    if "RAY_AUTH_MODE" not in os.environ:  # Else any local user could run code through its ports.
        token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": _TOKEN}
        stack.enter_context(patches.environment(token))
    return {
        "address": "local",
        "include_dashboard": False,
        "num_cpus": options.workers and math.ceil(options.workers * options.cpus_per_worker),
        "resources": {"TPU": 0},  # Ray would ask the metadata address about one.
    }


def _address(options: RayOptions) -> str | None:
    address = options.address or os.environ.get("RAY_ADDRESS")
    return address if address and address != "local" else None


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise SpecError(
        f"a Ray address is auto, or the HOST:PORT that `ray start` printed; got {address!r:.80}"
    )


def _workers(options: RayOptions, can_grow: bool) -> int:
    needs = {"CPU": options.cpus_per_worker, "GPU": options.gpus_per_worker}
    room = sum(
        min(int(node["Resources"].get(kind, 0) / n + 1e-9) for kind, n in needs.items() if n)
        for node in ray.nodes()
        if node["Alive"]
    )
    if (workers := options.workers or max(room, 1)) > room:
        each = " and ".join(f"{n:g} {kind}" for kind, n in needs.items() if n)
        lack = f"Ray has room for {room:,} of {workers:,} workers with {each} each"
        if not can_grow:
            raise JudgeError(lack)
        _log.warning("%s. The others wait for the cluster to grow.", lack)
    return workers
