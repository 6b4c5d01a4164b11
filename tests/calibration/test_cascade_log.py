"""Learning from the log of a real cascade: a verifier, a tiny model and a scripted LLM."""

import json
import random
import re
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from endpoint import Endpoint
from judge_servers import ScriptedServer
from toy_task import QUICK, save, text

from fairturn.benchmarks.gold.reader import question_id
from fairturn.benchmarks.gold.split import part_of
from fairturn.calibration import calibrate, train
from fairturn.calibration.model.provenance import trained_questions
from fairturn.cli import main
from fairturn.judge import Judge, Score, SpecError, load
from fairturn.parsers import DataError, read_rollout
from fairturn.training import reward_function

STEPS, BATCH, RATE = 8, 200, 0.5
PRICE = 100 * 10 / 1e6 + 10 * 100 / 1e6
TRAINING = QUICK | {"hacks": [], "harden": 0}


def is_right(reply):
    """The old model knows nothing of "three", and so pays for some wrong replies."""
    return reply.endswith("good") and "three" not in reply


def truth(rollout):
    return float(is_right(rollout.final_text))


def old_model(folder):
    """It pays what it likes and passes on the rest, so the LLM's own rows are all wrong ones."""
    model = {"type": "reward_model", "model": str(folder)}
    return {"type": "calibrated", "judge": model, "curve": {"method": "temperature"}, "low": 0}


def run(judge, log, steps=range(STEPS), **columns):
    reward = reward_function(judge, log=log, on_failure=0)
    for step in steps:
        draw = random.Random(step)
        replies = ["match" if n % 10 == 0 else text(n % 2, draw) for n in range(BATCH)]
        reward(
            prompts=[f"thing {step * BATCH + n}" for n in range(BATCH)],
            completions=replies,
            answer=["match"] * BATCH,
            trainer_state=SimpleNamespace(global_step=step),
            **{name: [value] * BATCH for name, value in columns.items()},
        )
    return log


def lines(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def cascade(folder, last=truth, rate=RATE):
    return {"type": "cascade", "judges": ["answer", old_model(folder), last], "spot_check": rate}


@pytest.fixture(scope="module")
def logged(trained, tmp_path_factory):
    server = ScriptedServer()
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def script(prompt):
        replies = re.findall(r"(?:(?:filler|thing|one|two|three) )*(?:good|bad)\b", prompt)
        return server.verdict("correct" if not replies or is_right(replies[-1]) else "incorrect")

    server.script = script
    llm = server.spec | {"price": {"input": 10, "output": 100}, "cache": False}
    log = run(cascade(trained[0], llm), tmp_path_factory.mktemp("run") / "log.jsonl")
    yield SimpleNamespace(log=log, server=server, llm=llm)
    server.shutdown()
    server.server_close()


def facts(log, **options):
    return calibrate(log, truth, **options).as_json()


def test_from_a_log_to_a_model_that_stands_in_the_cascade(logged, trained, tmp_path, capsys):
    calls, out = len(logged.server.bodies), tmp_path / "new"
    options = f"--base {trained[0]} --out {out} --max-error 0.2 --after answer --latest 1 "
    options += "--epochs 4 --learning-rate 0.01 --batch-size 16 --fail-under 0.9 --harden 0 --hacks"
    assert main(["train", str(logged.log), *options.split()]) == 0
    assert len(logged.server.bodies) == calls

    metrics = json.loads((out / "fairturn-metrics.json").read_text())
    old, new = metrics["savings"]["old"], metrics["savings"]["new"]["this model"]
    assert old["disagreement"]["value"] > 0.2 > 0.05 > new["disagreement"]["value"]
    more = new["decided"]["value"] - old["decided"]["value"]
    assert more > 0.3
    assert new["dollars_saved"]["value"] == pytest.approx(PRICE * new["calls_saved"]["value"], 1e-4)
    assert metrics["bound"]["shown"] and "error" not in metrics["bound"]
    for shown in (capsys.readouterr().out, (out / "README.md").read_text()):
        assert "Disagreement with" in shown and "Dollars saved" in shown and "Accuracy" not in shown

    # The same steps again, with the new folder in the old model's place.
    again = {"type": "cascade", "judges": ["answer", str(out), logged.llm], "spot_check": RATE}
    rows = lines(run(again, tmp_path / "again.jsonl"))
    saved = calls - (len(logged.server.bodies) - calls)
    assert new["calls_saved"]["low"] < saved < new["calls_saved"]["high"]
    paid = [row["reward"] for row in rows if re.search("three.*good", row["completion"])]
    assert sum(paid) < 0.05 * len(paid)

    learnt = trained_questions(trained[0])
    assert learnt < trained_questions(out) and metrics["max_length"] == trained[2]["max_length"]
    assert not load(out).judge.use_reference  # These rows have one, and the old model's had none.


def test_the_sample_is_like_all_rows_that_reach_the_model(logged):
    """The LLM's rows and the spot checks together would have twice too many undecided ones."""
    rows = [row for row in lines(logged.log) if row["completion"] != "match"]
    found = facts(logged.log, latest=1)
    assert found["log"]["random_sample"] == pytest.approx(RATE * len(rows), rel=0.1)
    decided = found["savings"]["old"]["decided"]
    share = sum("reference" not in row["score"]["parts"] for row in rows) / len(rows)
    assert decided["low"] < share < decided["high"]
    asked = sum(row["score"]["usage"]["calls"] for row in rows)
    assert found["log"]["teacher_verdicts"] == asked < len(rows)
    assert found["log"]["left_out"] == {"that only the old model judged": len(rows) - asked}


def test_only_the_latest_steps_measure_in_whatever_order_the_files_come(logged, tmp_path):
    rows = lines(logged.log)
    halves = [rows[len(rows) // 2 :], rows[: len(rows) // 2]]
    files = [write(tmp_path / f"{n}.jsonl", half) for n, half in enumerate(halves)]
    late = facts(files[0], latest=1)
    assert facts(files)["savings"] == late["savings"] == facts(logged.log)["savings"]
    restarted = write(tmp_path / "restarted.jsonl", halves[0] + halves[1])
    assert facts(restarted)["savings"] == facts(files[1], latest=1)["savings"] != late["savings"]


def without_notes(score):
    details = {key: value for key, value in score["details"].items() if key != "cascade"}
    parts = {name: without_notes(part) for name, part in score["parts"].items()}
    return score | {"details": details, "parts": parts}


def as_released(log, path):
    return write(path, [row | {"score": without_notes(row["score"])} for row in lines(log)])


NESTED = {
    "weighted": lambda inner: {"type": "weighted", "parts": {"tidy": "format", "right": inner}},
    "gate": lambda inner: {"type": "gate", "if": lambda rollout: 1, "then": inner, "floor": 0.6},
    "route": lambda inner: {"type": "route", "column": "source", "routes": {"qa": inner}},
    "cascade": lambda inner: {"type": "cascade", "judges": ["answer", inner]},
}


@pytest.mark.parametrize("outer", NESTED)
def test_a_nested_cascade_is_found_also_in_a_log_of_an_earlier_release(outer, trained, tmp_path):
    plain = facts(run(cascade(trained[0]), tmp_path / "plain.jsonl", range(2)))
    log = run(NESTED[outer](cascade(trained[0])), tmp_path / "log.jsonl", range(2), source="qa")
    for one in (log, as_released(log, tmp_path / "old.jsonl")):
        found = facts(one)
        assert found["log"]["teacher_verdicts"] == plain["log"]["teacher_verdicts"]
        assert 0 <= plain["log"]["random_sample"] - found["log"]["random_sample"] < 8
        assert found["savings"]["new"]["this model"]["disagreement"]["value"] == 0
        assert found["savings"]["dollars"] is None
    assert "The cost is unknown" in str(calibrate(log, truth))


def test_one_of_several_cascades_is_chosen_by_its_part(trained, tmp_path, caplog):
    style = {"type": "cascade", "judges": ["answer", lambda r: 1 - truth(r)], "spot_check": 0.1}
    judge = {"type": "weighted", "parts": {"style": style, "right": cascade(trained[0])}}
    log = run(judge, tmp_path / "log.jsonl", range(2))
    assert facts(log)["savings"]["old"]["decided"]["value"] > 0.2 and "--part" in caplog.text
    assert facts(log, part="style")["savings"]["old"]["decided"]["value"] == 0
    with pytest.raises(DataError, match="style"):
        facts(log, part="stile")


def test_evaluation_rows_and_failed_verdicts_stay_out(trained, tmp_path):
    def flaky(rollout):
        faults = {"one": Score.failed("outage"), "two": Score.undecided("unsure")}
        return faults.get(rollout.final_text.split()[0], truth(rollout))

    log = run(cascade(trained[0], flaky), tmp_path / "log.jsonl", range(3))
    before = facts(log)
    assert before["log"]["left_out"]["failed"] and before["log"]["left_out"]["undecided"]
    after = facts(run(cascade(trained[0]), log, [3], log_evaluation=True))
    assert after["savings"] == before["savings"]
    assert after["log"]["teacher_verdicts"] == before["log"]["teacher_verdicts"]


def test_rates_that_differ_are_brought_to_the_lowest(trained, tmp_path):
    log = run(cascade(trained[0], rate=0), tmp_path / "log.jsonl", [0])
    run(cascade(trained[0], rate=1), log, [1, 2])
    run(cascade(trained[0], rate=0.3), log, [3])
    assert facts(log, latest=1)["log"]["random_sample"] == pytest.approx(0.3 * 540, rel=0.2)
    run(cascade(trained[0], rate=0), log, [4])
    assert facts(log)["log"]["random_sample"] is None


def test_with_no_random_sample_it_warns_and_gold_serves(trained, tmp_path, caplog):
    log = run(cascade(trained[0], rate=0), tmp_path / "log.jsonl", range(2))
    options = TRAINING | {"base": str(trained[0]), "epochs": 1}
    metrics = train(log, tmp_path / "a", **options)
    assert "Set spot_check" in caplog.text
    assert not (metrics["calibrated"] or metrics["random_sample"] or metrics["savings"])
    assert "no random sample" in (tmp_path / "a/README.md").read_text()

    # Under other group names, questions that the base learnt fall in the test part.
    rows = [row | {"group": f"g{n}"} for n, row in enumerate(lines(Path(trained[1])))]
    learnt = trained_questions(trained[0])
    tests = [row for row in rows if part_of(row["group"]) == "test"]
    unseen = [row for row in tests if question_id(read_rollout(row["prompt"], "")) not in learnt]
    caplog.clear()
    metrics = train(log, tmp_path / "b", gold=write(tmp_path / "gold.jsonl", rows), **options)
    assert metrics["test"]["gold"]["rows"] == len(unseen) < len(tests)
    assert metrics["calibrated"] and "disagreement" not in metrics
    assert "spot_check" not in caplog.text


def test_a_cascade_with_no_model_yet_needs_no_spot_check(logged, tmp_path):
    judge = {"type": "cascade", "judges": ["answer", logged.llm]}
    log = run(judge, tmp_path / "log.jsonl", [0])
    for one in (log, as_released(log, tmp_path / "old.jsonl")):
        found = facts(one)
        assert (found["log"]["random_sample"], found["log"]["verifier_verdicts"]) == (180, 20)
        saved = found["savings"]["new"]["this model"]
        assert saved["calls_saved"]["value"] == 180
        assert saved["dollars_saved"]["value"] == pytest.approx(180 * PRICE)


def test_a_server_log_with_two_judges_and_a_rule_after_the_llm(logged, tmp_path):
    judges = {"qa": ["answer", logged.llm, "format"], "other": ["answer", logged.llm]}
    specs = [
        f"{name}={write(tmp_path / f'{name}.json', [{'type': 'cascade', 'judges': own}])}"
        for name, own in judges.items()
    ]
    rows = [
        {"prompt": f"thing {n}", "completion": text(n % 2), "reference": "match"} for n in range(60)
    ]
    log = tmp_path / "log.jsonl"
    with Endpoint(*(word for spec in specs for word in ("--judge", spec)), "--log", log) as server:
        server.score(rows, judge="qa").raise_for_status()
        server.score(rows[:40], judge="other").raise_for_status()
    assert facts(log)["log"]["teacher_verdicts"] == 60
    assert facts(log, part="other")["log"]["teacher_verdicts"] == 40


def test_a_reward_model_behind_a_remote_judge_is_no_teacher(logged, tmp_path):
    """A remote judge gives the server's score as it is, so the log is put together from those."""
    note = {"cascade": {"judges": [["format", "rule"], ["remote", "llm"]], "spot_check": 0}}
    rows = [
        row | {"score": row["score"] | {"parts": {"remote": row["score"]}, "details": note}}
        for row in lines(logged.log)[: 2 * BATCH]
    ]
    asked = sum(row["score"]["usage"]["calls"] for row in rows if row["completion"] != "match")
    assert facts(write(tmp_path / "log.jsonl", rows))["log"]["teacher_verdicts"] == asked


def test_a_cascade_of_turn_judges_teaches_the_last_one_s_turns(bases, tmp_path):
    class FirstTurn(Judge):
        scores_outcome = property(lambda self: False)
        scores_turns = property(lambda self: True)
        abstains: bool

        async def score(self, rollout):
            value = float("good" in rollout.turns[0].text)
            first = Score.undecided("unsure") if self.abstains else Score(value=value)
            return Score.skipped(turns=[first, Score.skipped()])

    def chat(first):
        said = [("assistant", first), ("user", "one"), ("assistant", "two")]
        return [{"role": role, "content": content} for role, content in said]

    judges = [FirstTurn(abstains=True), FirstTurn(abstains=False)]
    judge, log = {"type": "cascade", "judges": judges, "spot_check": 0.1}, tmp_path / "log.jsonl"
    reward_function(judge, turns="merged", log=log)(
        [f"thing {n}" for n in range(400)],
        [chat(text(n % 2, random.Random(n))) for n in range(400)],
    )
    metrics = train(log, tmp_path / "m", base=bases["encoder"], latest=1, **QUICK | {"epochs": 6})
    assert metrics["labels"] == "turns" and metrics["disagreement"]["value"] < 0.05
    assert metrics["log"]["teacher_verdicts"] == 400 and metrics["baseline"]["beaten"]


def test_continuing_keeps_the_head(trained, tmp_path):
    options = {
        "base": str(trained[0]),
        "epochs": 1,
        "learning_rate": 1e-9,
        "hacks": [],
        "harden": 0,
    }
    train(trained[1], tmp_path, **options)
    rollouts = [read_rollout("thing", word) for word in ("good", "bad")]
    old, new = ([s.details["logit"] for s in load(f).run(rollouts)] for f in (trained[0], tmp_path))
    assert new == pytest.approx(old, abs=0.1) and old[0] > old[1] + 1


def test_a_model_that_learnt_nothing_warns_and_can_fail(bases, tmp_path, capsys):
    data = save(
        tmp_path / "d.jsonl",
        lambda _, draw: {"chosen": text(True, draw), "rejected": text(True, draw)},
    )
    command = f"train {data} --out {tmp_path / 'm'} --base {bases['encoder']} --epochs 1 --harden 0"
    assert main(command.split()) == 0
    said = capsys.readouterr().err
    assert "BETTER THAN A PLAIN RULE" in said and "Use it as" not in said
    assert "BETTER THAN A PLAIN RULE" in (tmp_path / "m/README.md").read_text()
    assert main([*command.split(), "--overwrite", "--fail-under"]) == 1


def test_a_bound_that_cannot_be_shown_keeps_the_model_and_exits_with_1(trained, tmp_path, capsys):
    command = f"train {trained[1]} --out {tmp_path} --base {trained[0]} --epochs 1 --harden 0"
    assert main([*command.split(), "--max-error", "0.001"]) == 1
    assert "will not abstain" in capsys.readouterr().err
    assert load(tmp_path).max_error is None
    with pytest.raises(SpecError, match="only to a scalar"):
        train(trained[1], tmp_path / "g", kind="generative", max_error=0.1)


def test_yes_and_no_verdicts_are_not_reported_as_grades(logged, trained, tmp_path, capsys):
    command = f"train {logged.log} --out {tmp_path} --base {trained[0]} --epochs 1 --harden 0"
    assert main([*command.split(), "--hacks", "--max-error", "0.05"]) == 1
    said = capsys.readouterr()
    assert "Agreement" in said.out and "grade" not in said.out and "Pearson" not in said.out

    # Before training and after it, in questions of the whole sample.
    sample = json.loads((tmp_path / "fairturn-metrics.json").read_text())["log"]["random_sample"]
    early, *_ = re.findall(r"never errs .* has ([\d,]+) questions, and about ([\d,]+) ", said.err)
    assert int(early[0]) == sample and 950 < int(early[1].replace(",", "")) < 1150


def test_the_verifier_s_rows_never_show_a_bound_for_the_model_behind_it(trained, tmp_path, caplog):
    """The model is right on all that the verifier decides, and wrong on all that it would see."""
    judge = {"type": "cascade", "judges": ["answer", lambda rollout: 0], "spot_check": 0.01}
    replies = ["good" if n % 40 else "filler one two thing good" for n in range(800)]
    log = tmp_path / "log.jsonl"
    reward_function(judge, log=log)(
        prompts=[f"thing {n}" for n in range(800)], completions=replies, answer=["good"] * 800
    )
    options = TRAINING | {"base": str(trained[0]), "epochs": 1, "learning_rate": 1e-9}
    metrics = train(log, tmp_path / "m", max_error=0.2, **options)
    assert not metrics["bound"]["shown"] and metrics["log"]["random_sample"] == 20
    calibrate(log, truth)
    assert "behind the verifier" in caplog.text
