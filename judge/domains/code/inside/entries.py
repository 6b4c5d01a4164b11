"""Where each process starts: in the local sandbox with descriptors, or on a server with a job."""

from __future__ import annotations

import _socket
import json
import os
import sys
from array import array
from typing import Any

from .peer import dumps, over
from .program import Tests, run_script
from .replay import Replay
from .tests import Run
from .wire import Wire


def _read(fd: int) -> list[Any]:
    chunks = list(iter(lambda: os.read(fd, 1 << 16), b""))
    os.close(fd)
    return [json.loads(line) for line in b"".join(chunks).decode().split("\n")]


def tests(fds: list[int]) -> None:
    """Test one program after another. The descriptors for each arrive on a socket."""
    line = _socket.socket(fileno=fds[0])  # `socket` would make every fork slower.
    while given := line.recvmsg(1, _socket.CMSG_LEN(16))[1]:
        _test(*array("i", given[0][2]))


def _test(job: int, reading: int, writing: int, reports: int) -> None:
    def report(message: dict[str, Any]) -> None:
        os.write(reports, dumps(message).encode() + b"\n")

    suite, options = _read(job)
    try:
        Run(suite, over(reading, writing), report).run(*options)
    finally:
        for fd in (reading, writing, reports):
            os.close(fd)


def program(fds: list[int]) -> None:
    job, reading, writing = fds
    Tests(over(reading, writing), *_read(job)).serve()


def rehearse() -> None:
    """Python tunes code that runs often. In the fork server that is done once for all children."""
    job: dict[str, Any] = dict.fromkeys(
        ("entry", "prelude", "implicit", "captured", "classes", "borrowed", "files"), ""
    )
    job |= {"wanted": ["f"], "readings": ["def f(x): return x"]}
    for _ in range(20):
        lines = ["", dumps(["ask", Wire().pack(("len", [1, 2]))[0], ""])]
        Tests(lambda _, lines=lines: lines.pop(), job).serve()
    del sys.modules["solution"]


def script(fds: list[int]) -> None:
    job, given, printed, errors = fds
    os.dup2(given, 0)
    os.dup2(printed, 1)
    run_script(_read(job)[0], errors)


def remote_script(job: dict[str, Any]) -> None:
    run_script(job, 2)


def remote_program(job: dict[str, Any]) -> None:
    """Answer the lines on standard input."""
    exchange = over(os.dup(0), os.dup(1))
    for fd in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), fd)
    Tests(exchange, job).serve()
    os._exit(0)


def remote_tests(go_on: bool) -> None:
    """Run the tests against recorded answers, and print what they asked and what they found."""
    out = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    suite, recorded = _read(os.dup(0))
    run = Replay(suite, recorded)
    run.run(0, go_on)
    with open(out, "w") as file:
        file.write(dumps({"asked": run.asked, "reports": run.reports if run.settled else None}))
