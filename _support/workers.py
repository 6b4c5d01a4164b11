"""Pools of processes that answer a line with a line, and can be killed. Safe across forks."""

import atexit
import logging
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

_WATCH_SECONDS = 0.25

_log = logging.getLogger("fairturn")
_pools: list["Pool"] = []
_inherited: list[object] = []


class _Worker:
    def __init__(self, command: Sequence[str]) -> None:
        # multiprocessing would not do: a daemon process may not start children with it.
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "0"},
            start_new_session=True,  # Ctrl-C is the caller's to handle.
        )
        self._deadline, self._stopped = math.inf, threading.Event()
        # One thread for its life, as starting a timer takes longer than a short request.
        threading.Thread(target=self._watch, name="fairturn-watchdog", daemon=True).start()

    def ask(self, request: bytes, seconds: float) -> bytes:
        """The reply, which is empty if the worker died."""
        assert self.process.stdin and self.process.stdout
        self._deadline = time.monotonic() + seconds
        try:
            while request:
                request = request[self.process.stdin.write(request) :]
            reply = b""
            while not reply.endswith(b"\n"):
                if not (piece := self.process.stdout.read(1 << 16)):
                    return b""
                reply += piece
            return reply
        except OSError:
            return b""
        finally:
            self._deadline = math.inf

    def _watch(self) -> None:
        while not self._stopped.wait(_WATCH_SECONDS):
            if time.monotonic() > self._deadline:
                self._kill()

    def _kill(self) -> None:
        if hasattr(os, "killpg") and self.process.returncode is None:
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)  # With whatever it started.
        self.process.kill()

    def close_pipes(self) -> None:
        for pipe in (self.process.stdin, self.process.stdout):
            if pipe:
                pipe.close()

    def stop(self) -> None:
        self._stopped.set()
        self._kill()
        self.process.wait()
        self.close_pipes()


class Pool:
    """Up to `size` copies of `command`, started on first use. It works from any thread."""

    def __init__(self, name: str, command: Sequence[str], size: int) -> None:
        self._name, self._command, self._size = name, command, size
        self._empty()
        _pools.append(self)

    def _empty(self) -> None:
        self._slots = threading.Semaphore(self._size)
        self._idle: list[_Worker] = []
        self._workers: set[_Worker] = set()

    def ask(self, request: bytes, seconds: float) -> bytes:
        """The reply, or nothing. `seconds` is for a worker that fails to keep its own deadline.

        A worker that dies of anything but a CPU deadline is not the request's doing: ask again.
        """
        with self._slots:
            status = None
            for _ in range(2):
                worker, reply = self._take(), b""
                try:
                    reply = worker.ask(request, seconds)
                finally:
                    # The replacement warms up while the caller goes on.
                    self._idle.append(worker if reply else self._replace(worker))
                status = worker.process.returncode
                if reply or status == -getattr(signal, "SIGPROF", 0):
                    return reply
            _log.warning("the %s worker ended with status %s, with no answer", self._name, status)
            return b""

    def start_one(self) -> None:
        """Let a first worker warm up before it is needed. A fault shows when it is."""
        if not self._workers and self._slots.acquire(blocking=False):
            try:
                with suppress(OSError):
                    self._idle.append(self._replace(None))
            finally:
                self._slots.release()

    def _take(self) -> _Worker:
        try:
            worker = self._idle.pop()
        except IndexError:
            return self._replace(None)
        return worker if worker.process.poll() is None else self._replace(worker)

    def _replace(self, old: _Worker | None) -> _Worker:
        if old:
            self._workers.discard(old)
            old.stop()
        self._workers.add(worker := _Worker(self._command))
        return worker

    def leave_to_parent(self) -> None:
        """A worker ends when its input closes, so a forked child must not hold that open."""
        for worker in self._workers:
            worker.close_pipes()
        _inherited.append(self._workers)
        self._empty()

    def stop(self) -> None:
        for worker in list(self._workers):
            worker.stop()


def _leave_parents_workers() -> None:
    for pool in _pools:
        pool.leave_to_parent()


@atexit.register
def _stop_workers() -> None:
    for pool in _pools:
        pool.stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_parents_workers)
