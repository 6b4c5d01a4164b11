"""Runs a command, and ends it and all that it started once our process has gone.

A closed input is not enough: a busy child does not notice it, and a fork may hold it open.
This file runs as a script, as the leader of a new session.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

_LOOK_EVERY, _GRACE = 0.2, 1.0


def supervised(command: Sequence[str]) -> list[str]:
    """A command line to start with `start_new_session`."""
    if os.name != "posix":
        return list(command)
    return [sys.executable, "-I", "-S", __file__, str(os.getpid()), *command]


def _main(owner: int, command: Sequence[str]) -> None:
    if os.getpgrp() != os.getpid():
        os.setsid()  # The group that is killed below must be ours alone.
    child = subprocess.Popen(command)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while os.getppid() == owner and child.poll() is None:
        with suppress(subprocess.TimeoutExpired):
            child.wait(_LOOK_EVERY)
    os.killpg(0, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        child.wait(_GRACE)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _main(int(sys.argv[1]), sys.argv[2:])
