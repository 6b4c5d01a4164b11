"""The file of scored rollouts."""

import json
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from fairturn.judge import JudgeError, load
from fairturn.parsers import read_rollouts
from fairturn.training import reward_function


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run" / "log.jsonl"


def rows_of(log):
    return [json.loads(line) for line in log.read_bytes().splitlines()]


def rescored(log, *flags):
    command = [Path(sys.executable).with_name("fairturn"), "score", log, *flags]
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def test_a_row_holds_the_rollout_its_columns_and_its_score(log):
    reward_function(log=log)(
        prompts=["Naïve \ud83d?"],
        completions=["\udc00 \\boxed{7}"],
        answer=["007"],
        level=[np.int64(3)],
        extra=[{"image": object(), "loss": float("nan")}],
        trainer_state=SimpleNamespace(global_step=12),
        environments=[object()],
    )
    [row] = rows_of(log)
    assert row.pop("score")["value"] == 1.0
    assert row.pop("rollout_id")
    assert row == {
        "version": 2,
        **dict.fromkeys(["id", "log_group", "advantage", "evaluation"]),
        "prompt": "Naïve \ud83d?",
        "completion": "\udc00 \\boxed{7}",
        "reference": "007",
        "answer": "007",
        "level": 3,
        "extra": {"image": None, "loss": None},
        "reward": 1.0,
        "step": 12,
    }


def test_the_command_gives_the_same_scores(log, root):
    rows = rows_of(root / "examples/rollouts.jsonl")
    spec = root / "examples/math.yaml"
    reward_function(spec, reference_column="truth", log=log)(
        prompts=[row["prompt"] for row in rows],
        completions=[row["completion"] for row in rows],
        truth=[row["reference"] for row in rows],
        **{decoy: ["0"] * len(rows) for decoy in ("question", "response", "answer", "messages")},
    )
    logged = [(row["score"]["value"], row["score"]["reason"]) for row in rows_of(log)]
    assert [(row["value"], row["reason"]) for row in rescored(log, "--judge", spec)] == logged
    assert len({value for value, _ in logged}) > 2


def test_the_call_that_stops_a_run_is_logged(log, obedient):
    with pytest.raises(JudgeError):
        reward_function(obedient, log=log)(prompts=["a", "b"], completions=["1", "failed"])
    assert [row["reward"] for row in rows_of(log)] == [1.0, None]


def test_a_torn_last_line_costs_only_itself(log, obedient):
    log.parent.mkdir()
    log.write_text('{"version": 1, "pro')
    reward_function(obedient, log=log)(prompts=["a"], completions=["1"])
    torn, whole = log.read_text().splitlines()
    assert (torn, json.loads(whole)["reward"]) == ('{"version": 1, "pro', 1.0)


def test_a_bad_path_is_refused_before_training(tmp_path):
    with pytest.raises(IsADirectoryError):
        reward_function(log=tmp_path)


def test_processes_and_threads_share_a_log(log):
    reward = reward_function("format", log=log)
    call = {"prompts": ["p" * 20_000] * 3, "completions": ["x"] * 3}
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(2, spawn) as processes, ThreadPoolExecutor(4) as threads:
        jobs = [(processes, threads)[n % 2].submit(reward, **call, n=[n] * 3) for n in range(120)]
        for job in jobs:
            job.result()
    written = [row["n"] for row in rows_of(log)]
    assert written[0::3] == written[1::3] == written[2::3]
    assert sorted(written[0::3]) == list(range(120))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_costs_the_log_and_not_the_run(tmp_path, warnings):
    log = tmp_path / "log.jsonl"
    reward = reward_function(log=log)
    log.unlink()
    log.symlink_to("/dev/full")
    for _ in range(2):
        assert reward(["4 + 4?"] * 2, [None, "8"], answer=["8"] * 2) == [0, 1]
    [warning] = warnings()
    assert "No space left" in warning
    log.unlink()
    reward(["4 + 4?"] * 2, [None, "8"], answer=["8"] * 2)
    assert [rollout.final_text for rollout in read_rollouts(log)] == ["", "8"]


def test_rollouts_and_groups_have_names_that_no_other_call_uses(log, obedient):
    reward = reward_function(obedient, log=log)
    for _ in range(2):
        reward(prompts=list("aabbc"), completions=["1", "0", "1", "1", "1"])
    rows = rows_of(log)
    assert len({row["rollout_id"] for row in rows}) == 10
    a, _, b, _, _, c, _, d, _, _ = groups = [row["log_group"] for row in rows]
    assert groups == [a, a, b, b, None, c, c, d, d, None] and len({a, b, c, d, None}) == 5
    expected = [0.707, -0.707, 0, 0, None]
    assert [row["advantage"] for row in rows[:5]] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ["evaluation", "advantage", "rollout_id", "log_group"])
def test_a_column_named_like_a_field_keeps_its_meaning(log, name):
    reward_function(log=log)(["q"] * 2, ["4", "5"], answer=["4"] * 2, **{name: ["x", "y"]})
    assert [rollout.meta[name] for rollout in read_rollouts(log)] == ["x", "y"]
    assert rows_of(log)[0][f"log_{name}"] != "x"


def test_own_ids_groups_and_scores_are_kept(log):
    own = {"sample_id": ["a", "b"], "group_id": ["g", "h"], "score": [3, 4]}
    reward_function(log=log)(["q"] * 2, ["4", "5"], answer=["4"] * 2, **own)
    reward_function(log=log)(["q"], ["4"], answer=["4"], log_evaluation=[True])
    assert [(r.id, r.group) for r in read_rollouts(log)] == [("a", "g"), ("b", "h"), ("3", None)]
    kept = [(row.get("own_score"), row["evaluation"]) for row in rows_of(log)]
    assert kept == [(3, None), (4, None), (None, True)]


@pytest.mark.parametrize("name", ["score", "reward", "step", "version"])
def test_a_judge_of_a_renamed_column_gives_the_same_scores_on_the_log(log, name):
    judge = load({"type": "recorded", "column": name, "scale": [4, 0]})
    state = SimpleNamespace(global_step=2)
    reward = reward_function(judge, log=log)
    assert reward(["q"] * 2, ["a", "b"], trainer_state=state, **{name: [1, 3]}) == [0.75, 0.25]
    rollouts = list(read_rollouts(log))
    assert [score.value for score in judge.run(rollouts)] == [0.75, 0.25]
    assert [one.meta[f"log_{name}"] for one in rollouts] == [row[name] for row in rows_of(log)]


def test_only_a_log_has_its_columns_renamed_back(tmp_path):
    row = {"prompt": "q", "completion": "a", "version": 2, "score": 1, "own_score": 0}
    (tmp_path / "games.jsonl").write_text(json.dumps(row))
    assert [one.meta["score"] for one in read_rollouts(tmp_path / "games.jsonl")] == [1]
