"""Starts a fork server in one of the set-ups that are enough to confine a program."""

import marshal
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import weakref
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...errors import UnavailableError
from .inside.watch import remove
from .paths import Paths, find_paths
from .syscalls import compile_filter


class SandboxDownError(UnavailableError):
    """The sandbox itself failed, through nothing that a program did."""


@dataclass(frozen=True)
class Setup:
    """Each has seccomp, and keeps a child from its siblings by Landlock or by its own mounts."""

    description: str
    bubblewrap: bool
    landlock: bool
    own_mounts: bool


SETUPS = (
    Setup("bubblewrap, Landlock and seccomp", True, True, True),
    # A security module such as AppArmor may let bubblewrap mount, but nothing inside it.
    Setup("bubblewrap, Landlock and seccomp, with scratch folders on disk", True, True, False),
    Setup("bubblewrap and seccomp", True, False, True),
    Setup("Landlock and seccomp", False, True, False),
)
_START_SECONDS, _STOP_SECONDS = 120, 5
_ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    "MALLOC_ARENA_MAX": "1",  # Each further arena would reserve 64 MB of the memory limit.
    "LD_BIND_NOW": "1",  # Or every child would look up the same symbols again.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
}
# Room for a deep stack is set aside only when a process starts.
_WITH_DEEP_STACK = """import os, resource, sys
most = resource.getrlimit(resource.RLIMIT_STACK)[1]
resource.setrlimit(resource.RLIMIT_STACK, (4 << 30 if most < 0 else min(most, 4 << 30), most))
os.execv(sys.argv[1], sys.argv[1:])"""
_SERVE = """import sys
sys.path.append(sys.argv[1])
from inside.server import main
sys.path.pop()
main(int(sys.argv[2]))"""

_controls: "weakref.WeakSet[socket.socket]" = weakref.WeakSet()


def _close_controls() -> None:
    """A server stops when its socket closes, so a fork of its owner must not hold it open."""
    for control in list(_controls):
        control.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_controls)


class Launched:
    """A server's process and its socket. It is stopped by `stop`, or when Python exits."""

    def __init__(
        self, control: socket.socket, process: subprocess.Popen[bytes], scratch: str | None
    ) -> None:
        self.control, self.process = control, process
        self.stop = weakref.finalize(self, _stop, control, process, scratch, os.getpid())


def _stop(
    control: socket.socket, process: subprocess.Popen[bytes], scratch: str | None, owner: int
) -> None:
    control.close()
    if os.getpid() != owner:
        return
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
    if scratch is not None:
        with suppress(OSError):
            remove(scratch)


def launch(setup: Setup, preload: list[tuple[str, bytes]], imports: list[str]) -> Launched:
    """A server that is ready for requests."""
    paths, code = find_paths(), str(Path(__file__).parent)
    if setup.bubblewrap and not shutil.which("bwrap"):
        raise SandboxDownError("bwrap is not installed")
    settings = {"filter": compile_filter(), "preload": preload, "imports": imports}
    scratch = "/scratch" if setup.own_mounts else tempfile.mkdtemp(prefix="fairturn-scratch-")
    scratch = os.path.realpath(scratch)
    settings |= {**vars(setup), **vars(paths), "scratch": scratch}
    environment = {**_ENVIRONMENT, "HOME": f"{scratch}/work", "TMPDIR": f"{scratch}/work"}
    if paths.libraries:
        environment["LD_LIBRARY_PATH"] = ":".join(paths.libraries)
    python = [paths.python, "-S", "-s", "-P", "-B", "-c"]
    command = [*python, _WITH_DEEP_STACK]
    if setup.bubblewrap:
        command += _bubblewrap(setup, paths, code, scratch)
    control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    _controls.add(control)
    command += [*python, _SERVE, "/server" if setup.bubblewrap else code, str(theirs.fileno())]
    with theirs, tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
        given.write(marshal.dumps(settings))
        given.seek(0)
        process = subprocess.Popen(
            command,
            stdin=given,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            pass_fds=[theirs.fileno()],
            env=environment,
            cwd="/",
            start_new_session=True,
        )
        theirs.close()
        server = Launched(control, process, None if setup.own_mounts else scratch)
        control.settimeout(_START_SECONDS)
        with suppress(OSError):
            if control.recv(64):
                control.settimeout(None)
                return server
        server.stop()
        errors.seek(0)
        lines = errors.read().decode(errors="replace").strip().splitlines()
    raise SandboxDownError(lines[-1] if lines else "its server did not start")


def _bubblewrap(setup: Setup, paths: Paths, code: str, scratch: str) -> list[str]:
    # Not --die-with-parent, which would end the server with the thread that started it.
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user", "--as-pid-1"]
    command += ["--hostname", "sandbox", "--cap-drop", "ALL", "--proc", "/proc"]
    packages = tuple(paths.packages.values())
    offered = [path for path in paths.readable if path.startswith(packages)]
    for path in [*paths.readable, paths.python]:
        if path not in offered and not path.startswith("/dev/"):
            command += ["--ro-bind", path, path]
    # A folder such as /lib may be another name for one that holds packages.
    hidden = {
        root + folder.removeprefix(real)
        for root in paths.readable
        for folder in paths.hidden
        if folder.startswith((real := os.path.realpath(root)) + "/")
    }
    for folder in hidden:
        command += ["--tmpfs", folder]
    for path in offered:
        command += ["--ro-bind", path, path]
    command += ["--ro-bind", f"{code}/inside", "/server/inside"]
    for device in (os.devnull, "/dev/urandom"):
        command += ["--dev-bind", device, device]
    for number, name in enumerate(["stdin", "stdout", "stderr"]):
        command += ["--symlink", f"/proc/self/fd/{number}", f"/dev/{name}"]
    if setup.own_mounts:  # Each child mounts its scratch folder, and then drops the capability.
        command += ["--dir", f"{scratch}/work", "--cap-add", "CAP_SYS_ADMIN"]
    else:
        command += ["--bind", scratch, scratch]
    for folder in [*hidden, "/"]:
        command += ["--remount-ro", folder]
    return command
