"""Starts confined Python processes. It blocks, and is safe across threads and forks.

Each process that scores keeps a fork server, and a second with NumPy loaded for the programs that
use it. A server that dies is started again. Servers and their children end with their owner.
"""

import logging
import marshal
import os
import select
import socket
import sys
import tempfile
import threading
import time
from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ...._support.runtime import shared
from ...errors import JudgeError
from .inside.caps import GIVEN_FDS
from .launch import SETUPS, Launched, SandboxDownError, Setup, launch

__all__ = ["Child", "Ended", "Limits", "Sandbox", "SandboxDownError", "Usage", "open_sandbox"]

_log = logging.getLogger("fairturn")
_ANSWER_SECONDS = 120
_REMOTE = "run the programs on a SandboxFusion server"


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 10  # Rounded up to whole seconds.
    memory_mb: float = 1024  # Address space, beyond what Python has at the start.
    file_mb: float = 64  # For each file that it writes, and for its scratch folder as a whole.


@dataclass(frozen=True)
class Usage:
    cpu: float
    waited: float  # Seconds for which it was ready to run but had no core, summed over threads.


@dataclass(frozen=True)
class Ended:
    status: int  # The exit code, or minus the signal.
    cpu: float


class Child:
    """One confined process. Leaving the `with` block kills it."""

    def __init__(self, line: socket.socket) -> None:
        self._line, self._owner = line, os.getpid()
        self._reading = threading.Lock()
        self._usage = Usage(0, 0)
        self._ended: Ended | None = None
        self._fault: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._line.close()

    def kill(self) -> None:
        if os.getpid() == self._owner:
            with suppress(OSError):
                self._line.shutdown(socket.SHUT_WR)

    def usage(self) -> Usage:
        with self._reading:
            if self._is_running():
                with suppress(OSError):  # It is ending, and that is the answer.
                    self._line.send(b"?", socket.MSG_NOSIGNAL)
                self._read()
            return self._usage

    def wait(self, timeout: float | None = None) -> Ended | None:
        """How it ended, or None if it still runs after `timeout` seconds."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while self._is_running():
            left = None if deadline is None else max(0, deadline - time.monotonic())
            if not self._has_message(left):
                break
            with self._reading:
                if self._is_running() and self._has_message(0):
                    self._read()
        return self._ended

    def _is_running(self) -> bool:
        if self._fault is not None:
            raise SandboxDownError(f"The sandbox failed: {self._fault}.")
        return self._ended is None

    def _has_message(self, timeout: float | None) -> bool:
        poll = select.poll()
        poll.register(self._line, select.POLLIN)
        return bool(poll.poll(None if timeout is None else timeout * 1000))

    def _read(self) -> None:
        data = b""
        if self._has_message(_ANSWER_SECONDS):
            try:
                data = self._line.recv(4096)
            except ConnectionResetError:  # Our question went unread. Any last message follows.
                data = self._line.recv(4096)
        match marshal.loads(data) if data else ("down", "its server stopped"):
            case "usage", cpu, waited:
                self._usage = Usage(cpu, waited)
            case "ended", status, cpu, waited:
                self._usage, self._ended = Usage(cpu, waited), Ended(status, cpu)
            case _, fault:
                self._fault = fault
        self._is_running()


class _Server:
    """A fork server, which is started on first use and again after it dies."""

    def __init__(self, setup: Setup, preload: list[tuple[str, bytes]], imports: list[str]) -> None:
        self._arguments = setup, preload, imports
        self._starting = threading.Lock()
        self._running: Launched | None = None

    def send(self, request: tuple[str | float, ...], fds: list[int]) -> None:
        with self._starting:
            for is_retry in (False, True):
                try:
                    self._running = self._running or launch(*self._arguments)
                    message = marshal.dumps((*request, time.monotonic()))
                    rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", fds))
                    self._running.control.sendmsg([message], [rights], socket.MSG_NOSIGNAL)
                    return
                except OSError as error:
                    if isinstance(error, ConnectionError):
                        self.close()
                    if is_retry:
                        raise SandboxDownError(f"The sandbox failed: {error}.") from error

    def close(self) -> None:
        if self._running is not None:
            running, self._running = self._running, None
            running.stop()


class Sandbox:
    """One set-up, in whose children the functions of the `preload` files can be called."""

    def __init__(self, setup: Setup, preload: Sequence[str | Path] = ()) -> None:
        self.description = setup.description
        self._setup = setup
        files = [Path(__file__).with_name("probe.py"), *map(Path, preload)]
        self._preload = [(file.stem, file.read_bytes()) for file in files]
        self._identity = object()

    def _server(self, numpy: bool) -> _Server:
        imports = ["numpy", "numpy.random"] if numpy else []
        return shared((self._identity, numpy), lambda: _Server(self._setup, self._preload, imports))

    def start(
        self,
        entry: str,
        fds: Sequence[int] = (),
        limits: Limits = Limits(),
        numpy: bool = False,
    ) -> Child:
        """Call "module:function" with copies of `fds` in a new child.

        Any child can import NumPy. With `numpy` it is loaded already, but the fork is slower.
        """
        if len(fds) > GIVEN_FDS:
            raise ValueError(f"A child takes at most {GIVEN_FDS} descriptors.")
        request = (entry, *map(float, (limits.cpu_seconds, limits.memory_mb, limits.file_mb)))
        line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            try:
                self._server(numpy).send(request, [theirs.fileno(), *fds])
            except BaseException:
                line.close()
                raise
        return Child(line)

    def check(self) -> None:
        """Raise `SandboxDownError` unless a child runs and its guards hold."""
        ours, theirs = socket.socketpair()
        with ours, theirs, tempfile.NamedTemporaryFile() as file:
            ours.sendall(os.fsencode(file.name))
            with self.start("probe:probe", [theirs.fileno()], Limits(memory_mb=128)) as child:
                ended = child.wait(_ANSWER_SECONDS)
            if ended is None or ended.status != 0:
                raise SandboxDownError(f"a harmless program did not run to its end: {ended}")
            if (report := ours.recv(4096).decode()) != "held":
                raise SandboxDownError(f"a program could {report}")

    def close(self) -> None:
        """Kill this process's children and servers. A later `start` begins anew."""
        for numpy in (False, True):
            self._server(numpy).close()


def open_sandbox(preload: Sequence[str | Path] = ()) -> Sandbox:
    """This process's sandbox, in the strongest set-up that passes its test."""
    files = tuple(map(str, preload))
    return shared(("code sandbox", files), lambda: _open_strongest(files))


def _open_strongest(preload: Sequence[str]) -> Sandbox:
    if sys.platform != "linux":
        raise JudgeError(f"The local sandbox needs Linux. Elsewhere, {_REMOTE}.")
    try:
        import pyseccomp  # noqa: F401
    except (ImportError, RuntimeError, OSError) as error:
        raise JudgeError(
            f"The sandbox needs seccomp ({error}): `pip install pyseccomp`, and "
            f"`apt install libseccomp2` or the like. Or {_REMOTE}."
        ) from error
    faults = []
    for setup in SETUPS:
        box = Sandbox(setup, preload)
        try:
            box.check()
        except SandboxDownError as error:
            box.close()
            faults.append(f"\n- {setup.description}: {error}")
            continue
        _log.info("Programs run under %s.%s", box.description, "".join(faults))
        return box
    raise JudgeError(
        "No sandbox works on this machine, and programs never run without one. Install bubblewrap "
        "and allow user namespaces, or use Linux 5.13 or later with Landlock on, or "
        f"{_REMOTE}.{''.join(faults)}"
    )
