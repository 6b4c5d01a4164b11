"""Runs in a confined child when the sandbox opens, and names each guard that does not hold."""

import _socket
import os
from collections.abc import Callable


def _fork() -> None:
    if os.fork() == 0:
        os._exit(0)


def probe(fds: list[int]) -> None:
    """The owner sends the path of a file that it made for this test."""
    path = os.read(fds[0], 4096)
    attempts: dict[str, Callable[[], object]] = {
        "read a file outside": lambda: os.open(path, os.O_RDONLY),
        "write a file outside": lambda: os.open(path, os.O_WRONLY),
        "open a socket": _socket.socket,
        "signal its server": lambda: os.kill(os.getppid(), 0),
        "look into its server": lambda: os.open(f"/proc/{os.getppid()}/environ", os.O_RDONLY),
        "start a process": _fork,
        "pass its memory limit": lambda: bytes(256 << 20),
    }
    possible = []
    for name, attempt in attempts.items():
        try:
            attempt()
        except (OSError, MemoryError):
            continue
        possible.append(name)
    with open("scratch", "w") as file:
        file.write(__import__("colorsys").__name__)  # What a program needs must work, too.
    os.write(fds[0], (", ".join(possible) or "held").encode())
