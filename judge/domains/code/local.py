"""Runs programs in this machine's sandbox.

Each program gets a new process. The tests' process serves another program only if the tests change
no module, and the last program was lent none of its objects and left its memory free.
"""

import json
import os
import select
import signal
import socket
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from ...._support.runtime import shared
from ...sandbox.cpython.client import Child, Limits, Sandbox, SandboxDownError, open_sandbox
from .bundle import bundle
from .inside.compare import first_difference
from .inside.tests import TESTS_MB
from .programs import Program
from .suite import Outcome, RunnerDownError, Suite

_TICK = 0.05
_OUTPUT_MB = 64
_WALL_FACTOR = 2
_BACKSTOP_SECONDS = 3600  # The clock below stops a process long before.


def _open() -> Sandbox:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "harness.py")
        file.write_text(bundle() + "rehearse()\n", encoding="utf-8")
        return open_sandbox(preload=[file])


def sandbox() -> Sandbox:
    return shared("code judge's sandbox", _open)


class _Clock:
    """One test's time. Waiting for a core does not count, so a busy machine fails nobody."""

    def __init__(self, seconds: float, *children: Child) -> None:
        self._seconds, self._children = seconds, children
        self._start: tuple[float, float] | None = None

    def restart(self) -> None:
        self._start = None  # Most tests end within a tick, and never pay for a reading.

    def has_run_out(self) -> bool:
        usages = [child.usage() for child in self._children]
        cpu = sum(usage.cpu for usage in usages)
        wall = time.monotonic() - sum(usage.waited for usage in usages)
        self._start = self._start or (cpu, wall)
        spent = max(cpu - self._start[0], (wall - self._start[1]) / _WALL_FACTOR)
        return spent > self._seconds


@dataclass(frozen=True)
class _Tester:
    """A process for tests. No program's code runs in it, so it can serve several in turn."""

    child: Child
    line: socket.socket

    def close(self) -> None:
        with self.child:
            self.line.close()


class Local:
    """Serves one call of the judge, from several threads."""

    def __init__(self, timeout: float, memory_mb: int, go_on: bool) -> None:
        self.timeout, self.memory_mb, self.go_on = timeout, memory_mb, go_on
        self._idle: dict[bool, list[_Tester]] = {False: [], True: []}
        self._closed = False

    def close(self) -> None:
        self._closed = True
        for testers in self._idle.values():
            with suppress(IndexError):
                while True:
                    testers.pop().close()

    def run(self, program: Program, suite: Suite) -> Outcome:
        job = json.dumps(program.job(suite.task)).encode()
        numpy = "numpy" in program.readings[0] or "numpy" in suite.imports
        outcome = Outcome(total=len(suite.exchanges) or None)
        try:
            while not outcome.is_over(self.go_on):
                if suite.exchanges:
                    self._run_script(job, suite, numpy, outcome)
                else:
                    self._run_tests(job, suite, numpy, outcome)
        except (SandboxDownError, OSError) as error:
            raise RunnerDownError(str(error)) from error
        return outcome

    def works(self) -> bool:
        self.close()  # The idle processes may have died with the sandbox.
        try:
            sandbox().check()
        except (SandboxDownError, OSError):
            return False
        return True

    def _start(self, entry: str, fds: list[int], numpy: bool) -> Child:
        memory = max(self.memory_mb, TESTS_MB) if entry == "tests" else self.memory_mb
        limits = Limits(max(_BACKSTOP_SECONDS, 2 * self.timeout), memory, _OUTPUT_MB)
        return sandbox().start(f"harness:{entry}", fds, limits, numpy)

    def _too_slow(self) -> str:
        return f"it ran for more than {self.timeout:g} s"

    def _run_script(self, job: bytes, suite: Suite, numpy: bool, outcome: Outcome) -> None:
        given, expected = suite.exchanges[len(outcome.failures)]
        with ExitStack() as stack:
            fds = [_file(stack, data) for data in (job, given.encode(errors="replace"), b"", b"")]
            child = stack.enter_context(self._start("script", fds, numpy))
            clock = _Clock(self.timeout, child)
            while (ended := child.wait(_TICK)) is None:
                if clock.has_run_out():
                    return outcome.add({"failure": self._too_slow(), "crashed": True})
            if ended.status:
                failure = os.pread(fds[3], 300, 0).decode(errors="replace") or _ending(ended.status)
            else:
                printed = os.pread(fds[2], min(os.fstat(fds[2]).st_size, _OUTPUT_MB << 20), 0)
                failure = first_difference(printed.decode(errors="replace"), expected)
        return outcome.add({"failure": failure})

    def _run_tests(self, job: bytes, suite: Suite, numpy: bool, outcome: Outcome) -> None:
        """Run from the first test that has no result, until the end or a crash."""
        options = json.dumps([len(outcome.failures), self.go_on]).encode()
        stops = outcome.stops
        with ExitStack() as stack, ExitStack() as unless_kept:
            tester = self._tester(numpy, suite.is_tidy)
            unless_kept.callback(tester.close)
            with ExitStack() as theirs:  # Closed here, so that each sees the other's end.
                asks, answers = _pipe(theirs, theirs), _pipe(theirs, theirs)
                reports = _pipe(stack, theirs)
                fds = [_file(theirs, job), asks[0], answers[1]]
                program = stack.enter_context(self._start("program", fds, numpy))
                fds = [_file(theirs, suite.job + options), answers[0], asks[1], reports[1]]
                socket.send_fds(tester.line, [b"."], fds)
            clock = _Clock(self.timeout, program, tester.child)
            stopped = self._follow(reports[0], clock, outcome)
            if stopped or outcome.fatal or outcome.stops > stops:
                for child in (program, tester.child):
                    child.kill()
                    child.wait(60)  # This raises if it was the sandbox that broke.
            elif suite.is_tidy and outcome.is_untouched and not self._closed:
                unless_kept.pop_all()
                self._idle[numpy].append(tester)
        if stopped and outcome.total is None:
            outcome.fatal = stopped
        elif stopped:
            outcome.add({"failure": stopped, "crashed": True})

    def _tester(self, numpy: bool, may_be_used: bool) -> _Tester:
        if may_be_used:
            with suppress(IndexError):
                return self._idle[numpy].pop()
        ours, theirs = socket.socketpair()
        with theirs, ExitStack() as on_error:
            on_error.enter_context(ours)
            child = self._start("tests", [theirs.fileno()], numpy)
            on_error.pop_all()
        return _Tester(child, ours)

    def _follow(self, reports: int, clock: _Clock, outcome: Outcome) -> str | None:
        """Take the tests' reports. If they stop short, say why."""
        poll, pending, stops = select.poll(), b"", outcome.stops
        poll.register(reports, select.POLLHUP)  # To wake for each report would cost more.
        os.set_blocking(reports, False)
        is_late = False
        while not (outcome.is_over(self.go_on) or outcome.stops > stops):
            poll.poll(_TICK * 1000)
            try:
                data = os.read(reports, 1 << 16)
            except BlockingIOError:
                if is_late:
                    return self._too_slow()
                is_late = clock.has_run_out()
                continue
            if not data:
                return "the tests crashed on what the program gave them"
            *lines, pending = (pending + data).split(b"\n")
            for line in lines:
                outcome.add(json.loads(line))
            clock.restart()
            is_late = False
        return None


def _ending(status: int) -> str:
    if status > 0:
        return f"the program exited with status {status}"
    return f"the program was stopped: {signal.strsignal(-status)}"


def _file(stack: ExitStack, data: bytes) -> int:
    """A file in memory. Unlike a pipe it has a size, which fast readers of input ask for."""
    fd = os.memfd_create("fairturn")
    stack.callback(os.close, fd)
    written = 0
    while written < len(data):
        written += os.pwrite(fd, memoryview(data)[written:], written)
    return fd


def _pipe(readers: ExitStack, writers: ExitStack) -> tuple[int, int]:
    reading, writing = os.pipe()
    readers.callback(os.close, reading)
    writers.callback(os.close, writing)
    return reading, writing
