import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

from fairturn.cli import main

JUDGES = """
import os
import time

from fairturn.judge import Judge, Score


def exact(rollout):
    if rollout.final_text == os.environ.get("STALL_AT"):
        time.sleep(60)
    if rollout.final_text == os.environ.get("BREAK_AT"):
        raise RuntimeError("the sandbox is down")
    with open("judged.txt", "a", errors="replace") as judged:
        print(rollout.id, file=judged)
    return float(rollout.final_text in rollout.references)


class Exact(Judge):
    needs_reference = property(lambda self: True)

    async def score(self, rollout):
        if rollout.final_text == "?":
            return Score.undecided("unclear")
        return Score(value=exact(rollout))


class GroupSize(Judge):
    needs_groups = property(lambda self: True)

    async def score_many(self, rollouts):
        groups = [rollout.group for rollout in rollouts]
        return [Score(value=groups.count(group) / 10) for group in groups]
"""


class Command:
    """`fairturn score`, in a scratch folder that holds some judges."""

    def __init__(self):
        self.started = []

    def start(self, *arguments, judge="judges.py:Exact", **options):
        command = [sys.executable, "-m", "fairturn.cli", *words(arguments, judge)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.started.append(subprocess.Popen(command, **pipes | options))
        return self.started[-1]

    def __call__(self, *arguments, judge="judges.py:Exact", input=None, **options):
        """It is a process of its own only if it is given standard input or an environment."""
        if input is None and not options:
            status, out, said = in_this_process(words(arguments, judge))
        else:
            process = self.start(*arguments, judge=judge, **options)
            out, err = process.communicate(input, timeout=60)
            status, said = process.returncode, err.decode()
        return status, [json.loads(line) for line in out.splitlines()], said


def words(arguments, judge):
    return ["score", *arguments, "--judge", json.dumps({"type": judge}) if "." in judge else judge]


def in_this_process(command):
    out = io.TextIOWrapper(io.BytesIO(), write_through=True)
    with redirect_stdout(out), redirect_stderr(io.StringIO()) as said:
        status = main(command)
    return status, out.buffer.getvalue(), said.getvalue()


@pytest.fixture
def score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("judges.py").write_text(JUDGES)
    command = Command()
    yield command
    for process in command.started:
        with process:
            process.kill()


@pytest.fixture
def save(tmp_path):
    def write(rows):
        text = "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows)
        (tmp_path / "rows.jsonl").write_text(text)
        return "rows.jsonl"

    return write


@pytest.fixture(autouse=True)
def few_slow_resamples():
    """They take over a second for each judge, and no test here reads their intervals."""
    with patch("fairturn.benchmarks.scoring.figures.SLOW_RESAMPLES", 3):
        yield
