"""Tools across a fork, and after the trainer has ended."""

import json
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

COMMAND = [sys.executable, str(Path(__file__).with_name("atlas_server.py"))]
START = """
import os, signal, sys
from fairturn.judge import load
from fairturn.parsers import read_rollout

judge = load(sys.argv[1])

def show():
    signal.alarm(90)
    [score] = judge.run([read_rollout("Capital?", "Paris", reference="Paris")])
    print(*(call["result"] for call in score.details["trace"][0]["calls"]), flush=True)

show()
"""


def trainer(scripted, tools, then):
    spec = json.dumps(scripted.spec | {"tools": tools, "cache": False})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", START + then, spec], text=True, **pipes)


def test_tools_work_in_both_processes_after_a_fork(scripted, call_once):
    call_once(
        ("python", {"code": "6*7"}),
        ("calculate", {"expression": "2+3"}),
        ("atlas_capital", {"country": "France"}),
    )
    tools = ["python", "calculate", {"type": "mcp", "command": COMMAND, "tools": ["atlas.capital"]}]
    process = trainer(scripted, tools, "if os.fork():\n    os.wait()\nshow()")
    assert process.communicate()[0] == "42 5 Paris\n" * 3


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [child for listed in lists for child in listed.read_text().split()]
    return children + [further for child in children for further in descendants(child)]


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("killed", [False, True])
def test_no_child_outlives_the_trainer(scripted, call_once, killed):
    call_once(("python", {"code": "1"}), ("stuck", {}))
    tools = ["python", {"type": "mcp", "command": COMMAND, "tools": ["stuck"], "timeout": 0.3}]
    with trainer(scripted, tools, "sys.stdin.read()") as process:
        assert "timed out" in process.stdout.readline()
        started = descendants(process.pid)
        if killed:
            process.send_signal(signal.SIGKILL)
        process.stdin.close()
        process.wait()
    assert len(started) >= 4
    deadline = time.monotonic() + 10
    while any(map(is_running, started)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_running, started))
