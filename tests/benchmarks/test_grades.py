"""Judges against grades on a scale."""

import json
import random

import numpy as np
import pytest
import yaml
from scipy import stats

from fairturn.benchmarks import bench
from fairturn.parsers import DataError


@pytest.fixture
def graded(tmp_path, monkeypatch):
    monkeypatch.setattr("fairturn.benchmarks.scoring.grades.SLOW_RESAMPLES", 20)

    def run(labels, said, judges="recorded:said", **options):
        rows = (
            {"prompt": f"q{n}", "completion": "a", "grade": label, "said": own}
            for n, (label, own) in enumerate(zip(labels, said, strict=True))
        )
        (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return bench(file, judges, **options)

    return run


def values(entry, names):
    return [entry[name]["value"] for name in names.split()]


def test_figures_equal_scipys_and_errors_are_in_grades(graded):
    draw = random.Random(0)
    labels = np.array([draw.randint(1, 5) for _ in range(60)])
    said = np.clip(labels + [draw.randint(-1, 2) for _ in labels], 1, 5)
    [judge] = graded(labels.tolist(), said.tolist()).as_json()["judges"]
    tests, error = (stats.pearsonr, stats.spearmanr, stats.kendalltau), said - labels
    assert values(judge, "pearson spearman kendall") == pytest.approx(
        [test(labels, said).statistic for test in tests]
    )
    assert values(judge, "mean_error rmse grade_bias exact_agreement") == pytest.approx(
        [np.abs(error).mean(), np.sqrt((error**2).mean()), error.mean(), (error == 0).mean()]
    )
    assert judge["pearson"]["low"] < judge["pearson"]["high"]


def test_each_error_has_its_best_constant(graded):
    labels = [1, 1, 1, 2, 4, 5, 5]
    result = graded(labels, labels)
    found = {entry["name"]: entry for entry in result.as_json()["baselines"]}
    assert found["commonest grade"]["exact_agreement"]["value"] == pytest.approx(3 / 7)
    assert found["median grade"]["mean_error"]["value"] == pytest.approx(11 / 7)
    assert found["mean grade"]["rmse"]["value"] == pytest.approx(np.std(labels))
    assert found["mean grade"]["pearson"] is None
    assert "said - median grade: mean error -1.57 [" in str(result)


def test_a_blank_label_is_left_out_and_a_blank_verdict_is_the_farthest_grade(graded):
    found = graded([1, 4, None, 4], [1, 4, 2, None]).as_json()
    assert found["gold"]["unlabelled"] == 1
    assert values(found["judges"][0], "mean_error exact_agreement") == pytest.approx([1, 2 / 3])


def test_fractions_have_no_exact_agreement(graded):
    [judge] = graded([0.2, 0.9], [0.3, 0.6]).as_json()["judges"]
    assert (judge["exact_agreement"], judge["mean_error"]["value"]) == (None, pytest.approx(0.2))


def test_labels_that_do_not_fill_the_scale_are_not_stretched_in_silence(graded, warnings):
    certain = [[0, 1, 0, 0], [0, 0, 0, 1]]
    with pytest.raises(DataError, match="label range"):
        graded([2, 4], certain)
    [judge] = graded([2, 4], certain, label_range=(1, 4)).as_json()["judges"]
    assert values(judge, "mean_error") == pytest.approx([0])
    graded([2, 4], [2, 4], {"type": "recorded", "column": "said", "scale": [1, 4]})
    assert "--label-range 1 4" in warnings()[0]


@pytest.mark.parametrize(("question", "rows", "r"), [("Q0", 130, 0.20), ("Q5", 82, -0.10)])
def test_the_recorded_judge_of_llm_rubric(gold, question, rows, r):
    file, columns = gold("data/rubrics/llm_rubric.jsonl"), {"label": f"grades.{question}"}
    [judge] = bench(file, f"recorded:*.{question}", columns=columns).as_json()["judges"]
    assert (judge["rows"], round(judge["pearson"]["value"], 2)) == (rows, r)


def test_the_example_grades_with_its_sources_on_a_real_server(root, llama_server):
    spec = yaml.safe_load((root / "examples/grounded.yaml").read_text())
    spec |= {name: llama_server.spec[name] for name in ("model", "base_url", "temperature")}
    before, judges = llama_server.tokens_written(), [spec, "recorded:made-up.overall"]
    file, columns = root / "examples/grounded.jsonl", {"label": "grades.overall"}
    found = bench(file, judges, columns=columns, sample=2).as_json()
    ours = found["judges"][0]
    assert llama_server.tokens_written() > before
    assert (ours["calls"], *values(ours, "undecided failed")) == (found["gold"]["rows"], 0, 0)
    assert found["grade_differences"][0]["pearson"] is not None
