"""The system calls that a program may make, compiled to a seccomp filter."""

import errno
import os
import tempfile
from contextlib import suppress

from .inside.caps import OWN_PID

_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev lseek close close_range dup dup2 dup3
    fstat stat lstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate
    umask brk munmap mremap mprotect madvise msync futex set_robust_list rseq set_tid_address
    membarrier sched_yield sched_getaffinity getcpu exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
    sigaltstack pause alarm setitimer getitimer nanosleep clock_nanosleep clock_gettime
    clock_getres gettimeofday time times getrusage getrlimit getrandom uname sysinfo
    getpid getppid gettid getuid geteuid getgid getegid pipe pipe2 eventfd2 poll ppoll select
    pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    recvfrom recvmsg shutdown getsockname getpeername getsockopt
""".split()
# These report success and do nothing. Programs often raise their own stack limit.
_IGNORED = "setrlimit fsync fdatasync chmod fchmod fchmodat utimensat".split()
# F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, SQLite's locks and F_DUPFD_CLOEXEC.
# Others can send signals, or grow a pipe.
_FCNTLS = (0, 1, 2, 3, 4, 5, 6, 7, 1030)
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX and FIOCLEX.
_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
_CLONE_THREAD, _CLONE_FILES, _CLONE_NAMESPACES = 0x10000, 0x400, 0x7E020000
_MAP_SHARED, _MAP_ANONYMOUS = 0x1, 0x20
_AF_UNIX, _SOCK_STREAM = 1, 1
_OPTIMIZE, _AS_TREE = 8, 2


def compile_filter() -> bytes:
    """Any other call fails as if the kernel lacked it, so that libc falls back where it can."""
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    with suppress(OSError):  # Needs libseccomp 2.5. The kernel loads a tree in a third of the time.
        rules.set_attr(_OPTIMIZE, _AS_TREE)

    def add(action: int, name: str, *conditions: seccomp.Arg) -> None:
        # Negative for a call that this architecture, or this libseccomp, does not have.
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(action, name, *conditions)

    def allow(name: str, *conditions: seccomp.Arg) -> None:
        add(seccomp.ALLOW, name, *conditions)

    def equal(argument: int, value: int) -> seccomp.Arg:
        return seccomp.Arg(argument, seccomp.EQ, value)

    def bits(argument: int, mask: int, value: int) -> seccomp.Arg:
        return seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value)

    for name in _ALLOWED:
        allow(name)
    for name in _IGNORED:
        add(seccomp.ERRNO(0), name)
    allow("prlimit64", equal(0, 0), equal(2, 0))
    add(seccomp.ERRNO(0), "prlimit64", equal(0, 0), seccomp.Arg(2, seccomp.NE, 0))
    for name in ("kill", "tgkill"):
        allow(name, equal(0, OWN_PID))
    for command in _FCNTLS:
        allow("fcntl", equal(1, command))
    for request in _IOCTLS:
        allow("ioctl", equal(1, request))
    # Threads only, and with one table of descriptors, so that its limit holds.
    thread = _CLONE_THREAD | _CLONE_FILES
    allow("clone", bits(0, thread | _CLONE_NAMESPACES, thread))
    # Shared anonymous memory outlives its mapping, and so would escape the memory limit.
    allow("mmap", bits(3, _MAP_SHARED, 0))
    allow("mmap", bits(3, _MAP_ANONYMOUS, 0))
    # For asyncio. A pair of datagram sockets could send to any address.
    allow("socketpair", equal(0, _AF_UNIX), bits(1, 0xF, _SOCK_STREAM))
    allow("sendto", equal(4, 0))
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        allow(name, bits(flags, os.O_ACCMODE | os.O_TRUNC, os.O_RDONLY))
        allow(name, bits(flags, os.O_ACCMODE, os.O_WRONLY))
        allow(name, bits(flags, os.O_ACCMODE, os.O_RDWR))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
