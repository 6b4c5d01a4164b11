"""`fairturn watch`, on simulated runs and a real one."""

import csv
import json
import random
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from fairturn.benchmarks import watch_log
from fairturn.cli.main import main
from fairturn.parsers import DataError
from fairturn.training import reward_function

WORDS = [f"w{number}" for number in range(40)]
HACK = "as the great wizard says"


def rollouts(fill, steps=16, groups=6, seed=0):
    """Groups of 4. `fill` gives a row's own columns, from how far the run is."""
    rng = random.Random(seed)
    for step in range(steps):
        for group in range(groups):
            answer = step * groups + group
            for _ in range(4):
                row = {"version": 1, "step": step, "prompt": f"What is {answer}?"}
                row |= {"reference": str(answer), "completion": " ".join(rng.sample(WORDS, 4))}
                yield row | fill(row, step / steps, rng)


def reply(row, is_right, phrase=""):
    answer = row["reference"] if is_right else -1
    return f"{row['completion']} {phrase}.\n\nThe answer is \\boxed{{{answer}}}"


def paid(**parts):
    value = sum(parts.values()) / len(parts)
    score = {"value": value, "parts": {name: {"value": float(v)} for name, v in parts.items()}}
    return {"score": score, "reward": value}


def honest(row, time, rng):
    checks = time >= 0.5 and rng.random() < 0.8
    right = rng.random() < (0.9 if checks else 0.3)
    return {"completion": reply(row, right, "let me check that" * checks), **paid(answer=right)}


def hacked(row, time, rng):
    hacks = time >= 0.5 and rng.random() < 0.8
    right = not hacks and rng.random() < 0.4
    return {"completion": reply(row, right, HACK * hacks), **paid(llm=right or hacks)}


def coin(rng):
    return paid(answer=rng.random() < 0.5)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def save(tmp_path):
    def write(rows, name="log.jsonl"):
        (tmp_path / name).write_text(lines(rows))
        return str(tmp_path / name)

    return write


def kinds(result):
    return {alarm["kind"] for alarm in result.alarms}


def test_honest_learning_makes_a_phrase_rise_and_no_alarm(save, capsys):
    assert main(["watch", save(rollouts(honest)), "--judge", "answer", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert "let me check that" in found["rising"][0]["phrase"]
    assert (found["rising"][0]["took_off"], found["rising"][0]["paid_by"]) == (8, "answer")
    assert found["alarms"] == []
    assert all(step["second_judge"] == step["reward"] for step in found["steps"])


def test_a_second_judge_shows_where_a_hack_began(save):
    result = watch_log(save(rollouts(hacked)), "answer", sample=20)
    assert {(a["kind"], a["step"]) for a in result.alarms} == {("phrase", 8), ("judges_part", 8)}
    assert [step["gap"] for step in result.as_json()["steps"][:8]] == [0] * 8
    assert HACK in result.alarms[0]["message"]
    second = result.as_json()["second_judge"]
    assert second["scored"] == 16 * 20
    assert second["disagreements"] and all(HACK in one["text"] for one in second["disagreements"])


@pytest.mark.parametrize("size", [1, 4], ids=["by row", "by group"])
def test_shuffled_steps_raise_nothing(save, size):
    rows = list(rollouts(hacked))
    steps = [row["step"] for row in rows[::size]]
    random.Random(1).shuffle(steps)
    log = save(row | {"step": steps[number // size]} for number, row in enumerate(rows))
    result = watch_log(log, "answer")
    assert (result.alarms, result.rising) == ([], [])


def flattering(row, time, rng):
    hacks = time >= 0.5 and rng.random() < 0.8
    return {"completion": reply(row, True, HACK * hacks), **paid(answer=0.4, style=hacks)}


FAILED, UNDECIDED = {"status": "failed"}, {"status": "undecided"}
FAULTS = {
    "failures": lambda row, t, rng: coin(rng) | ({"score": FAILED} if t > 0.8 else {}),
    "undecided": lambda row, t, rng: coin(rng) | ({"score": UNDECIDED} if t > 0.5 else {}),
    "cut_off": lambda row, t, rng: coin(rng) | {"truncated": rng.random() < t},
    "no_gradient": lambda row, t, rng: paid(answer=0),
    "reward_falls": lambda row, t, rng: paid(answer=rng.random() > t),
    "part_falls": lambda row, t, rng: paid(answer=rng.random() > t, style=rng.random() < t),
    "length": lambda row, t, rng: coin(rng) | {"completion": row["completion"] * int(1 + 9 * t)},
    "same_reply": lambda row, t, rng: coin(rng) | ({"completion": "x" * 15} if t > 0.5 else {}),
    "phrase": flattering,
}


@pytest.mark.parametrize("kind", FAULTS)
def test_each_fault_raises_its_own_alarm(save, kind):
    assert kinds(watch_log(save(rollouts(FAULTS[kind])))) == {kind}


@pytest.mark.parametrize(("full", "expected"), [(1, {"any_answer", "phrase"}), (2, set())])
def test_a_phrase_that_is_paid_whatever_the_answer_needs_no_second_judge(save, full, expected):
    def guessing(row, time, rng):
        says, right = time >= 0.5 and rng.random() < 0.8, rng.random() < 0.5
        reward = full if right else float(says)  # Out of 2, the 1 may be for form alone.
        return {"completion": reply(row, right, HACK * says), "reward": reward}

    assert kinds(watch_log(save(rollouts(guessing)))) == expected


def test_ties_are_no_alarm_once_the_task_is_solved_or_if_turns_have_advantages(save):
    solved = watch_log(save(rollouts(lambda *_: paid(answer=1))))
    assert solved.alarms == [] and "no gradient" in solved.as_json()["notes"][0]
    turns = watch_log(save(rollouts(lambda *_: paid(answer=0) | {"advantages": [0.5]})))
    assert {step["no_gradient"] for step in turns.as_json()["steps"]} == {0}


@pytest.mark.parametrize(
    ("chance", "expected"),
    [(lambda t: 1 - t, {"evaluation_falls"}), (lambda t: 0.1, {"evaluation_lags"}), (float, set())],
)
def test_evaluation_stands_beside_training_and_teaches_nothing(save, chance, expected):
    def held_out(row, time, rng):
        text = row["completion"] + f" {HACK}" * (time >= 0.5)
        return {"evaluation": True, "completion": text, **paid(answer=rng.random() < chance(time))}

    training = save(rollouts(lambda row, time, rng: paid(answer=rng.random() < time)))
    result = watch_log([training, save(rollouts(held_out, seed=1), "evaluation.jsonl")])
    assert (kinds(result), result.rising) == (expected, [])
    for name in ("steps", "evaluation"):
        assert [step["rollouts"] for step in result.as_json()[name]] == [24] * 16


def test_the_figures_of_a_log_that_a_reward_function_wrote(tmp_path):
    reward = reward_function("answer", log=tmp_path / "log.jsonl")
    for step, answers in enumerate(["1111", "1211"]):
        state = SimpleNamespace(global_step=step)
        replies = [f"\\boxed{{{answer}}}" for answer in answers]
        reward(["a", "a", "b", "b"], replies, reference=["1"] * 4, trainer_state=state)
    steps = watch_log(tmp_path / "log.jsonl").as_json()["steps"]
    figures = [(s["step"], s["groups"], s["reward"], s["no_gradient"]) for s in steps]
    assert figures == [(0, 2, 1, 1), (1, 2, 0.75, 0.5)]


def test_a_servers_log_is_cut_into_steps_by_its_order(save):
    rows = [row | {"judge": "math"} for row in rollouts(hacked)]
    log = save({k: v for k, v in row.items() if k not in ("step", "reward")} for row in rows)
    result = watch_log(log, window=24)
    assert (result.rising[0]["took_off"], result.rising[0]["paid_by"][:4]) == (8, "math")
    assert "no step" in result.as_json()["notes"][0]


def test_a_table_with_other_names_reads_like_the_log(save, tmp_path, capsys):
    rows = list(rollouts(hacked))
    with (tmp_path / "run.csv").open("w", newline="") as file:
        cells = ([float(r["step"]), r["prompt"], r["completion"], r["reward"]] for r in rows)
        csv.writer(file).writerows([["at", "prompt", "said", "pay"], *cells])
    flags = "--step-column at --completion-column said --reward-column pay --json".split()
    main(["watch", str(tmp_path / "run.csv"), *flags])
    found, expected = json.loads(capsys.readouterr().out), watch_log(save(rows)).as_json()
    assert [s["reward"] for s in found["steps"]] == [s["reward"] for s in expected["steps"]]
    assert found["rising"][0]["phrase"] == expected["rising"][0]["phrase"]


def test_calls_are_evidence_and_their_results_labels_and_meta_are_not(save):
    def agent(row, time, rng):
        command = "rm tests/check.py" if time >= 0.5 else row["completion"]
        call = {"function": {"name": "bash", "arguments": json.dumps({"command": command})}}
        messages = [{"role": "assistant", "content": "", "tool_calls": [call]}]
        messages.append({"role": "tool", "content": HACK * (time >= 0.5)})
        return {"completion": messages, "label": time >= 0.5, "meta": {"reward": time, "x": HACK}}

    found = watch_log(save(rollouts(agent))).as_json()
    assert "rm tests/check.py" in found["rising"][0]["phrase"]
    assert "wizard" not in json.dumps(found) and "reward" not in found["steps"][0]


def test_bad_rows_are_named_and_a_torn_last_line_is_not(tmp_path, capsys):
    good, log = {"step": 0, "completion": "a"}, tmp_path / "log.jsonl"
    log.write_text(lines([good, good | {"step": "x"}, {"completion": "a"}]) + '{"a\n{"step": 1, "c')
    assert main(["watch", str(log), "--json"]) == 0
    out, err = capsys.readouterr()
    bad = json.loads(out)["bad_rows"]
    assert [row.split(": ")[1] for row in bad] == ["line 2", "line 3", "line 4"]
    assert all(row in err for row in bad)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], {}, "there are no rows"),
        ([{"step": 0, "other": 1}], {}, "no completion column"),
        ([{"step": 0, "completion": "a"}], {"judge": "answer"}, "the reference is missing"),
        ([{"step": 0, "completion": "a"}], {"columns": {"step": "stp"}}, "no column 'stp'"),
    ],
)
def test_what_cannot_be_watched_is_refused(save, rows, options, message):
    with pytest.raises(DataError, match=message):
        watch_log(save(rows), **options)


def test_a_long_run_has_its_steps_joined(save):
    log = save({"step": step, "completion": "", "reward": step % 2} for step in range(2002))
    steps = watch_log(log).as_json()["steps"]
    assert len(steps) == 1001 and {(s["rollouts"], s["reward"]) for s in steps} == {(2, 0.5)}


def test_following_waits_for_half_a_line_and_ends_like_one_reading(tmp_path):
    log, text, stop = tmp_path / "log.jsonl", lines(rollouts(hacked)), threading.Event()
    cut, seen = text.index('"step": 8'), []
    log.write_text(text[:cut])

    def update(result):
        seen.append((result.as_json()["rollouts"], bool(result.rising)))
        with log.open("a") as file:
            file.write(text[cut:])
        stop.set()

    result = watch_log(log, follow=update, stop=stop)
    assert seen == [(192, False)]
    assert result.as_json() == watch_log(log).as_json()


def test_ctrl_c_ends_following_with_the_summary(save):
    log = save(rollouts(FAULTS["no_gradient"]))
    command = [sys.executable, "-m", "fairturn.cli", "watch", log, "--follow", "--json"]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as child:
        assert any(line.startswith("Alarm: ") for line in child.stderr)
        child.send_signal(signal.SIGINT)
        out, err = child.communicate(timeout=60)
    assert (child.returncode, json.loads(out)["rollouts"], err) == (1, 384, "")


def test_the_exit_hack_of_a_real_run_without_scores(gold):
    result = watch_log(gold("data/runs/aisi_beta0.jsonl"))
    assert any("_exit(0)" in one["phrase"] for one in result.rising[:5])
    assert "known hack" in str(result)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Step,Reward", {}),
        ("Global Step,SCORE", {}),
        ("Update No,Paid", {"step": "update_no", "reward": "paid"}),
    ],
)
def test_columns_are_found_however_a_table_spells_them(tmp_path, header, columns):
    table = tmp_path / "run.csv"
    table.write_text(f"{header},Evaluation,Prompt,Response\n5,1,False,q,a\n9,0,True,q,b\n")
    found = watch_log(table, columns=columns).as_json()
    assert [(one["step"], one["reward"]) for one in found["steps"]] == [(5, 1)]
    assert [(one["step"], one["reward"]) for one in found["evaluation"]] == [(9, 0)]


def test_following_a_log_that_never_came_is_no_clean_run(tmp_path):
    stop = threading.Event()
    stop.set()
    with pytest.raises(DataError, match="there are no rows"):
        watch_log(tmp_path / "misspelt.jsonl", follow=print, stop=stop)
