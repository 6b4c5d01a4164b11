"""What `make demo` shows."""

import json
import re
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@pytest.fixture(scope="module")
def shown(root, out):
    command = [sys.executable, root / "examples/demo.py", "--out", out]
    return subprocess.check_output(command, text=True)


def test_each_reward_comes_with_its_reason(shown, root):
    verdicts = re.findall(r"^  reward  (\S+) \((\w+)\): \S", shown, re.MULTILINE)
    rows = map(json.loads, (root / "examples/rollouts.jsonl").read_bytes().splitlines())
    for row, (reward, status) in zip(rows, verdicts, strict=True):
        if row["id"] == "paraphrase":  # Right, but only a model can tell.
            assert (reward, status) == ("0", "undecided")
        else:
            assert float(reward) == row["label"], row["id"]


def test_turn_credit_turns_both_misleading_advantages_round(shown):
    assert re.search(r"^found-but-misread +-\S+ +-\S+ +\+\S+ +-", shown, re.MULTILINE)
    assert re.search(r"^dummy-search-lucky-guess +\+\S+ +\+\S+ +-\S+ +\+", shown, re.MULTILINE)


def test_the_benchmark_and_the_audit_tell_the_two_judges_apart(shown, out):
    ours, naive = (re.search(rf"^{n} +([\d.]+)%", shown, re.M)[1] for n in ("answer", "contains"))
    assert float(ours) > float(naive)
    assert "answer    none" in shown and re.search(r"^contains .*several_answers", shown, re.M)
    assert "several_answers" in (out / "audit.html").read_text()
    assert "only-in-thinking" in (out / "bench.html").read_text()


def test_the_watch_names_the_hack_of_a_real_run(shown, out):
    assert re.search(r"^  1\. .*All checks passed", shown, re.M)
    assert "All checks passed" in (out / "watch.html").read_text()
