"""What a new child gives up before it runs anything."""

import fcntl
import os
import resource
from collections.abc import Iterable

from . import kernel
from .caps import OPEN_FILES, OWN_PID, SCRATCH_ENTRIES

_MB = 1 << 20


class Confinement:
    """Prepared once in the server, so that a child has little left to do."""

    def __init__(self, settings: dict) -> None:
        self.own_mounts: bool = settings["own_mounts"]
        self.scratch: str = settings["scratch"]
        self._readable: list[str] = settings["readable"]
        self._filter = kernel.Filter(settings["filter"], OWN_PID)
        self._files = None
        if settings["landlock"]:
            self._files = _ruleset(self.scratch)
            # Bubblewrap has covered the hidden folders already.
            hidden = [] if settings["bubblewrap"] else settings["hidden"]
            _allow_all_but(self._files, set(map(os.path.realpath, self._readable)), hidden)
        self._server = os.getpid()
        with open("/proc/self/statm") as sizes:
            self._size_at_start = int(sizes.read().split()[0]) * resource.getpagesize()
        kernel.forbid_new_privileges()
        # At 1, unlike 0, the kernel does not start a crash reporter either.
        _limit(resource.RLIMIT_CORE, 1)

    def confine_files(self, folder: str, file_mb: float) -> None:
        if self.own_mounts:
            kernel.unshare_mounts()
            size = max(int(file_mb * _MB), 1)  # To tmpfs, 0 means no limit.
            kernel.mount_tmpfs(folder, f"size={size},nr_inodes={SCRATCH_ENTRIES}")
            if self._files is None:
                _hide_other_processes()
        elif self._files is not None:
            not_siblings = _ruleset(folder)
            not_siblings.allow(self._readable, kernel.READ)
            not_siblings.apply()
        if self._files is not None:
            self._files.apply()
        os.chdir(folder)

    def confine_process(self, cpu_seconds: float, memory_mb: float, file_mb: float) -> None:
        seconds = max(1, -int(-cpu_seconds // 1))
        _limit(resource.RLIMIT_CPU, seconds, grace=1)
        _limit(resource.RLIMIT_AS, self._size_at_start + int(memory_mb * _MB))
        _limit(resource.RLIMIT_FSIZE, int(file_mb * _MB))
        _limit(resource.RLIMIT_NOFILE, OPEN_FILES)
        kernel.drop_capabilities()
        kernel.die_with_parent()
        if os.getppid() != self._server:
            raise ProcessLookupError("the server has died")
        self._filter.apply()


def keep_only(fds: list[int], highest: int) -> list[int]:
    """Renumber `fds` from 3 upwards, and close every other descriptor above 2."""
    end = 3 + len(fds)
    copies = [fcntl.fcntl(fd, fcntl.F_DUPFD, end) for fd in fds]
    kept = [os.dup2(copy, number) for number, copy in enumerate(copies, 3)]
    # No further than need be, since before Linux 5.9 each number takes a call.
    os.closerange(end, max(highest, *copies) + 1)
    return kept


def _limit(kind: int, value: int, grace: int = 0) -> None:
    most = resource.getrlimit(kind)[1]
    if most == resource.RLIM_INFINITY:
        most = value + grace
    resource.setrlimit(kind, (min(value, most), min(value + grace, most)))


def _hide_other_processes() -> None:
    """Leave only /proc/self/fd, which /dev/stdin points into."""
    os.chdir("/proc/self/fd")
    kernel.mount_tmpfs("/proc", "size=1,nr_inodes=3")
    os.makedirs("/proc/self/fd")
    kernel.bind(".", "/proc/self/fd")


def _ruleset(writable: str) -> kernel.Ruleset:
    rules = kernel.Ruleset()
    rules.allow([writable, os.devnull], kernel.WRITE)
    return rules


def _allow_all_but(rules: kernel.Ruleset, paths: Iterable[str], hidden: list[str]) -> None:
    """Landlock can only allow, so a folder that holds a hidden one is allowed entry by entry."""
    for path in paths:
        if any(hole.startswith(path + "/") for hole in hidden):
            rules.allow([path], kernel.LIST)
            entries = [entry.path for entry in os.scandir(path) if not entry.is_symlink()]
            _allow_all_but(rules, entries, hidden)
        elif path not in hidden:
            rules.allow([path], kernel.READ)
