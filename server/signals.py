"""Makes SIGTERM end the server, whatever a judge is doing."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_EXIT_SECONDS = 15
"""For the process to exit, once the time for requests is up."""

# C code that never returns can keep every Python handler and thread from running. The interpreter
# still writes each signal's number to its wakeup file, so a process that reads it can step in.
_KILLER = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
server, seconds = int(sys.argv[1]), float(sys.argv[2])
if any(signal.SIGTERM in numbers for numbers in iter(lambda: os.read(0, 512), b"")):
    deadline = time.monotonic() + seconds
    while os.getppid() == server:
        if time.monotonic() > deadline:
            os.kill(server, signal.SIGKILL)
        time.sleep(0.1)
"""


@contextmanager
def stop_on_signals(stop: Callable[..., None], grace_seconds: float) -> Iterator[None]:
    """Call `stop` on SIGTERM or SIGINT, and kill this process if it outlives SIGTERM too long."""
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGINT):
                undo.callback(signal.signal, number, signal.signal(number, stop))
            if os.name == "posix":
                pipe = _start_killer(grace_seconds + _EXIT_SECONDS)
                undo.callback(os.close, pipe)
                before = signal.set_wakeup_fd(pipe, warn_on_full_buffer=False)
                undo.callback(signal.set_wakeup_fd, before)
                # A signal to a process that a judge has forked is not one to the server.
                os.register_at_fork(after_in_child=undo.close)
        yield


def _start_killer(seconds: float) -> int:
    reading, writing = os.pipe()
    command = [sys.executable, "-I", "-S", "-c", _KILLER, str(os.getpid()), str(seconds)]
    quiet = subprocess.DEVNULL
    subprocess.Popen(command, stdin=reading, stdout=quiet, stderr=quiet, start_new_session=True)
    os.close(reading)
    os.set_blocking(writing, False)
    return writing
