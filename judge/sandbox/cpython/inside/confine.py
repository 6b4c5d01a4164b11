"""What a new child gives up before it runs anything."""

import fcntl
import os
import resource
import sys
from collections.abc import Iterator

from . import kernel

OWN_PID = 0x7E57AB1E  # Stands for the child's process id in the compiled filter.
OPEN_FILES = 64
SCRATCH_ENTRIES = 1024
_MB = 1 << 20


class Confinement:
    """Prepared once in the server, so that a child has little left to do."""

    def __init__(self, settings: dict) -> None:
        self.own_mounts: bool = settings["own_mounts"]
        self.scratch: str = settings["scratch"]
        self._readable: list[str] = settings["readable"]
        self._filter: list[bytes] = settings["filter"].split(OWN_PID.to_bytes(4, sys.byteorder))
        self._files = None
        if settings["landlock"]:
            self._files = self._ruleset(_without(self._readable, settings["hidden"]), self.scratch)
        with open("/proc/self/statm") as sizes:
            self._size_at_start = int(sizes.read().split()[0]) * resource.getpagesize()
        kernel.forbid_new_privileges()
        # At 1, unlike 0, the kernel does not start a crash reporter either.
        _limit(resource.RLIMIT_CORE, 1)

    @staticmethod
    def _ruleset(readable: Iterator[str], writable: str) -> kernel.Ruleset:
        rules = kernel.Ruleset()
        rules.allow(readable, kernel.READ)
        rules.allow([writable, os.devnull], kernel.WRITE)
        return rules

    def confine_files(self, folder: str, file_mb: float) -> None:
        if self.own_mounts:
            kernel.unshare_mounts()
            size = max(int(file_mb * _MB), 1)  # To tmpfs, 0 means no limit.
            kernel.mount_tmpfs(folder, f"size={size},nr_inodes={SCRATCH_ENTRIES}")
            if self._files is None:
                _hide_other_processes()
        else:
            self._ruleset(iter(self._readable), folder).apply()  # Shuts out the siblings' folders.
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
        kernel.load_filter(os.getpid().to_bytes(4, sys.byteorder).join(self._filter))


def keep_only(fds: list[int]) -> list[int]:
    """Renumber `fds` from 3 upwards, and close every other descriptor above 2."""
    end = 3 + len(fds)
    copies = [fcntl.fcntl(fd, fcntl.F_DUPFD, end) for fd in fds]
    kept = [os.dup2(copy, number) for number, copy in enumerate(copies, 3)]
    os.closerange(end, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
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


def _without(paths: list[str], hidden: list[str]) -> Iterator[str]:
    """Landlock can only allow, so a folder that holds a hidden one is allowed entry by entry."""
    for path in paths:
        if any(hole.startswith(path + "/") for hole in hidden):
            entries = [entry.path for entry in os.scandir(path) if not entry.is_symlink()]
            yield from _without(entries, hidden)
        elif path not in hidden:
            yield path
