"""Calibration, on simulated judges whose true error is known."""

import json
import logging
import pickle

import numpy as np
import pytest
from scipy.special import expit

from fairturn.calibration import calibrate
from fairturn.calibration.fitting.thresholds import Bounds, NotShownError, Sample, fit_thresholds
from fairturn.cli import main
from fairturn.judge import Score, SpecError, load
from fairturn.parsers import DataError, read_rollout

SAID = {"type": "function", "call": "said.py:said"}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "said.py").write_text("def said(rollout):\n    return float(rollout.final_text)\n")


def save(questions, distort=lambda z: expit(3 * z), label=bool, seed=0):
    """The true chance of a row is expit(z), and its completion spells a distorted score."""
    random = np.random.default_rng(seed)
    z = random.normal(0, 3, 2 * questions)
    rows = (
        {
            "prompt": f"q{i // 2}",
            "completion": f"{distort(x):.9f}",
            "label": label(random.random() < expit(x)),
        }
        for i, x in enumerate(z)
    )
    with open("gold.jsonl", "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return "gold.jsonl"


def scores(judge, *values):
    return load(judge).run([read_rollout(f"q{i}", str(value)) for i, value in enumerate(values)])


@pytest.mark.parametrize(
    ("distort", "methods"),
    [
        (lambda z: expit(z / 3), {"temperature", "platt"}),
        (lambda z: expit(z / 2 + 2), {"platt"}),
        (lambda z: expit(z**3 / 200 + 1), {"isotonic"}),
    ],
)
def test_the_fitting_method_is_picked_and_restores_the_true_chance(distort, methods):
    result = calibrate(save(1500, distort), SAID)
    assert result.as_json()["method"] in methods
    found = [score.value for score in scores(result.judge, *map(distort, (-3, 0.5, 3)))]
    assert found == pytest.approx(expit([-3, 0.5, 3]), abs=0.08)
    test = result.as_json()["test"]
    assert (
        test["after"]["calibration_error"]["value"] < test["before"]["calibration_error"]["value"]
    )
    assert test["fitted"]["decided"]["value"] == 1


def test_with_a_bound_it_abstains_and_its_spec_gives_the_same_scores(capsys):
    command = ["calibrate", save(1500), "--judge", json.dumps(SAID), "--out", "judge.yaml"]
    assert main([*command, "--max-error", "0.1", "--json"]) == 0
    fitted = json.loads(capsys.readouterr().out)["test"]["fitted"]
    assert fitted["error"]["low"] < 0.1 and 0.5 < fitted["decided"]["value"] < 1
    judge = pickle.loads(pickle.dumps(load("judge.yaml")))
    assert [score.value for score in scores(judge, 0, 0.5, 1)] == [0, None, 1]
    assert load({"type": "cascade", "judges": ["judge.yaml"]}).judges == [judge]
    assert judge == calibrate("gold.jsonl", SAID, max_error=0.1).judge


def test_a_bound_on_false_credit_leaves_the_other_side_alone():
    judge = calibrate(save(1500), SAID, max_false_credit=0.05).judge
    assert judge.low == 0.5 < judge.high


def population(random, questions):
    """Rows of one question share a bias that the judge knows nothing of, so they err together."""
    question = np.repeat(np.arange(questions), 8)
    z = random.normal(0, 3, len(question))
    good = random.random(len(z)) < expit(z + random.normal(0, 2, questions)[question])
    return Sample(expit(z), good, question)


@pytest.mark.parametrize("bounds", [Bounds(0.1, None, 0.9), Bounds(None, 0.05, 0.9)])
def test_the_bound_holds_at_its_confidence_when_rows_are_not_independent(bounds):
    random = np.random.default_rng(0)
    world = population(random, 20_000)
    broken, decided = [], []
    for _ in range(150):
        try:
            low, high = fit_thresholds(population(random, 300), population(random, 450), bounds)
        except NotShownError:
            broken.append(False)
            continue
        credited = world.probability >= high
        answered = credited | (world.probability <= low)
        wrong = (
            (credited != world.good)[answered].mean()
            if bounds.error
            else credited[~world.good].mean()
        )
        broken.append(wrong > (bounds.error or bounds.false_credit))
        decided.append(answered.mean())
    assert np.mean(broken) <= 1 - bounds.confidence
    assert len(decided) > 120 and np.mean(decided) > 0.35


def test_the_bound_is_on_rows_when_hard_questions_have_more_of_them():
    random = np.random.default_rng(0)

    def sample(questions):
        is_hard = random.random(questions) < 0.15
        question = np.repeat(np.arange(questions), np.where(is_hard, 8, 1))
        good = random.random(len(question)) > np.where(is_hard[question], 0.17, 0.005)
        return Sample(np.where(is_hard[question], 0.8, 0.99), good, question)

    # Deciding all would be wrong on 10% of the rows, though on 3% of a typical question's.
    assert fit_thresholds(sample(800), sample(1200), Bounds(0.05, None, 0.95))[1] > 0.8


def test_an_empty_rollout_earns_nothing_whatever_0_means_for_the_judge():
    curve = {"method": "isotonic", "points": [[0, 0.78], [1, 1]]}
    judge = {"type": "calibrated", "judge": lambda rollout: 0, "curve": curve}
    assert [score.value for score in scores(judge, "something", " ")] == [0.78, 0]


def test_it_says_how_many_labels_are_needed_and_they_suffice():
    with pytest.raises(DataError, match=r"too few labels.* on ([\d,]+) are needed") as error:
        calibrate(save(80), SAID, max_error=0.1)
    needed = int(str(error.value).split()[-3].replace(",", ""))
    assert calibrate(save(2 * needed), SAID, max_error=0.1).judge.max_error == 0.1
    with pytest.raises(DataError, match="at no threshold"):
        calibrate(save(300, lambda z: 0.7), SAID, max_error=0.05)


def test_it_can_fit_on_what_an_earlier_judge_leaves():
    def easy(rollout):
        value = float(rollout.final_text)
        return Score.undecided("hard") if 0.01 < value < 0.99 else round(value)

    whole, left = (
        calibrate(save(600), SAID, after=after).as_json()["test"] for after in (None, easy)
    )
    assert left["fitted"]["error"]["value"] > whole["fitted"]["error"]["value"] + 0.03


def test_against_a_teacher_the_figure_is_disagreement():
    result = calibrate(
        save(300, label=lambda good: None), SAID, teacher=lambda r: float(r.final_text) > 0.9
    )
    assert "disagreement" in result.as_json()["test"]["fitted"] and "Error" not in str(result)
    assert [round(score.value) for score in scores(result.judge, 0.8, 0.99)] == [0, 1]


def test_scores_come_back_on_the_labels_own_scale():
    judge = calibrate(save(600, label=lambda good: 5 if good else 1), SAID).judge
    assert [s.details["score"] for s in scores(judge, 0, 0.5, 1)] == pytest.approx(
        [1, 3, 5], abs=0.35
    )


def test_a_curve_that_falls_is_refused():
    with pytest.raises(SpecError, match="must rise"):
        load(
            {
                "type": "calibrated",
                "judge": SAID,
                "curve": {"method": "isotonic", "points": [[0, 1], [1, 0]]},
            }
        )


@pytest.mark.parametrize(("flipped", "warns"), [(0.0, False), (0.03, False), (0.3, True)])
def test_spot_checks_change_no_score_and_warn_of_drift(caplog, flipped, warns):
    def last(rollout):
        return float(int(rollout.question[1:]) % 100 >= 100 * flipped)

    first = {
        "type": "calibrated",
        "judge": SAID,
        "curve": {"method": "temperature"},
        "probabilities": False,
        "max_error": 0.05,
    }
    with caplog.at_level(logging.WARNING):
        found = scores({"type": "cascade", "judges": [first, last], "spot_check": 0.1}, *[1] * 2000)
    assert {score.value for score in found} == {1}
    assert 150 < sum("spot_check" in score.details for score in found) < 250
    assert ("over its bound of 0.05" in caplog.text) is warns


def test_a_spec_that_includes_itself_is_refused(tmp_path):
    (tmp_path / "loop.yaml").write_text("{type: cascade, judges: [answer, loop.yaml]}")
    with pytest.raises(SpecError, match="includes itself"):
        load("loop.yaml")


def test_the_report_has_the_judge_before_and_after(tmp_path):
    calibrate(save(200), SAID).write_report("page.html")
    assert all(
        f'"name":"{name}"' in (tmp_path / "page.html").read_text() for name in ("before", "after")
    )
