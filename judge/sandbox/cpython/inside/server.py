"""Forks a confined child for each request, and reports how it ends.

A request holds only a function's name, limits and descriptors, so no child can find another's
program or tests in the memory that it inherits. The first descriptor is the child's line to its
owner: a byte on it asks for the usage, and its end kills the child.
"""

import _signal  # pyright: ignore[reportMissingImports]
import _socket
import marshal
import os
import select
import struct
import sys
import time
from contextlib import suppress
from typing import NoReturn

from . import interpreter, watch
from .caps import GIVEN_FDS
from .confine import Confinement, keep_only

_WATCH_SECONDS = 0.02


class _Child:
    def __init__(self, pid: int, line: int, folder: str, file_mb: float, asked: float) -> None:
        self.pid, self.line, self.folder, self.file_mb = pid, line, folder, file_mb
        self._asked, self.measured = asked, time.monotonic()
        self.waited = max(0.0, self.measured - asked)
        self._waits: dict[str, float] = {}
        self._cpu = 0.0

    def has_run(self) -> bool:
        """Whether it has used any CPU time since the last call."""
        before, self._cpu = self._cpu, watch.cpu_seconds(self.pid)
        return self._cpu != before

    def measure_waits(self) -> None:
        now, waits = time.monotonic(), watch.waits(self.pid)
        self.waited += sum(max(0, wait - self._waits.get(t, 0)) for t, wait in waits.items())
        self.waited = min(self.waited, now - self._asked)  # Threads can wait at the same time.
        self.measured, self._waits = now, waits


class _Server:
    def __init__(self, control: int, confinement: Confinement) -> None:
        self._control = _socket.socket(fileno=control)
        self._confinement = confinement
        self._by_pid: dict[int, _Child] = {}
        self._by_line: dict[int, _Child] = {}
        self._started = 0
        self._signals, wake = os.pipe2(os.O_NONBLOCK)
        self._highest_fd = max(map(int, os.listdir("/proc/self/fd")))
        _signal.pthread_sigmask(
            _signal.SIG_SETMASK, []
        )  # The owner's thread may have blocked some.
        _signal.signal(_signal.SIGCHLD, lambda *_: None)
        _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        self._poll = select.poll()
        self._poll.register(control, select.POLLIN)
        self._poll.register(self._signals, select.POLLIN)

    def serve(self) -> None:
        """Serve until the owner's end of the control socket closes."""
        watched = time.monotonic()
        while True:
            ready = dict(self._poll.poll(_WATCH_SECONDS * 1000 if self._by_pid else None))
            for line in ready.keys() & self._by_line.keys():
                self._answer(self._by_line[line])
            if self._signals in ready:
                os.read(self._signals, 4096)
                self._reap(os.WNOHANG)
            if self._control.fileno() in ready and not self._start():
                return
            if time.monotonic() - watched >= _WATCH_SECONDS:
                watched = time.monotonic()
                self._watch(watched)

    def stop(self) -> None:
        for child in self._by_pid.values():
            os.kill(child.pid, _signal.SIGKILL)
            _tell(child.line, "down", "its server stopped")
        self._reap(0)

    def _start(self) -> bool:
        request, extras, _, _ = self._control.recvmsg(4096, _socket.CMSG_SPACE(4 * (GIVEN_FDS + 1)))
        if not request:
            return False
        line, *fds = (fd for (fd,) in struct.iter_unpack("i", extras[0][2]))
        entry, cpu_seconds, memory_mb, file_mb, asked = marshal.loads(request)
        self._started += 1
        self._highest_fd = max(self._highest_fd, line, *fds)
        own_mounts = self._confinement.own_mounts
        folder = f"{self._confinement.scratch}/{'work' if own_mounts else self._started}"
        try:
            if not own_mounts:
                os.mkdir(folder)
            pid = os.fork()
        except OSError as error:
            _tell(line, "down", f"it could not start a process: {error}")
            fds.append(line)
        else:
            if pid == 0:
                self._run(entry, line, fds, folder, cpu_seconds, memory_mb, file_mb)
            self._by_pid[pid] = self._by_line[line] = _Child(pid, line, folder, file_mb, asked)
            self._poll.register(line, select.POLLIN)
        for fd in fds:
            os.close(fd)
        return True

    def _run(
        self,
        entry: str,
        line: int,
        fds: list[int],
        folder: str,
        cpu_seconds: float,
        memory_mb: float,
        file_mb: float,
    ) -> NoReturn:
        status = 1
        try:
            try:
                _signal.set_wakeup_fd(-1)
                module, _, name = entry.partition(":")
                function = getattr(sys.modules[module], name)
                interpreter.refresh(folder, memory_mb)
                self._confinement.confine_files(folder, file_mb)
                *fds, line = keep_only([*fds, line], self._highest_fd)
                self._confinement.confine_process(cpu_seconds, memory_mb, file_mb)
            except Exception as error:
                _tell(line, "down", f"it could not set up a process: {error!r}")
                raise
            os.close(line)  # From here on, the child cannot put the blame on the sandbox.
            function(fds)
            status = 0
        except SystemExit as error:
            status = error.code & 255 if isinstance(error.code, int) else error.code is not None
        finally:
            os._exit(status)

    def _answer(self, child: _Child) -> None:
        with suppress(ConnectionError):
            if os.read(child.line, 1):
                child.measure_waits()
                _tell(child.line, "usage", watch.cpu_seconds(child.pid), child.waited)
                return
        os.kill(child.pid, _signal.SIGKILL)
        self._stop_listening(child)

    def _stop_listening(self, child: _Child) -> None:
        if self._by_line.pop(child.line, None):
            self._poll.unregister(child.line)

    def _reap(self, flags: int) -> None:
        while self._by_pid:
            pid, status, used = os.wait4(-1, flags)
            if pid == 0:
                return
            child = self._by_pid.pop(pid)
            cpu = used.ru_utime + used.ru_stime
            _tell(child.line, "ended", os.waitstatus_to_exitcode(status), cpu, child.waited)
            self._stop_listening(child)
            os.close(child.line)
            if not self._confinement.own_mounts:
                watch.remove(child.folder)

    def _watch(self, now: float) -> None:
        for child in filter(_Child.has_run, self._by_pid.values()):
            if watch.too_many_threads(child.pid) or (
                not self._confinement.own_mounts
                and watch.too_many_files(child.pid, child.folder, child.file_mb * (1 << 20))
            ):
                os.kill(child.pid, _signal.SIGKILL)
            elif now - child.measured > 10 * _WATCH_SECONDS:
                child.measure_waits()  # A thread's count goes when it ends.


def _tell(line: int, *message: str | float) -> None:
    with suppress(ConnectionError):
        os.write(line, marshal.dumps(message))


def main(control: int) -> None:
    settings = marshal.loads(sys.stdin.buffer.read())
    try:
        interpreter.prepare(settings)
        server = _Server(control, Confinement(settings))
        null = os.open(os.devnull, os.O_RDWR)
        for fd in (0, 1, 2):
            os.dup2(null, fd)
        interpreter.settle()
        _tell(control, "ready")
        try:
            server.serve()
        finally:
            server.stop()
    finally:
        with suppress(OSError):
            os.rmdir(settings["scratch"])
