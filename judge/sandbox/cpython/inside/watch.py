"""Measures a running child from outside, for the caps that the kernel has no limit for."""

import os
import stat
import time
from contextlib import suppress

from .caps import SCRATCH_ENTRIES, THREADS


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # What clock_getcpuclockid(3) gives.


def waits(pid: int) -> dict[str, float]:
    """The seconds that each living thread has waited for a core, where the kernel counts them."""
    found = {}
    for thread in os.listdir(f"/proc/{pid}/task"):
        with suppress(OSError), open(f"/proc/{pid}/task/{thread}/schedstat", "rb") as file:
            found[thread] = int(file.read().split()[1]) / 1e9
    return found


def too_many_threads(pid: int) -> bool:
    return len(os.listdir(f"/proc/{pid}/task")) > THREADS


def too_many_files(pid: int, folder: str, most_bytes: float) -> bool:
    """Whether a scratch folder with no file system of its own holds too much."""
    sizes: dict[int, float] = {}
    folders = [folder]
    while folders:
        try:
            for entry in os.scandir(folders.pop()):
                facts = entry.stat(follow_symlinks=False)
                is_folder = stat.S_ISDIR(facts.st_mode)
                sizes[facts.st_ino] = 0 if is_folder else facts.st_size
                if len(sizes) > SCRATCH_ENTRIES:
                    return True
                if is_folder:
                    folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # Made unreadable, or nested too deep to measure.
            return True
    return sum((_deleted_files(pid, folder, most_bytes) | sizes).values()) > most_bytes


def _deleted_files(pid: int, folder: str, most_bytes: float) -> dict[int, float]:
    """A deleted file keeps its space while it is open or mapped."""
    sizes: dict[int, float] = {}
    with suppress(OSError):
        # The last thread, since the first may have ended and then shows nothing.
        thread = f"/proc/{pid}/task/" + os.listdir(f"/proc/{pid}/task")[-1]
        with open(f"{thread}/maps", errors="replace") as maps:
            # Its size cannot be read, so a file that is only mapped counts in full.
            sizes = {int(line.split()[4]): most_bytes for line in maps if f"{folder}/" in line}
        for entry in os.scandir(f"{thread}/fd"):
            with suppress(OSError):
                if os.readlink(entry).startswith(f"{folder}/"):
                    facts = entry.stat()
                    sizes[facts.st_ino] = facts.st_size
    return sizes


def remove(folder: str) -> None:
    """Delete a scratch folder of any depth and permissions, by moving what is deep to the top."""
    while names := os.listdir(folder):
        for name in names:
            path = f"{folder}/{name}"
            if not os.path.isdir(path):
                os.unlink(path)
                continue
            os.chmod(path, 0o700)
            for entry in list(os.scandir(path)):
                os.chmod(entry, 0o700)
                os.rename(entry, f"{folder}/{os.urandom(16).hex()}")
            os.rmdir(path)
    os.rmdir(folder)
