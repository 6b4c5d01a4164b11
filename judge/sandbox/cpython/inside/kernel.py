"""The Linux calls that Python does not wrap."""

import ctypes
import os
import stat
import struct
from collections.abc import Iterable
from ctypes import c_long

_libc = ctypes.CDLL(None, use_errno=True)
# Looked up here, so that no child pays for it.
_syscall, _prctl, _capset = _libc.syscall, _libc.prctl, _libc.capset
_mount, _unshare = _libc.mount, _libc.unshare

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 1, 22, 38, 2
_CLONE_NEWNS, _MS_NOSUID_NODEV_NOEXEC, _MS_BIND = 0x20000, 14, 4096
_CAPABILITIES_V3 = struct.pack("Ii", 0x20080522, 0)
# Landlock's calls have the same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = c_long(444), c_long(445), c_long(446)
_WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1 << 1, 1 << 2, 1 << 3, 1 << 14
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
LIST = _READ_DIR
READ = LIST | _READ_FILE
WRITE = READ | _WRITE_FILE | _TRUNCATE | sum(1 << bit for bit in (4, 5, 7, 8, 13))


def _checked(name: str, result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def die_with_parent() -> None:
    _checked("prctl", _prctl(_PR_SET_PDEATHSIG, 9, None, None, None))


def forbid_new_privileges() -> None:
    _checked("prctl", _prctl(_PR_SET_NO_NEW_PRIVS, 1, None, None, None))


def drop_capabilities() -> None:
    _checked("capset", _capset(_CAPABILITIES_V3, bytes(24)))


def unshare_mounts() -> None:
    _checked("unshare", _unshare(_CLONE_NEWNS))


def mount_tmpfs(path: str, options: str) -> None:
    flags = _MS_NOSUID_NODEV_NOEXEC
    _checked("mount", _mount(b"tmpfs", path.encode(), b"tmpfs", flags, options.encode()))


def bind(source: str, target: str) -> None:
    _checked("mount", _mount(source.encode(), target.encode(), None, _MS_BIND, None))


def set_thread_stack(size: int) -> None:
    """Without this, each new thread would reserve as much as the main stack may grow to."""
    attributes = ctypes.create_string_buffer(256)
    _libc.pthread_attr_init(attributes)
    _libc.pthread_attr_setstacksize(attributes, c_long(size))
    _libc.pthread_setattr_default_np(attributes)


class Filter:
    """A compiled seccomp filter, in which `placeholder` stands for the id of the process."""

    def __init__(self, program: bytes, placeholder: int) -> None:
        self._buffer = ctypes.create_string_buffer(program, len(program))
        self._words = memoryview(self._buffer).cast("B").cast("I")
        self._places = [place for place, word in enumerate(self._words) if word == placeholder]
        self._header = struct.pack("HP", len(program) // 8, ctypes.addressof(self._buffer))

    def apply(self) -> None:
        for place in self._places:
            self._words[place] = os.getpid()
        _checked("seccomp", _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, self._header, None, None))


class Ruleset:
    """A Landlock ruleset: every access to a file is refused, but for those allowed here."""

    def __init__(self) -> None:
        version = _checked("Landlock", _syscall(_CREATE_RULESET, None, c_long(0), c_long(1)))
        self._known = (1 << _RIGHTS_BY_VERSION.get(version, 16)) - 1
        handled = struct.pack("Q", self._known)
        self.fd = _checked("Landlock", _syscall(_CREATE_RULESET, handled, c_long(8), c_long(0)))

    def allow(self, paths: Iterable[str], rights: int) -> None:
        for path in paths:
            fd = os.open(path, os.O_PATH)
            allowed = rights & self._known
            if not stat.S_ISDIR(os.fstat(fd).st_mode):
                allowed &= _READ_FILE | _WRITE_FILE | _TRUNCATE
            rule = struct.pack("=Qi", allowed, fd)
            _checked("Landlock", _syscall(_ADD_RULE, c_long(self.fd), c_long(1), rule, c_long(0)))
            os.close(fd)

    def apply(self) -> None:
        _checked("Landlock", _syscall(_RESTRICT_SELF, self.fd, None))
