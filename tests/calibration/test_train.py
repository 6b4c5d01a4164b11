"""Training and scoring, for real, on tiny models and a task that they can learn in seconds."""

import asyncio
import json
import pickle
import random
import shutil
from pathlib import Path

import pytest
from toy_task import QUICK, save, text

from fairturn.benchmarks import bench
from fairturn.benchmarks.gold.split import part_of
from fairturn.calibration import calibrate, train
from fairturn.cli import main
from fairturn.judge import Judge, JudgeError, Score, SpecError, load
from fairturn.parsers import DataError, read_rollout
from fairturn.training import reward_function


def accuracy(metrics):
    return metrics["test"]["judges"][0]["accuracy"]["value"]


def test_the_folder_is_a_model_a_card_and_a_judge_that_can_be_moved(trained, tmp_path):
    from transformers import AutoModelForSequenceClassification

    folder, data, metrics = trained
    assert accuracy(metrics) > 0.95 and metrics["calibrated"]
    assert "Calibration error" in (folder / "README.md").read_text()
    assert all(
        str(folder.parent) not in (folder / n).read_text() for n in ("README.md", "fairturn.yaml")
    )
    moved = shutil.copytree(folder, tmp_path / "moved")
    assert AutoModelForSequenceClassification.from_pretrained(moved).config.num_labels == 1
    reward = pickle.loads(
        pickle.dumps(reward_function({"type": "cascade", "judges": [str(moved)]}))
    )
    good, bad, empty = reward(prompts=["thing"] * 3, completions=["one good", "one bad", " "])
    assert good > 0.8 > 0.2 > bad and empty < 0.2
    assert accuracy({"test": bench(data, moved, split="test").as_json()}) == accuracy(metrics)


def test_a_score_is_the_same_alone_in_a_batch_and_in_concurrent_calls(trained):
    judge = load(trained[0]).judge
    rollouts = [read_rollout("thing", "filler " * n + "good") for n in range(0, 90, 7)]

    async def concurrently():
        return await asyncio.gather(*map(judge.score, rollouts))

    together = [score.value for score in judge.run(rollouts)]
    assert [judge.run([one])[0].value for one in rollouts] == pytest.approx(together, abs=1e-4)
    assert [score.value for score in asyncio.run(concurrently())] == pytest.approx(
        together, abs=1e-4
    )


def test_the_final_answer_survives_a_cut_and_thinking_is_unseen(trained):
    long = "filler thing " * 20_000
    completions = [f"{long}good", f"{long}bad", "<think>good good</think>bad"]
    scores = load(trained[0]).run([read_rollout(long, completion) for completion in completions])
    assert [round(score.value) for score in scores] == [1, 0, 0]


def test_a_trained_model_is_calibrated_on_questions_that_it_has_not_seen(trained):
    folder, data, _ = trained
    usual, everything = (
        calibrate(data, folder, split=s).as_json()["questions"]["curve"] for s in (None, "all")
    )
    assert usual < 80 < 300 < everything


def test_a_stopped_run_resumes_to_the_same_weights(trained, bases, tmp_path):
    folder, data, metrics = trained
    steps = []

    def stop(name, done, total):
        steps.append(done)
        if len(steps) > total // 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(data, tmp_path, base=bases["encoder"], on_progress=stop, **QUICK)
    with pytest.raises(SpecError, match="run that again"):
        load(tmp_path)
    with pytest.raises(DataError, match="other data or options"):
        train(data, tmp_path, base=bases["encoder"], seed=1, **QUICK)
    steps.clear()
    again = train(
        data, tmp_path, base=bases["encoder"], on_progress=lambda *a: steps.append(a[1]), **QUICK
    )
    assert steps[0] > 0 and again["held_out_losses"] == metrics["held_out_losses"]
    assert (tmp_path / "model.safetensors").read_bytes() == (
        folder / "model.safetensors"
    ).read_bytes()
    with pytest.raises(DataError, match="not empty"):
        train(data, tmp_path, base=bases["encoder"])


def test_it_stops_early_when_there_is_nothing_to_learn(bases, tmp_path):
    data = save(
        tmp_path / "d.jsonl",
        lambda good, draw: {"completion": text(draw.random() < 0.5, draw), "label": good},
    )
    metrics = train(data, tmp_path / "m", base=bases["encoder"], **QUICK | {"epochs": 50})
    assert len(metrics["held_out_losses"]) < 50


def test_pairs_on_a_decoder_with_lora_from_the_command(bases, tmp_path, capsys):
    data = save(
        tmp_path / "d.jsonl",
        lambda _, draw: {"chosen": text(True, draw), "rejected": text(False, draw)},
    )
    options = f"--base {bases['decoder']} --lora 4 --learning-rate 0.01 --batch-size 16"
    assert main(["train", data, "--out", str(tmp_path / "m"), *options.split()]) == 0
    assert "longer wins" in capsys.readouterr().out
    assert accuracy(json.loads((tmp_path / "m/fairturn-metrics.json").read_text())) > 0.95


def test_turns_are_learnt_and_scored_from_their_past_alone(bases, tmp_path):
    def chat(first, last):
        return [
            {"role": "assistant", "content": first},
            {"role": "user", "content": "one"},
            {"role": "assistant", "content": last},
        ]

    def row(good, draw):
        return {
            "completion": chat(text(good, draw), "two"),
            "turn_labels": [1 if good else -1, None],
        }

    metrics = train(save(tmp_path / "d.jsonl", row), tmp_path / "m", base=bases["encoder"], **QUICK)
    assert accuracy(metrics) > 0.95
    a, b = load(tmp_path / "m").run(
        [read_rollout("thing", chat("good", last)) for last in ("good", "bad bad")]
    )
    assert a.turns == b.turns and [turn.status for turn in a.turns] == ["scored", "skipped"]


def test_a_teacher_labels_the_rows_and_gold_tests_the_model(trained, bases, tmp_path):
    def backwards(rollout):
        return 0.9 if "bad" in rollout.final_text else 0.1

    data = save(tmp_path / "d.jsonl", lambda good, draw: {"completion": text(good, draw)})
    options = {"base": bases["encoder"], "teacher": backwards, **QUICK}
    assert accuracy(train(data, tmp_path / "a", **options)) > 0.95
    assert "disagreement" in (tmp_path / "a/README.md").read_text()
    assert accuracy(train(data, tmp_path / "b", gold=trained[1], **options)) < 0.7


def test_a_model_with_no_scoring_head_is_refused_and_a_plain_one_is_read(trained, bases):
    rollouts = [read_rollout("thing", "good"), read_rollout("thing", "bad")]
    with pytest.raises(JudgeError, match="would be random"):
        load({"type": "reward_model", "model": bases["encoder"]}).run(rollouts)
    good, bad = load({"type": "reward_model", "model": str(trained[0])}).run(rollouts)
    assert good.value > bad.value


def test_a_training_log_is_a_teacher(trained, bases, tmp_path, capsys):
    def logged(rollout):
        if rollout.final_text.startswith("one"):
            return Score.undecided("unsure")
        if rollout.final_text.startswith("two"):
            return Score.failed("outage")
        return 0.9 if "good" in rollout.final_text else 0.1

    log, draw = tmp_path / "log.jsonl", random.Random(0)
    completions = [text(n % 2, draw) for n in range(600)]
    reward = reward_function(logged, log=log, on_failure=0)
    # A data set's own `label` column is logged too, and is not the rollout's label.
    columns = {"prompts": [f"thing {n}" for n in range(600)], "label": ["Paris"] * 600}
    reward(completions=completions, **columns)
    with log.open("a") as file:
        file.write('{"prompt": "a killed wri')

    options = f"--base {bases['encoder']} --epochs 3 --learning-rate 0.01 --batch-size 16".split()
    assert main(["train", str(log), "--out", str(tmp_path / "a"), *options, "--hacks"]) == 0
    said = capsys.readouterr().err
    for start, status in (("one", "undecided"), ("two", "failed")):
        assert f"{sum(c.startswith(start) for c in completions)} {status}" in said
    assert "disagreement" in said and "1 unreadable" in said
    good, bad = load(tmp_path / "a").run([read_rollout("thing", word) for word in ("good", "bad")])
    assert (good.value, bad.value) == pytest.approx((0.9, 0.1), abs=0.05)
    assert "Disagreement" in str(calibrate(log, tmp_path / "a"))

    # The gold names its questions otherwise, and still none of its test part is trained on.
    rows = map(json.loads, Path(trained[1]).read_text().splitlines())
    group = next(name for name in map(str, range(99)) if part_of(name) == "test")
    gold = tmp_path / "gold.jsonl"
    gold.write_text("".join(json.dumps(row | {"group": group}) + "\n" for row in rows))
    metrics = train(log, tmp_path / "b", gold=gold, base=bases["encoder"], hacks=[], epochs=1)
    assert not metrics["by_teacher"] and metrics["examples"] < 150
    with pytest.raises(DataError, match="no gold labels"):
        train(trained[1], tmp_path / "c", gold=log)


@pytest.mark.parametrize("from_log", [False, True])
def test_a_teacher_of_turns_alone_teaches_turn_scores(from_log, bases, tmp_path):
    class FirstTurn(Judge):
        scores_outcome = property(lambda self: False)
        scores_turns = property(lambda self: True)

        async def score(self, rollout):
            first = Score(value=0.8 if "good" in rollout.turns[0].text else 0.2)
            return Score.skipped(turns=[first, Score.skipped()])

    def chat(first):
        said = [("assistant", first), ("user", "one"), ("assistant", "two")]
        return [{"role": role, "content": content} for role, content in said]

    data = save(tmp_path / "d.jsonl", lambda good, draw: {"completion": chat(text(good, draw))})
    teacher = {"teacher": FirstTurn()}
    if from_log:
        rows = [json.loads(line) for line in Path(data).read_text().splitlines()]
        data = tmp_path / "log.jsonl"
        reward = reward_function(teacher.pop("teacher"), turns="merged", log=data)
        reward([row["prompt"] for row in rows], [row["completion"] for row in rows])
    metrics = train(data, tmp_path / "m", base=bases["encoder"], **teacher, **QUICK)
    assert metrics["labels"] == "turns" and metrics["by_teacher"] and accuracy(metrics) > 0.95
    scores = load(tmp_path / "m").run([read_rollout("thing", chat(w)) for w in ("good", "bad")])
    assert [score.turns[0].value for score in scores] == pytest.approx([0.8, 0.2], abs=0.05)
    assert "Disagreement" in str(calibrate(data, tmp_path / "m", **teacher))


def test_no_row_is_scored_twice_after_training(trained, bases, tmp_path):
    scored = []

    def count(name, done, total):
        scored.append(done * (name not in ("training", "hardening")))

    train(trained[1], tmp_path, base=bases["encoder"], epochs=1, on_progress=count)
    assert sum(scored) == sum(
        bench(trained[1], "format", split=part).as_json()["judges"][0]["rows"]
        for part in ("calibration", "test")
    )


def test_it_learns_in_a_process_where_another_trainer_stopped_between_two_updates(
    trained, bases, tmp_path
):
    from accelerate import Accelerator

    with Accelerator(gradient_accumulation_steps=2).accumulate():
        pass
    again = train(trained[1], tmp_path, base=bases["encoder"], **QUICK)
    assert again["held_out_losses"] == trained[2]["held_out_losses"]
