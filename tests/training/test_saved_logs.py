"""A log that was saved again, as a table or by pandas, reads like the log itself."""

import csv
import json
from types import SimpleNamespace

import pytest

from fairturn.benchmarks import watch_log
from fairturn.calibration import calibrate
from fairturn.training import measure_difficulty, reward_function


def teacher(rollout):
    return float("good" in rollout.final_text)


def rows_of(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def save_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def save_table(path, rows, spell=json.dumps, delimiter=","):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        for row in rows:
            writer.writerow({k: spell(v) if isinstance(v, dict) else v for k, v in row.items()})
    return path


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "log.jsonl"
    cascade = {"type": "cascade", "judges": ["answer", teacher], "spot_check": 0.5}
    reward = reward_function(cascade, log=path)
    for step in range(2):
        reward(
            [f"question {step} {n // 2}" for n in range(60)],
            ["it is good", "it is bad"] * 30,
            answer=["match"] * 60,
            completion_ids=[[0] * 3] * 60,
            score=["own"] * 60,
            trainer_state=SimpleNamespace(global_step=step),
        )
    rows = (row | {"evaluation": n % 60 < 2} for n, row in enumerate(rows_of(path)))
    return save_lines(path, rows)


@pytest.fixture(params=["json cells", "python cells", "float counts"])
def saved(request, log, tmp_path):
    rows = rows_of(log)
    if request.param != "float counts":
        spell = json.dumps if request.param == "json cells" else repr
        return save_table(tmp_path / "log.csv", rows, spell)
    floats = ({k: float(v) if type(v) is int else v for k, v in row.items()} for row in rows)
    return save_lines(tmp_path / "log.jsonl", floats)


def test_difficulty_writes_the_user_s_columns_under_their_own_names(saved):
    report = measure_difficulty(saved, logged=True)
    assert [question.pass_rate for question in report.questions] == [0.5] * 60
    assert report.rows[0] == {
        "prompt": "question 0 0",
        "answer": "match",
        "reference": "match",
        "score": "own",
    }


def test_watch_gives_the_same_steps(log, saved):
    steps = watch_log(saved).as_json()["steps"]
    assert steps == watch_log(log).as_json()["steps"]
    assert [(step["rollouts"], step["tokens"]) for step in steps] == [(58, 3)] * 2


def test_calibrate_finds_the_cascade(saved):
    facts = calibrate(saved, teacher).as_json()["log"]
    assert facts["teacher_verdicts"] == 116
    assert facts["left_out"] == {"outside the cascade or for evaluation": 4}


def test_watch_reads_a_decimal_comma_and_names_a_reward_that_it_cannot_read(tmp_path, warnings):
    rewards = ["0,5", "0,250", "1,250", ""]
    rows = [{"prompt": "q", "completion": "a", "step": 0, "reward": one} for one in rewards]
    [step] = watch_log(save_table(tmp_path / "log.csv", rows, delimiter=";")).as_json()["steps"]
    assert step["reward"] == 0.375
    assert [text for text in warnings() if "'1,250' is not a plain number" in text]
