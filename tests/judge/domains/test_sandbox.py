"""The local sandbox, in each set-up that this machine allows.

Guards are tried only on files, listeners and processes that the tests make.
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from fairturn.judge import JudgeError
from fairturn.judge.sandbox.cpython import client, launch
from fairturn.judge.sandbox.cpython.client import Limits, Sandbox, SandboxDownError, open_sandbox

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")

RUNNER = """
import os, sys

def run(fds):
    source = os.read(fds[0], 1 << 16)
    os.dup2(fds[1], 0)
    os.dup2(fds[2], 1)
    try:
        exec(source, {"__name__": "__main__"})
    except Exception as error:
        print("refused" if isinstance(error, (OSError, MemoryError)) else repr(error))
    sys.stdout.flush()
"""
SLEEP = "import time; print('up', flush=True); time.sleep(60)"


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    path = tmp_path_factory.mktemp("sandbox") / "runner.py"
    path.write_text(RUNNER)
    return path


@pytest.fixture(scope="module", params=launch.SETUPS, ids=["all", "disk", "bwrap", "landlock"])
def box(request, runner):
    box = Sandbox(request.param, [runner])
    try:
        box.check()
    except SandboxDownError as error:
        # A machine may lack a part, but a guard that does not hold is our fault.
        assert "a program could" not in str(error)
        pytest.skip(f"this machine does not allow {box.description}: {error}")
    yield box
    box.close()


@pytest.fixture(scope="module")
def best(runner):
    try:
        return open_sandbox([runner])
    except JudgeError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


def in_memory(text):
    fd = os.memfd_create("text")
    os.pwrite(fd, text.encode(), 0)
    return fd


@contextmanager
def started(box, source, stdin="", numpy=False, **limits):
    output, theirs = os.pipe()
    fds = [in_memory(textwrap.dedent(source)), in_memory(stdin), theirs]
    with box.start("runner:run", fds, Limits(**limits), numpy) as child, open(output) as lines:
        for fd in fds:
            os.close(fd)
        yield child, lines


def run(box, source, **options):
    """What a program printed, or else its status."""
    with started(box, source, **options) as (child, lines):
        status = child.wait(60).status
        return status or lines.read().strip()


def is_gone(process):
    for _ in range(2000):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


ORDINARY = {
    "open": "print(open(0).read())",
    "read": "import os; print(os.read(0, os.fstat(0).st_size).decode())",
    "device": "print(open('/dev/stdin').read())",
    "mmap": "import mmap; print(mmap.mmap(0, 0, access=mmap.ACCESS_READ).read().decode())",
    "exit": "print(input(), flush=True); exit()",
    "stack limit": """
        import resource
        resource.setrlimit(resource.RLIMIT_STACK, (-1, -1))
        print(7)""",
    "large thread": """
        import threading
        threading.stack_size(1 << 30)
        thread = threading.Thread(target=print, args=[7])
        thread.start(); thread.join()""",
    "thread pool": """
        from concurrent.futures import ThreadPoolExecutor
        import time
        print(len(list(ThreadPoolExecutor(32).map(time.sleep, [0.03] * 32))) - 25)""",
    "files": """
        import os, shutil, tempfile
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as file:
            with open("a", "w") as a: a.write("7")
            print(open(shutil.copy("a", folder)).read(), file=open(os.devnull, "w"))
            print(open(f"{folder}/a").read())""",
    "import": "import importlib; importlib.invalidate_caches(); import statistics; print(7)",
    "asyncio": "import asyncio; print(asyncio.run(asyncio.sleep(0.001, 7)))",
    "libraries": """
        import decimal, hashlib, sqlite3, uuid, zlib
        hashlib.sha256(zlib.compress(uuid.uuid4().bytes))
        base = sqlite3.connect("base")
        base.executescript("create table t(a); insert into t values (7)")
        print(decimal.Decimal(*base.execute("select a from t").fetchone()))""",
    "own signals": """
        import os, signal, time
        signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGUSR1))
        signal.signal(signal.SIGUSR1, lambda *_: print(7))
        os.kill(os.getpid(), signal.SIGALRM); time.sleep(0.001)""",
    "numpy": "import numpy; print(round(numpy.linalg.det(numpy.diag([7.0, 1.0]))))",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_program_works(box, name):
    assert run(box, ORDINARY[name], stdin="7") == "7"


def test_recursion_goes_a_million_deep(best):
    source = """
        import functools, sys
        sys.setrecursionlimit(1 << 30)
        plain = lambda n: n and 1 + plain(n - 1)
        cached = functools.cache(lambda n: n and 1 + cached(n - 1))
        print(plain(10**6), cached(10**5 * 3 if sys.version_info < (3, 12) else 300) > 0)"""
    assert run(best, source) == "1000000 True"


def test_children_share_a_hash_seed_but_no_random_numbers(best):
    source = "import random, numpy; print(hash('a'), random.random(), numpy.random.random())"
    first, second = (run(best, source, numpy=True).split() for _ in range(2))
    assert [a == b for a, b in zip(first, second, strict=True)] == [True, False, False]


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path).read()",
        "open(path, 'a').write('x')",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(path, 0)",
        "os.unlink(path)",
        "os.rename(path, 'mine')",
        "os.link(path, 'mine')",
        "os.listdir(os.path.dirname(path))",
        "open(path + '.new', 'w')",
        "os.chmod(path, 0o777); open(path)",
    ],
)
def test_a_file_of_the_user_is_out_of_reach(box, tmp_path, attempt):
    file = tmp_path / "secret"
    file.write_text("kept")
    file.chmod(0o600)
    assert run(box, f"import os; path = {str(file)!r}; {attempt}") == "refused"
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("kept", 0o600)
    assert list(tmp_path.iterdir()) == [file]


def test_other_packages_and_the_project_are_out_of_reach(box):
    beside_the_library = Path(os.__file__).parent.glob("*-packages/*/__init__.py")
    for path in (pytest.__file__, __file__, *(p for p in beside_the_library if "pip" in p.parts)):
        assert run(box, f"open({str(path)!r})") == "refused"


def test_a_child_has_only_its_own_environment_and_descriptors(box, monkeypatch):
    monkeypatch.setenv("A_SECRET", "1")
    box.close()
    source = """
        import os
        def is_open(fd):
            try: return bool(os.fstat(fd))
            except OSError: return False
        print("A_SECRET" in os.environ, *filter(is_open, range(200)))"""
    with started(box, SLEEP):
        assert run(box, source) == "False 0 1 2 3 4 5"


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_a_listener_is_out_of_reach(box, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else "")
        if kind == "SOCK_STREAM":
            listener.listen()
        for make in (f"socket({family}, {kind})", f"socketpair({family}, {kind})[0]"):
            source = f"from _socket import *; {make}.connect({listener.getsockname()!r})"
            assert run(box, source) == "refused"


@pytest.mark.parametrize(
    "attempt",
    [
        "os.kill(pid, 9)",
        "os.pidfd_open(pid)",
        "fcntl.fcntl(1, fcntl.F_SETOWN, pid)",
        "resource.prlimit(pid, resource.RLIMIT_CPU, (0, 0))",
        "os.setpriority(os.PRIO_PROCESS, pid, 19)",
        "open(f'/proc/{pid}/mem', 'rb')",
        "open(f'/proc/{pid}/fd/3')",
        "open(f'/proc/{pid}/cwd/secret')",
        "os.listdir(folder)[0:1] == ['secret'] or open('absent')",
    ],
)
def test_a_sibling_is_out_of_reach(box, attempt):
    sibling = "import os; open('secret', 'w'); print((os.getpid(), os.getcwd()), flush=True);"
    with started(box, sibling + SLEEP) as (child, lines):
        source = f"import fcntl, os, resource; pid, folder = {lines.readline()}{attempt}"
        assert run(box, source) == "refused"
        assert child.wait(0) is None


@pytest.mark.parametrize(
    "attempt",
    [
        "os.fork() or os._exit(0)",
        "os.execv(sys.executable, ['python', '-V'])",
        "bytes(200 << 20)",
        "resource.setrlimit(resource.RLIMIT_AS, (-1, -1)); bytes(200 << 20)",
        "os.memfd_create('a')",
        "mmap.mmap(-1, 4096)",
        "[os.pipe() for _ in range(100)]",
        "fcntl.fcntl(os.pipe()[0], fcntl.F_SETPIPE_SZ, 1 << 20)",
        "with open('a', 'wb') as file: file.write(bytes(2 << 20))",
    ],
)
def test_the_kernel_refuses_what_is_past_a_limit(box, attempt):
    source = f"import fcntl, mmap, os, resource, sys\n{attempt}"
    assert run(box, source, memory_mb=100, file_mb=1) == "refused"


@pytest.mark.parametrize(
    "attempt",
    [
        "for n in range(8): os.write(os.open(str(n), CREATE), bytes(1 << 19))",
        "for n in range(8): os.write(os.open('a', CREATE), bytes(1 << 19)); os.unlink('a')",
        "for n in range(1100): os.mkdir(str(n))",
        "for n in range(1100): os.mkdir('deeper'); os.chdir('deeper')",
        "for n in range(70): _thread.start_new_thread(time.sleep, (20,))",
    ],
)
def test_too_many_files_or_threads_end_a_program(box, attempt):
    source = f"import _thread, os, time; CREATE = os.O_CREAT | os.O_RDWR\n{attempt}\ntime.sleep(20)"
    assert run(box, source, file_mb=1) in ("refused", -signal.SIGKILL)
    assert run(box, "import os; print(os.listdir())") == "[]"


def test_cpu_time_is_capped_and_reported(best):
    with (
        started(best, "while True: pass", cpu_seconds=1) as (spinning, _),
        started(best, SLEEP) as (sleeping, _),
    ):
        ended = spinning.wait(60)
        assert ended.status == -signal.SIGXCPU
        assert sleeping.usage().cpu < 0.5 < ended.cpu == spinning.usage().cpu < 2


def test_waiting_for_a_core_is_told_apart_from_running(runner, best):
    box, cores = Sandbox(best._setup, [runner]), os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        box.check()
    finally:
        os.sched_setaffinity(0, cores)
    source = "import time\nwhile time.process_time() < 0.3: pass\n" + SLEEP
    with started(box, "while True: pass"), started(box, source) as (child, lines):
        lines.readline()
        usage = child.usage()
    box.close()
    assert usage.cpu >= 0.3
    assert usage.waited > 0.15


@pytest.mark.parametrize(
    ("source", "status"),
    [("raise SystemExit(3)", 3), ("import os; os._exit(4)", 4), ("import os; os.abort()", -6)],
)
def test_the_status_is_reported(best, source, status):
    assert run(best, source) == status


def test_a_child_is_killed_on_request_and_on_leaving_the_block(box):
    with started(box, SLEEP) as (child, _):
        assert child.wait(0.01) is None
        child.kill()
        child.usage()
        assert child.wait(60).status == -signal.SIGKILL
    with started(box, SLEEP) as (child, lines):
        lines.readline()
        output = os.dup(lines.fileno())
    with open(output) as rest:
        assert rest.read() == ""


def test_a_dead_server_is_the_sandbox_s_fault_and_is_replaced(box):
    with started(box, SLEEP) as (child, lines):
        lines.readline()
        top = psutil.Process(box._server(False)._running.process.pid)
        confined = top.children(recursive=True)[-1]
        confined.parent().kill()
        with pytest.raises(SandboxDownError):
            child.wait(60)
        assert is_gone(confined)
    assert run(box, "print(7)") == "7"


def test_a_child_that_cannot_be_set_up_is_the_sandbox_s_fault(best):
    with best.start("runner:absent") as child, pytest.raises(SandboxDownError, match="absent"):
        child.wait(60)


def test_many_threads_share_a_sandbox(best):
    best.close()  # The server must outlive the thread that starts it.
    with ThreadPoolExecutor(8) as pool:
        printed = list(pool.map(lambda n: run(best, f"print({n})"), range(64)))
    assert printed == list(map(str, range(64)))


def test_children_die_with_their_owner_though_its_fork_lives_on(best, tmp_path):
    (tmp_path / "idle.py").write_text("import time\ndef run(fds): time.sleep(60)")
    source = f"""
        import os, sys
        from fairturn.judge.sandbox.cpython.client import open_sandbox
        box = open_sandbox([{str(tmp_path / "idle.py")!r}])
        with box.start("idle:run") as child:
            child.usage()
            if os.fork() == 0:
                box.check()
                box.close()
                print(os.getpid(), flush=True)
            sys.stdin.read()"""
    command = [sys.executable, "-c", textwrap.dedent(source)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        fork = int(owner.stdout.readline())
        others = [p for p in psutil.Process(owner.pid).children(recursive=True) if p.pid != fork]
        owner.kill()
        assert len(others) >= 2
        assert all(map(is_gone, others))


def test_scratch_folders_on_disk_are_removed(box, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    box.close()
    assert run(box, "import os; os.makedirs('a/b'); os.mkdir('a/b/c', 0); print(7)") == "7"
    box.close()
    assert list(tmp_path.iterdir()) == []


def test_a_set_up_whose_guards_do_not_hold_is_refused_with_the_remedy(best, monkeypatch):
    weak = launch.Setup("seccomp alone", bubblewrap=False, landlock=False, own_mounts=False)
    monkeypatch.setattr(client, "SETUPS", [weak])
    with pytest.raises(JudgeError, match=r"(?s)Install bubblewrap.*could read a file outside"):
        open_sandbox([Path(launch.__file__).with_name("__init__.py")])


@pytest.mark.parametrize(
    ("lacks", "chosen"),
    [
        (["namespaces"], "Landlock and seccomp"),
        (["Landlock"], "bubblewrap and seccomp"),
        (["namespaces", "Landlock"], "No sandbox works"),
    ],
)
def test_the_set_up_follows_what_the_machine_allows(best, lacks, chosen):
    if best.description != launch.SETUPS[0].description:
        pytest.skip("this machine lacks a part already")
    source = f"""
        import errno, pyseccomp as s
        from fairturn.judge.sandbox.cpython.client import JudgeError, open_sandbox
        machine, new_user = s.SyscallFilter(s.ALLOW), 0x10000000
        if "namespaces" in {lacks}:  # As Docker's default profile does.
            machine.add_rule(s.ERRNO(errno.EPERM), "clone", s.Arg(0, s.MASKED_EQ, *[new_user] * 2))
        if "Landlock" in {lacks}:
            machine.add_rule(s.ERRNO(errno.ENOSYS), 444)
        machine.load()
        try: print(open_sandbox().description)
        except JudgeError as error: print(error)"""
    printed = subprocess.check_output([sys.executable, "-c", textwrap.dedent(source)], text=True)
    assert printed.startswith(chosen)
