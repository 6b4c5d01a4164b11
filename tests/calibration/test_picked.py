"""Rows picked as hard teach and never measure, and evaluation rows never teach."""

import json
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from fairturn.benchmarks import bench
from fairturn.benchmarks.gold.split import part_of
from fairturn.calibration import calibrate, train, tune
from fairturn.cli.main import main
from fairturn.judge import Score
from fairturn.parsers import DataError

QUICK = {"epochs": 1, "hack_share": 0.0}


def rows(name, count, **more):
    return [
        {"group": f"{name}{n}", "prompt": f"thing {name}{n}", "reference": "1", "label": n % 2 == 0}
        | {"completion": f"The answer is {1 + n % 2}."}
        | more
        for n in range(count)
    ]


FAIR = rows("fair", 100, picked="random")
HARD = [row | {"label": not row["label"]} for row in rows("hard", 40, picked="hard")]


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(found):
        (tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, found)))
        return "gold.jsonl"

    return write


@pytest.fixture
def llm(scripted):
    """Credits everything, and is the writer too."""

    def reply(_):
        fields = scripted.bodies[-1]["response_format"]["json_schema"]["schema"]["properties"]
        return json.dumps({name: one.get("enum", ["Words."])[0] for name, one in fields.items()})

    scripted.script = reply
    scripted.spec |= {"concurrency": 1, "retries": 0}
    return scripted


@pytest.fixture
def learnt(monkeypatch):
    """The questions that a scalar model is given."""
    from fairturn.calibration.learning.examples import Reader

    seen, real = set(), Reader.examples

    def examples(reader, cases):
        seen.update(case.rollouts[0].question.split()[1] for case in cases)
        return real(reader, cases)

    monkeypatch.setattr(Reader, "examples", examples)
    return seen


def teaching(found):
    return {row["group"] for row in found if part_of(row["group"]) == "train"}


def test_hard_rows_move_no_figure_and_no_curve(write, warnings):
    result = bench(write(FAIR + HARD))
    assert result.as_json()["judges"][0]["accuracy"]["value"] == 1
    assert "40 rows picked as hard are left out" in str(result)
    assert calibrate(write(FAIR + HARD), "answer").judge == calibrate(write(FAIR), "answer").judge
    assert any("40 rows picked as hard" in one for one in warnings())


def test_hard_rows_alone_get_the_remedy(write, llm):
    for command in (bench, calibrate, tune):
        with pytest.raises(DataError, match=r"every row is marked `picked: hard`.*Random sample"):
            command(write(HARD), llm.spec)
    assert not llm.bodies


def test_train_learns_hard_rows_but_no_test_question(write, bases, learnt):
    tested = [row for row in FAIR if part_of(row["group"]) == "test"]
    renamed = [row | {"group": f"other {row['group']}", "picked": "hard"} for row in tested]
    assert teaching(renamed)
    metrics = train(write(FAIR + HARD + renamed), "model", base=bases["encoder"], **QUICK)
    assert learnt == teaching(FAIR + HARD)
    assert metrics["test"]["gold"]["rows"] == len(tested)


def test_tune_learns_from_hard_rows_first_and_tests_on_none(write, llm):
    tune(write(FAIR + HARD), llm.spec, rounds=1, examples=0, sample=8)
    sent = [json.dumps(body) for body in llm.bodies]
    assert any("thing hard" in text for text in sent if "You improve" in text)
    asked = {w.split("\\")[0] for text in sent for w in text.split() if w.startswith("hard")}
    assert asked & teaching(HARD) and not asked & ({r["group"] for r in HARD} - teaching(HARD))


def test_evaluation_rows_of_a_log_are_not_learnt(write, bases, learnt, warnings):
    logged = {"version": 2, "score": Score(value=1.0).model_dump(mode="json")}
    log = rows("a", 30, evaluation=False, **logged) + rows("b", 30, evaluation=True, **logged)
    train(write(log), "model", base=bases["encoder"], **QUICK)
    assert learnt == teaching(log[:30])
    assert any("30 rows with `evaluation: true`" in one for one in warnings())


def test_labels_from_a_page_feed_all_four_commands(write, bases, llm, tmp_path):
    if not (program := shutil.which(os.environ.get("FAIRTURN_CHROMIUM", "chromium"))):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on PATH")
    file = write([{k: v for k, v in row.items() if k != "label"} for row in rows("q", 44)])
    assert main(["score", file, "--out", "scores.jsonl", "--report", "page.html"]) == 0
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(offline=True)
        page.set_default_timeout(15_000)
        page.goto((tmp_path / "page.html").as_uri())
        page.keyboard.type("r" + "12" * 20 + "h121")
        page.reload()
        with page.expect_download() as download:
            page.get_by_role("button", name="Export gold rollouts (43)").click()
        download.value.save_as("labels.jsonl")
    (tmp_path / "llm.json").write_text(json.dumps(llm.spec))
    for command in (
        "bench",
        "calibrate --judge answer --out calibrated.yaml",
        "tune --judge llm.json --out tuned.yaml --rounds 1 --examples 0 --sample 8",
        f"train --out model --epochs 1 --base {bases['encoder']}",
    ):
        name, *flags = command.split()
        assert main([name, "labels.jsonl", *flags]) == 0
    assert bench("labels.jsonl").as_json()["gold"]["hard"] == 3


def test_train_on_hard_rows_alone_says_that_it_is_not_tested(write, bases, warnings):
    metrics = train(write(HARD), "model", base=bases["encoder"], **QUICK)
    assert metrics["test"] is None and not metrics["calibrated"]
    assert any("not tested" in one and "Random sample" in one for one in warnings())
