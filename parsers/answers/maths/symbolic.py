"""Asks sympy in a process of its own, which can be killed. It works from any thread."""

import atexit
import json
import logging
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from .. import limits
from . import arithmetic
from .tree import Call, Node, Number, Symbol, Words

_MOST_WORKERS = min(4, os.cpu_count() or 1)
_WALL_SECONDS = 30
"""The worker keeps its own deadline, in CPU time. This is for one that is stuck or starved."""

_log = logging.getLogger("fairturn")


class _Worker:
    def __init__(self) -> None:
        # multiprocessing would not do: a daemon process may not start children with it.
        script = Path(__file__).with_name("sympy_worker.py")
        self.process = subprocess.Popen(
            [sys.executable, "-P", script, str(limits.SYMPY_SECONDS), str(limits.SYMPY_MEMORY)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "0"},
            start_new_session=True,  # Ctrl-C is the caller's to handle.
        )

    def ask(self, request: bytes) -> bytes:
        """The reply, which is empty if the worker died."""
        assert self.process.stdin and self.process.stdout
        watchdog = threading.Timer(_WALL_SECONDS, self.process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            self.process.stdin.write(request)
            return self.process.stdout.readline()
        except OSError:
            return b""
        finally:
            watchdog.cancel()

    def close_pipes(self) -> None:
        for pipe in (self.process.stdin, self.process.stdout):
            if pipe:
                pipe.close()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.close_pipes()


class _Pool:
    def __init__(self) -> None:
        self._slots = threading.Semaphore(_MOST_WORKERS)
        self._idle: list[_Worker] = []
        self.workers: set[_Worker] = set()

    def ask(self, request: bytes) -> bytes:
        """A worker that dies of anything but its deadline is not the answer's doing: ask again."""
        with self._slots:
            status = None
            for _ in range(2):
                worker, reply = self._take(), b""
                try:
                    reply = worker.ask(request)
                finally:
                    # The replacement warms up while the caller goes on.
                    self._idle.append(worker if reply else self._replace(worker))
                status = worker.process.returncode
                if reply or status == -getattr(signal, "SIGPROF", 0):
                    return reply
            _log.warning("the sympy worker ended with status %s; the answer is undecided", status)
            return b""

    def _take(self) -> _Worker:
        try:
            worker = self._idle.pop()
        except IndexError:
            return self._replace(None)
        return worker if worker.process.poll() is None else self._replace(worker)

    def _replace(self, old: _Worker | None) -> _Worker:
        if old:
            self.workers.discard(old)
            old.stop()
        self.workers.add(worker := _Worker())
        return worker


_pool = _Pool()
_inherited: list[_Pool] = []


def _leave_parents_workers() -> None:
    """A worker ends when its input closes, so a forked child must not hold that open."""
    global _pool
    for worker in _pool.workers:
        worker.close_pipes()
    _inherited.append(_pool)
    _pool = _Pool()


@atexit.register
def _stop_workers() -> None:
    for worker in list(_pool.workers):
        worker.stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_parents_workers)


def ask_sympy(want: Node, got: Node) -> tuple[bool | None, str]:
    """Whether they are equal, and if that is unknown, why. The caller holds the arithmetic lock."""
    request = json.dumps([_encode(want), _encode(got)]).encode() + b"\n"
    arithmetic.lock.release()  # Other threads need not wait for this one's deadline.
    try:
        reply = _pool.ask(request)
    finally:
        arithmetic.lock.acquire()
    if not reply:
        return None, "sympy ran out of time or memory"
    same = json.loads(reply)
    return same, "sympy could not settle it" if same is None else ""


def _encode(node: Node) -> list[object]:
    match node:
        case Number(value):
            return ["number", hex(value.numerator), hex(value.denominator)]
        case Symbol(text) | Words(text):
            return ["symbol" if isinstance(node, Symbol) else "text", text]
        case Call(name, args):
            return [name, *map(_encode, args)]
    return ["text", ""]
