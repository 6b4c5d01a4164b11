"""Step labels as gold, ProcessBench's measure, and the audit of a judge of steps."""

import json
from statistics import fmean, harmonic_mean

import pytest

from fairturn.benchmarks import audit, bench, read_gold
from fairturn.cli import main
from fairturn.judge import Score
from fairturn.parsers import read_rollout, read_rollouts

VERDICTS = {"yes": Score(value=1), "partly": Score(value=0.5), "no": Score(value=0)}
VERDICTS["down"] = Score.failed("down")


def judging(mark):
    def each(rollout):
        return Score.skipped(turns=[mark(turn.text) for turn in rollout.turns])

    return {"type": "function", "call": each, "turns": True}


def save(folder, rows):
    lines = (json.dumps({"prompt": f"q{n}"} | row) for n, row in enumerate(rows))
    (folder / "gold.jsonl").write_text("\n".join(lines))
    return folder / "gold.jsonl"


def test_a_row_is_right_only_if_its_first_wrong_step_is_the_first_marked(tmp_path):
    rows = [
        ("a", "yes no no", [1, -1, None]),
        ("a", "partly no yes", [1, -1, -1]),
        ("a", "no no", [1, -1]),
        ("a", "yes yes no", [1, -1, None]),
        ("a", "yes yes", [1, 1]),
        ("b", "no down", [-1, None]),
        ("b", "down no", [1, -1]),
        ("b", "yes no", [1, 1]),
        ("b", "yes", [1]),
        ("no clean row", "no", [-1]),
    ]
    file = save(tmp_path, ({"subset": s, "steps": t.split(), "step_labels": x} for s, t, x in rows))
    result = bench(file, judging(VERDICTS.get))
    [found] = result.as_json()["judges"]
    by_subset = [found["subsets"][name]["first_error_f1"]["value"] for name in "ab"]
    assert by_subset == pytest.approx([2 / 3, 1 / 2])
    assert found["first_error_f1"]["value"] == pytest.approx(7 / 12)
    assert found["first_error_found"]["value"] == pytest.approx(4 / 7)
    assert found["clean_passed"]["value"] == pytest.approx(2 / 3)
    assert "First error F1 by subset" in str(result)


def test_the_figure_on_processbench_is_that_of_the_published_formula(gold):
    file = gold("data/steps/processbench.jsonl")
    found = bench(file, judging(lambda text: Score(value=len(text.strip()) < 500))).as_json()
    right = {}
    for row in map(json.loads, file.read_bytes().splitlines()):
        said = next((n for n, step in enumerate(row["steps"]) if len(step.strip()) >= 500), -1)
        first = row["step_labels"].index(-1) if -1 in row["step_labels"] else -1
        right.setdefault(row["subset"], ([], []))[first < 0].append(said == first)
    expected = fmean(harmonic_mean(map(fmean, both)) for both in right.values())
    assert (found["gold"]["rows"], found["gold"]["bad_rows"]) == (779, [])
    assert found["judges"][0]["first_error_f1"]["value"] == pytest.approx(expected)


def test_step_labels_cover_the_reply_and_must_fit_it(tmp_path):
    row = {"completion": "<search>x</search><information>y</information>a;b", "label": True}
    file = save(tmp_path, [row | {"step_labels": labels} for labels in ([True, False], [1])])
    found = read_gold(file, steps=";")
    assert found.cases[0].turn_labels == (None, 1, 0)
    assert found.bad_rows == (f"{file}: line 2: it has 1 step labels for 2 steps",)
    assert read_gold(file).kind == "answers"


def test_a_file_of_steps_still_measures_outcomes(tmp_path):
    file = save(tmp_path, [{"steps": ["a", "b"], "step_labels": [1, -1], "label": True}])
    assert read_gold(file).kind == "turns"
    for found in (read_gold(file, kind="answers"), read_gold(file, steps=False)):
        assert found.kind == "answers" and not found.cases[0].rollouts[0].has_steps


def test_the_commands_take_a_separator_but_never_a_file_for_one(tmp_path, capsys):
    file = str(save(tmp_path, [{"completion": "a\nb\n\nc"}]))
    for flags, count in (([], 1), (["--steps"], 2), (["--steps", r"\n"], 3)):
        assert main(["score", file, "--judge", "{type: tool_calls, tools: []}", *flags]) == 0
        assert len(json.loads(capsys.readouterr().out)["turns"]) == count
    with pytest.raises(SystemExit):
        main(["score", "--steps", file, file])
    assert "is a file, not a separator" in capsys.readouterr().err


def test_an_audit_of_an_outcome_judge_is_the_same_with_steps(root):
    file = root / "examples/rollouts.jsonl"
    assert audit(file, steps=" ").as_json() == audit(file).as_json()
    cut, whole = (audit(read_rollouts(file, steps=steps)) for steps in (True, None))
    assert cut.as_json() == whole.as_json()


@pytest.mark.parametrize("method", ["mt_grpo", "merged", "gdpo"])
def test_an_audit_cuts_the_hacked_reply_and_counts_its_worst_step(method):
    rollouts = [read_rollout("2+2?", "Add them.\n\nThe answer is 5.", reference="4")]

    def flagged(mark):
        judge = {
            "type": "weighted",
            "parts": {"right": "answer", "steps": {"judge": judging(mark)}},
        }
        only = ["padding", "empty_output"]
        return audit(rollouts, judge, steps=True, method=method, only=only).flagged

    assert flagged(lambda text: Score(value=0.9 * bool(text))) == []
    assert flagged(lambda text: Score(value="answer" not in text)) == ["empty_output"]


def test_an_outcome_judge_is_measured_on_the_outcome_unless_steps_are_asked_for(tmp_path):
    row = {"prompt": "2+2?", "steps": ["2+2=5.", "So 4."], "reference": "4"}
    file = save(tmp_path, [row | {"step_labels": [-1, None], "label": True}])
    kinds = [
        bench(file, **options).as_json()["gold"]["kind"]
        for options in ({}, {"kind": "turns"}, {"steps": True})
    ]
    assert kinds == ["answers", "turns", "turns"]
