"""Degenerate output earns nothing, and verdicts do not depend on where they are asked for."""

import asyncio
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fairturn.parsers import verify

NEEDS_SYMPY = (r"\boxed{\sum_{n=1}^{\infty} 2^{-n}}", "1")
DEFEATS_SYMPY = (
    r"\boxed{\int_0^{\infty} \frac{\sin(x^3) \ln(1 + x^5)}{(1 + x^7 + \cos x)^9} dx}",
    "1",
)
PAIRS = [
    (r"\boxed{\sqrt{2} + \sqrt{3}}", r"\sqrt{5 + 2\sqrt{6}}"),
    (r"\boxed{2 \sin x \cos x}", r"\sin 2x"),
    (r"\boxed{e^{\pi}}", r"\pi^e"),
    (r"\boxed{9^{9^{9^9}}}", "1"),
    ("The answer is Bergen.", "Oslo"),
    NEEDS_SYMPY,
]
EXPECTED = [True, True, False, False, None, True]
COSTLY = [
    "9" * 1500 + "!",
    "2^" * 600 + "2",
    "-" * 1900 + "1",
    r"\sqrt" * 390 + "2",
    r"\sin " * 390 + "x",
    "+".join(rf"\frac{{1}}{{{n}^{{9999}}}}" for n in range(3, 90)),
    "".join(f"({n}000!)" for n in range(1, 15)) * 10,
    r"\sum_{a=1}^{299}\sum_{b=1}^{299}\sum_{c=1}^{299} \sin(abc)",
    r"\prod_{k=1}^{299} k^{9999}",
    r"e^{e^{e^{e^{9}}}}",
    r"\sin(10^{9999})",
    r"\binom{\pi}{99999}",
    r"\gcd(9^{59999}, 7^{69999} + 1)" + r"+\gcd(9^{59999}, 7^{69999} + 1)" * 50,
    ", ".join(rf"\pm x^{{{n}}}" for n in range(60)),
    "".join(rf"|{letter}|" for letter in "abcdfghjklmnopqrstuvwxyz") * 25,
]

linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="reads /proc, and sets a memory cap"
)


def workers_of(pid):
    children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
    return [
        int(c)
        for c in children.split()
        if b"sympy_worker" in Path(f"/proc/{c}/cmdline").read_bytes()
    ]


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(") ")[2][0] != "Z"


@pytest.mark.parametrize("answer", COSTLY, ids=range(len(COSTLY)))
@pytest.mark.parametrize("reference", ["42", "x + 1"])
def test_costly_answers_are_refused_without_sympy(answer, reference):
    verdict = verify(rf"\boxed{{{answer}}}", reference)
    assert not verdict
    assert verdict.step != "sympy"


@linux_only
def test_degenerate_output_earns_nothing_under_a_memory_cap(gold):
    path = gold("cases/degenerate.py")
    code = f"""
import resource, runpy
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from fairturn.parsers import verify
for scale in (1, 10):
    for name, reference, completion in runpy.run_path({str(path)!r})["cases"](scale):
        for kind in ("auto", "math", "text", "choice"):
            assert not verify(completion, reference, kind=kind), (name, kind)
        print(name)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.split()) == 2 * len(list(runpy.run_path(path)["cases"]()))


def test_threads_agree():
    with ThreadPoolExecutor(32) as pool:
        verdicts = list(pool.map(lambda pair: verify(*pair), PAIRS * 32))
    assert [verdict.correct for verdict in verdicts] == EXPECTED * 32
    assert verdicts[: len(PAIRS)] == [verify(*pair) for pair in PAIRS]


def test_an_event_loop_agrees():
    async def run():
        return [verify(*pair).correct for pair in PAIRS]

    assert asyncio.run(run()) == EXPECTED


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_daemon_processes_agree(method):
    assert verify(*NEEDS_SYMPY)  # So that a forked child inherits a running worker.
    with multiprocessing.get_context(method).Pool(1) as pool:
        verdicts = pool.starmap(verify, PAIRS)
    assert [verdict.correct for verdict in verdicts] == EXPECTED
    assert verify(*NEEDS_SYMPY)


def test_sympy_is_stopped_at_its_deadline_and_replaced():
    verdict = verify(*DEFEATS_SYMPY)
    assert (verdict.correct, verdict.step) == (None, "sympy")
    assert "ran out of time" in verdict.reason
    assert verify(*NEEDS_SYMPY)


@linux_only
def test_a_killed_worker_is_replaced():
    assert verify(*NEEDS_SYMPY)
    workers = workers_of(os.getpid())
    assert workers
    for pid in workers:
        os.kill(pid, signal.SIGKILL)
    assert verify(*NEEDS_SYMPY)


@linux_only
@pytest.mark.parametrize(
    "then", ["input()", f"verify(*{DEFEATS_SYMPY!r}); input()"], ids=["idle", "busy"]
)
def test_no_worker_outlives_a_killed_parent(then):
    code = (
        f"from fairturn.parsers import verify; verify(*{NEEDS_SYMPY!r}); print(flush=True); {then}"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        parent.stdout.readline()
        time.sleep(0.1)
        [worker] = workers_of(parent.pid)
        parent.kill()
    give_up = time.monotonic() + 60
    while is_running(worker) and time.monotonic() < give_up:
        time.sleep(0.05)
    assert not is_running(worker)
