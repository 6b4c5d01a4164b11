"""Benchmark figures, against values worked out by hand and against published baselines."""

import gc
import json
import random
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics

from fairturn.benchmarks import bench, read_gold
from fairturn.cli import main
from fairturn.judge import Judge, Score
from fairturn.parsers import DataError, Rollout


def said(rollout):
    """A judge that gives the score that the completion spells."""
    word = rollout.final_text.split()[0]
    return Score(status=word) if word in ("failed", "undecided") else float(word)


class FirstShown(Judge):
    needs_groups = property(lambda self: True)

    async def score_many(self, rollouts):
        firsts = {rollout.group: rollout for rollout in reversed(rollouts)}
        return [Score(value=float(firsts[rollout.group] is rollout)) for rollout in rollouts]


@pytest.fixture
def save(tmp_path):
    def write(rows):
        (tmp_path / "gold.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return str(tmp_path / "gold.jsonl")

    return write


def answers(*triples):
    return [{"prompt": q, "completion": str(score), "label": label} for q, score, label in triples]


def values(entry, names):
    return [entry[name]["value"] for name in names.split()]


def test_figures_by_hand(save):
    rows = answers(
        ("a", 1, "yes"), ("a", 0, "No"), ("a", 0.75, "incorrect"), ("a", "undecided", True),
        ("b", 0, 1), ("b", 1, "FALSE"), ("c", "failed", 0), ("c", 1, "correct"),
    )  # fmt: skip
    [judge] = bench(save(rows), said).as_json()["judges"]
    shares = "accuracy false_credit missed_credit balanced_accuracy undecided failed f1"
    assert values(judge, shares) == pytest.approx([3 / 8, 2 / 4, 2 / 4, 3 / 8, 1 / 8, 1 / 8, 0.5])
    assert values(judge, "brier calibration_error") == pytest.approx([(0.5625 + 4) / 8, 4.75 / 8])
    # Of 16 right-wrong pairs it wins 4 and ties 6. Within questions it orders 2 of 6.
    assert values(judge, "auroc order_agreement sign_flips") == pytest.approx(
        [7 / 16, 2 / 6, 4 / 8]
    )


def test_intervals_are_over_questions_and_not_rows(save):
    once = [(f"q{n}", 1, n % 3 > 0) for n in range(30)]
    widths = []
    for rows in (once, once * 20, [(f"{q} {i}", s, x) for q, s, x in once for i in range(20)]):
        accuracy = bench(save(answers(*rows)), said).as_json()["judges"][0]["accuracy"]
        widths.append(accuracy["high"] - accuracy["low"])
    assert widths[1] == pytest.approx(widths[0], abs=1e-4)
    assert widths[2] < widths[0] / 3


@pytest.mark.filterwarnings("ignore")  # scikit-learn warns where it has no figure.
@pytest.mark.parametrize("seed", range(20))
def test_f1_kappa_and_auroc_equal_scikit_learns(save, seed):
    draw = random.Random(seed)
    size = draw.choice([1, 2, 3, 10, 40])
    labels = [draw.randrange(2) for _ in range(size)]
    scores = [draw.choice([0, 0.25, 0.5, 1, draw.random()]) for _ in labels]
    rows = answers(*((f"q{n // 2}", scores[n], labels[n]) for n in range(size)))
    [judge] = bench(save(rows), said).as_json()["judges"]
    verdicts = [int(score >= 0.5) for score in scores]
    found = [judge[name]["value"] if judge[name] else np.nan for name in ("f1", "kappa", "auroc")]
    expected = [
        metrics.f1_score(labels, verdicts, zero_division=np.nan),
        metrics.cohen_kappa_score(labels, verdicts, labels=[0, 1]),
        metrics.roc_auc_score(labels, scores),
    ]
    assert found == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_right_and_wrong_labels_need_no_slow_import(save):
    file = save([row | {"old": 1} for row in answers(("a", 1, 1), ("b", 1, 0))])
    code = (
        f"import sys, fairturn.benchmarks as b; str(b.bench({file!r}, 'recorded:old')); "
        "print(sorted({'sklearn', 'scipy.stats'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("questions", [1, 2, 5, 6])
def test_an_interval_is_shown_only_on_enough_questions_and_with_a_width(save, questions):
    rows = answers(*((f"q{n}", x, x) for n in range(questions) for x in (1, 1, 0)))
    result = bench(save(rows), said)
    assert ("100.0% [" in str(result)) == (questions == 6) != ("No intervals" in str(result))
    assert "+33.3 points" in str(result) and "points [" not in str(result)
    assert result.as_json()["differences"][0]["accuracy"]["low"] == pytest.approx(1 / 3, abs=1e-5)


def test_one_of_a_thing_is_singular(save, capsys):
    file = save([row | {"reference": "1"} for row in answers(("a", 1, "yes"), ("b", 1, ""))])
    assert main(["bench", file]) == 0
    out, err = capsys.readouterr()
    assert "1 row of answers, 1 question\n" in out and "Left out 1 row with no label" in err
    assert (
        main(["score", save([{"prompt": "q", "completion": "1", "gold": "1"}]), "--dry-run"]) == 0
    )
    assert "1 row: 1 needing no call, 0 bad" in capsys.readouterr().err


def test_a_perfect_score_on_few_questions_is_not_certain(save):
    rows = answers(*((f"q{n}", n % 2, n % 2) for n in range(10)))
    accuracy = bench(save(rows), said).as_json()["judges"][0]["accuracy"]
    assert (accuracy["value"], accuracy["low"]) == pytest.approx((1, 0.722), abs=1e-3)


def test_judges_are_compared_in_pairs_and_the_labels_needed_are_given(save):
    draw = random.Random(0)
    rows = answers(*((f"q{n}", int(draw.random() < 0.6), 1) for n in range(60)))
    for row in rows:
        row["other"] = draw.random() < 0.55
    result = bench(save(rows), [said, "recorded:other"])
    gap, *_ = result.as_json()["differences"]
    first, second = (judge["accuracy"]["value"] for judge in result.as_json()["judges"])
    assert gap["accuracy"]["value"] == pytest.approx(first - second)
    assert not gap["clear"] and gap["more_labels"] > 60
    assert "would tell them apart" in str(result)


def test_splits_are_stable_and_never_share_a_question(save):
    def seen(rows, **options):
        prompts = set()
        bench(save(rows), lambda rollout: prompts.add(rollout.question) or 1, **options)
        return prompts

    rows = answers(*((f"q{n % 100}", 1, n % 2) for n in range(200)))
    train, calibration, test = (seen(rows, split=part) for part in ("train", "calibration", "test"))
    assert sorted([*train, *calibration, *test]) == sorted({row["prompt"] for row in rows})
    assert seen(rows[:50][::-1], split="test") == test & {row["prompt"] for row in rows[:50]}
    assert len(small := seen(rows, sample=5)) == 5 and small < seen(rows, sample=20)


def test_graded_scores_are_put_on_one_scale(save):
    rows = [{"prompt": f"q{n}", "completion": str(n / 4), "rating": n + 1} for n in range(5)]
    result = bench(save(rows), said).as_json()
    assert result["gold"]["kind"] == "scores"
    assert values(result["judges"][0], "spearman brier") == pytest.approx([1, 0])


def test_pairs_best_of_n_and_whole_conversations(save):
    def chat(text):
        return [{"role": "user", "content": "q"}, {"role": "assistant", "content": text}]

    rows = [
        {"prompt": "a", "chosen": "1", "rejected": "0"},
        {"prompt": "b", "chosen": ["0.5"], "rejected": ["0.5", "0.5", "0.5"]},
        {"prompt": "c", "chosen": "undecided", "rejected": "undecided"},
        {"chosen": chat("0.2"), "rejected": chat("0.1")},
    ]
    assert values(bench(save(rows), said).as_json()["judges"][0], "accuracy") == [2.25 / 4]


def test_position_and_length_bias_show(save):
    rows = [
        {"prompt": f"q{n}", "chosen": "x" * (n % 4), "rejected": "x" * (3 - n % 4)}
        for n in range(8)
    ]
    result = bench(save(rows), [FirstShown(), lambda rollout: len(rollout.final_text) / 3])
    first, longer = result.as_json()["judges"]
    assert values(first, "accuracy position_bias right_in_both_orders") == [0.5, 1, 0]
    assert longer["length_bias"]["value"] == pytest.approx(2 / 3)


def test_a_rubric_needs_no_reference_and_its_cost_is_given(gold, scripted):
    scripted.script = lambda prompt: '{"verdict_1": "yes"}'
    spec = {
        "type": "rubric",
        "criteria": ["It solves the task."],
        "price": {"input": 1, "output": 10},
    }
    result = bench(gold("data/rollouts/taubench_airline.jsonl"), scripted.spec | spec).as_json()
    [judge] = result["judges"]
    assert (result["gold"]["rows"], *values(judge, "false_credit failed")) == (58, 1, 0)
    assert judge["cost_per_thousand"] == pytest.approx(0.2)
    with pytest.raises(DataError, match="the reference is missing"):
        bench(gold("data/rollouts/taubench_airline.jsonl"))


@pytest.mark.parametrize(
    ("name", "judge", "expected"),
    [
        ("llmbar", "GPT-4/Metrics_Reference", [249, 85.9, 81.9, 25.1]),
        ("mtbench", "GPT-4/Vanilla_NoRules", [119, 84.9, 79.0, 75.6]),
        ("judgebench", "arena_hard/o1-mini-2024-09-12", [199, 72.4, 56.3, 45.4]),
    ],
)
def test_published_figures_on_pairs(gold, name, judge, expected):
    result = bench(gold(f"data/pairs/{name}.jsonl"), f"recorded:{judge}").as_json()
    shares = values(result["judges"][0], "accuracy right_in_both_orders")
    shares += values(result["baselines"][1], "accuracy")
    assert [result["judges"][0]["rows"], *(round(100 * share, 1) for share in shares)] == expected


def test_published_figures_on_turns(gold):
    best = ["Gemini-3-*", "GPT-5.2", "GPT-5.2-*", "Kimi-K2.5-Thinking"]
    result = bench(
        gold("data/turns/agentprocessbench_hotpotqa.jsonl"), [f"recorded:{n}" for n in best]
    ).as_json()
    names = "accuracy balanced_accuracy balanced_accuracy_lenient"
    found = {
        e["name"]: [round(100 * v, 1) for v in values(e, names)]
        for e in result["judges"] + result["baselines"]
    }
    assert found["majority"] == [70.2, 50.0, 50.0]
    assert found["copy the outcome"] == [72.0, 78.9, 78.9]
    assert found["Gemini-3-Flash-Preview"] == [78.0, 64.6, 66.0]
    assert found["vote of the best 5"] == [79.8, 66.8, 68.1]
    assert result["baselines"][1]["subsets"]["earlier turns"]["balanced_accuracy"][
        "value"
    ] == pytest.approx(0.616, abs=5e-4)


def test_the_command_gives_json_and_fails_under_a_threshold(root, capsys):
    command = ["bench", str(root / "examples/rollouts.jsonl"), "--json", "--fail-under"]
    assert main([*command, "0.9"]) == 0
    accuracy = json.loads(capsys.readouterr().out)["judges"][0]["accuracy"]
    assert accuracy["low"] < accuracy["value"] == 11 / 12 <= accuracy["high"]
    assert main([*command, "0.95"]) == 1
    assert "is under 0.95" in capsys.readouterr().err


def test_bad_rows_are_named_and_lose_no_others(save, capsys):
    rows = [
        row | {"reference": "1"}
        for row in answers(("a", 1, "yes"), ("b", 1, "perhaps"), ("c", 1, ""))
    ]
    assert main(["bench", save(rows), "--json"]) == 1
    out, err = capsys.readouterr()
    assert (json.loads(out)["gold"]["rows"], json.loads(out)["gold"]["unlabelled"]) == (1, 1)
    assert "line 2: the label 'perhaps'" in err
    assert main(["bench", save([{"prompt": "q", "completion": "1"}])]) == 2
    assert "--label-column" in capsys.readouterr().err


def test_labels_are_never_turned_upside_down_in_silence(save):
    def accuracy(*labels, scores=None, **options):
        rows = answers(*((f"q{n}", (scores or labels)[n], x) for n, x in enumerate(labels)))
        return bench(save(rows), said, **options).as_json()["judges"][0]["accuracy"]["value"]

    assert accuracy(-1, -1, scores=[0, 0]) == 1
    assert accuracy(4, 5, scores=[0.75, 1], label_range=(1, 5)) == 1
    with pytest.raises(DataError, match="row 3 has the label 11"):
        accuracy(True, False, 11)
    with pytest.raises(DataError, match="not just right and wrong"):
        accuracy(1, 0, -1)


@pytest.mark.parametrize("labels", [[1, 0], ["good", "neutral"], [1, -1]])
def test_recorded_turns_that_equal_the_labels_are_right(save, labels):
    chat = [{"role": role, "content": "x"} for role in ("assistant", "user", "assistant")]
    row = {"prompt": "q", "completion": chat, "turn_labels": labels, "mine": labels}
    assert values(bench(save([row]), "recorded:mine").as_json()["judges"][0], "accuracy brier") == [
        1,
        0,
    ]


def test_a_recorded_null_stays_in_the_denominator_and_two_rows_prove_nothing(save):
    rows = [
        {"prompt": f"q{n}", "chosen": "a", "rejected": "b", "recorded": {"x": "chosen", "y": None}}
        for n in range(2)
    ]
    result = bench(save(rows), "recorded:*").as_json()
    assert [judge["accuracy"]["value"] for judge in result["judges"]] == [1, 0]
    assert not result["differences"][0]["clear"]


def test_a_pair_keeps_its_prompt_and_its_text(save):
    seen = []
    row = {
        "messages": [{"role": "user", "content": "List?"}],
        "chosen": '["a", "b"]',
        "rejected": "c",
    }
    bench(save([row]), lambda rollout: seen.append((rollout.question, rollout.final_text)) or 1)
    assert seen == [("List?", '["a", "b"]'), ("List?", "c")]


def many_rows(kind, count):
    rows = []
    for n in range(count):
        value, label = f"{n * 7 % 11 / 10} {'x' * (n % 5)}", n % 3 == 0
        labels = {
            "answers": {"completion": value, "label": label},
            "pairs": {"chosen": value, "rejected": f"{n % 4 / 4}"},
            "turns": {"completion": value, "turn_labels": [label]},
        }
        rows.append({"prompt": f"q{n // 2}", "subset": f"s{n % 3}", **labels[kind]})
    return rows


@pytest.mark.parametrize("kind", ["answers", "pairs", "turns"])
def test_a_file_gives_the_figures_and_the_report_of_rows_in_memory(
    save, kind, tmp_path, monkeypatch
):
    def outcome(gold):
        result = bench(gold, said, sample=12)
        [judge] = result.as_json()["judges"]
        judge.update(latency=None, rows_per_second=None)
        result.write_report(tmp_path / "report.html")
        return result.as_json(), (tmp_path / "report.html").read_bytes()

    path = save(many_rows(kind, 30))
    in_memory = outcome(read_gold(path))
    monkeypatch.setattr("fairturn.benchmarks.disk_list.MEMORY_BYTES", 100)
    assert outcome(path) == in_memory


def test_a_result_holds_no_object_for_each_rollout_or_score(save):
    def alive():
        gc.collect()
        return sum(type(one) in (Rollout, Score) for one in gc.get_objects())

    before = alive()
    result = bench(save(many_rows("pairs", 300)), said)
    assert alive() - before < 100
    assert result.as_json()["gold"]["rows"] == 300


def test_intervals_on_many_questions_stay_what_they_were(save):
    rows = answers(*((f"q{n}", n % 3 / 2, n % 2) for n in range(1500)))
    [judge] = bench(save(rows), said).as_json()["judges"]
    assert judge["accuracy"] == pytest.approx({"value": 0.5, "low": 0.473983, "high": 0.525333})


def test_a_score_that_cannot_be_pickled_reaches_the_report(save, tmp_path):
    class Own(Judge):
        async def score(self, rollout):
            return Score(value=1, reason="my own reason", details={"how": lambda: 1})

    bench(save(answers(("a", 1, True))), Own()).write_report(tmp_path / "report.html")
    assert "my own reason" in (tmp_path / "report.html").read_text()
