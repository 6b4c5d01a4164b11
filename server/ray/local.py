"""A Ray of our own, which listens on loopback alone and contacts no other host.

Ray has no setting for some of this. Each patch raises if its target has moved, so a Ray that
works otherwise does not start.
"""

import math
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any
from unittest.mock import patch

from ..access import is_loopback
from .options import RayOptions

_PRIVATE = {
    # Else Ray listens on every interface, and finds its address by a route to 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_SERVE_ENABLE_HA_PROXY": "0",
    "RAY_SERVE_ENABLE_DIRECT_INGRESS": "0",
}
_TOKEN = secrets.token_hex(32)  # One for the process, since Ray reads it once.


@contextmanager
def on_loopback() -> Iterator[None]:
    """Settings for this process and for those that it starts."""
    with (
        environment(_PRIVATE),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Under `uv run`, Ray would copy the working directory and install it for each worker.
        patch("ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
    ):
        yield


@contextmanager
def starting(options: RayOptions) -> Iterator[dict[str, Any]]:
    """Gives the arguments for `ray.init`."""
    # Without a token, any user of this machine could run code through Ray's ports.
    is_chosen = "RAY_AUTH_MODE" in os.environ
    token = {} if is_chosen else {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": _TOKEN}
    workers = options.workers
    with (
        on_loopback(),
        environment(token),
        # It asks three clouds' metadata addresses, even with the dashboard and statistics off.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield {
            "address": "local",
            "include_dashboard": False,
            "num_cpus": workers and math.ceil(workers * options.cpus_per_worker),
            "resources": {"TPU": 0},  # Ray would ask the metadata address about one.
        }


def keep_replica_on_loopback() -> None:
    """Ray Serve gives each replica a port on every interface, even on a loopback node."""
    import ray

    if is_loopback(ray.util.get_node_ip_address()):
        replica: Any = import_module("ray.serve._private.replica")
        add_port = replica.add_port_to_grpc_server
        replica.add_port_to_grpc_server = lambda server, address: add_port(
            server, address.replace("[::]", "127.0.0.1")
        )


@contextmanager
def environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
