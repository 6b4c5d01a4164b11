"""Every change to Ray's internals. They keep Ray on loopback, and from contacting other hosts.

Ray has no settings for these. Each patch raises if its target has moved, so a Ray that works
otherwise does not start.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pkgutil import resolve_name

import ray

from ..access import is_loopback

_PRIVATE = {
    # Else Ray listens on every interface, and finds its address by a route to 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_SERVE_ENABLE_HA_PROXY": "0",
    "RAY_SERVE_ENABLE_DIRECT_INGRESS": "0",
}


@contextmanager
def on_loopback() -> Iterator[None]:
    """Settings for this process and for those that it starts."""
    with (
        environment(_PRIVATE),
        _replaced("ray._private.ray_constants", "ENABLE_RAY_CLUSTER", False),
        # Under `uv run`, Ray would copy the working directory and install it for each worker.
        _replaced("ray._private.ray_constants", "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
    ):
        yield


def without_api_server() -> AbstractContextManager[None]:
    """It asks three clouds' metadata addresses, even with the dashboard and statistics off."""
    return _replaced("ray._private.node:Node", "start_api_server", lambda *_, **__: None)


def without_command_line() -> AbstractContextManager[None]:
    """Ray records the command line, where a Redis URL may have a password."""
    return _replaced("ray._private.utils", "get_entrypoint_name", lambda: "fairturn")


def keep_replica_on_loopback() -> None:
    """Ray Serve gives each replica a port on every interface, even on a loopback node."""
    if is_loopback(ray.util.get_node_ip_address()):
        replica = resolve_name("ray.serve._private.replica:")
        add_port = replica.add_port_to_grpc_server
        replica.add_port_to_grpc_server = lambda server, address: add_port(
            server, address.replace("[::]", "127.0.0.1")
        )


@contextmanager
def _replaced(path: str, name: str, value: object) -> Iterator[None]:
    before = getattr(owner := resolve_name(path), name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextmanager
def environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
