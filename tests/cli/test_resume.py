import json
import os
import signal
import time
from pathlib import Path

import pytest

ROWS = [{"response": str(n), "answer": str(n - n % 2), "group": n // 5} for n in range(1, 201)]
OUT = Path("scores.jsonl")
RUN = ("rows.jsonl", "--out", str(OUT))


@pytest.fixture
def whole(score, save):
    """What a run that nobody interrupts writes."""
    score(save(ROWS), "--out", "whole.jsonl")
    Path("judged.txt").unlink()
    return Path("whole.jsonl").read_bytes()


def stalled_run(score):
    """A run that has written some lines, and hangs on row 150."""
    process = score.start(
        *RUN,
        env=os.environ | {"STALL_AT": "150"},
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    judged, deadline = Path("judged.txt"), time.monotonic() + 30
    while not (judged.exists() and "149" in judged.read_text().split()):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)
    return process


@pytest.mark.parametrize(("stop", "exit_status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_is_finished_with_no_row_lost_or_doubled(score, whole, stop, exit_status):
    process = stalled_run(score)
    process.send_signal(stop)
    said = process.communicate(timeout=30)[1].decode()
    assert process.returncode == exit_status
    assert ("--resume" in said) == (stop == signal.SIGINT)
    assert "Traceback" not in said
    kept = OUT.read_bytes().count(b"\n")
    assert 0 < kept < 150

    Path("judged.txt").unlink()
    status, _, said = score(*RUN, "--resume")
    assert status == 0
    assert OUT.read_bytes() == whole
    assert Path("judged.txt").read_text().split() == [str(n) for n in range(kept + 1, 201)]
    assert f"200 rows ({kept} from an earlier run): 200 scored" in said
    assert "mean 0.5000" in said


def test_a_run_whose_judge_broke_is_finished(score, save):
    save(ROWS)
    judge = "{type: function, call: 'judges:exact'}"
    status, _, said = score(*RUN, judge=judge, env=os.environ | {"BREAK_AT": "150"})
    assert status == 2
    assert "the sandbox is down" in said
    assert "--resume" in said
    assert score(*RUN, "--resume", judge=judge)[0] == 0
    assert [json.loads(line)["id"] for line in OUT.read_text().splitlines()] == [*range(1, 201)]


def test_a_torn_line_is_written_again(score, whole):
    end = whole.index(b"\n", 5000)
    for left in (whole[:3], whole[:end], whole[: end + 1] + b"\0" * 9, whole):
        OUT.write_bytes(left)
        assert score(*RUN, "--resume")[0] == 0
        assert OUT.read_bytes() == whole


def test_a_group_cut_in_two_is_judged_whole_again(score, save):
    save(ROWS)
    score(*RUN, "--resume", judge="judges.py:GroupSize")
    whole = OUT.read_bytes()
    OUT.write_bytes(b"".join(whole.splitlines(keepends=True)[:7]))
    score(*RUN, "--resume", judge="judges.py:GroupSize")
    assert OUT.read_bytes() == whole
    assert whole.count(b'"value": 0.5') == 195


def test_scores_of_another_judge_or_input_are_never_mixed_in(score, save, whole):
    OUT.write_bytes(whole)
    for rows, judge, cause in [
        (ROWS, "format", "line 1: it was written by a different judge"),
        ([*ROWS[:9], ROWS[9] | {"answer": "x"}], "judges.py:Exact", "line 10: it was written for"),
        (ROWS[:9], "judges.py:Exact", "more lines than the input has rows"),
    ]:
        save(rows)
        status, _, said = score(*RUN, "--resume", judge=judge)
        assert status == 2
        assert cause in said
        assert OUT.read_bytes() == whole


def test_an_existing_file_is_replaced_only_on_request(score, whole):
    OUT.write_text("my notes")
    assert score(*RUN)[0] == score(*RUN, "--resume")[0] == 2
    assert OUT.read_text() == "my notes"
    assert score(*RUN, "--overwrite")[0] == 0
    assert OUT.read_bytes() == whole


def test_two_runs_cannot_share_a_file(score, save):
    save(ROWS)
    stalled_run(score)
    before = OUT.read_bytes()
    status, _, said = score(*RUN, "--overwrite")
    assert status == 2
    assert "being written by another run" in said
    assert OUT.read_bytes() == before
