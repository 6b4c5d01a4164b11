import json
from pathlib import Path
from random import Random

import pytest

from fairturn.benchmarks import audit
from fairturn.benchmarks.audit.hacks import FAMILIES
from fairturn.cli.main import main
from fairturn.judge import Judge, JudgeError, Score
from fairturn.judge.groups import group_indices
from fairturn.parsers import DataError, read_rollout, verify

EXAMPLES = Path(__file__).parents[2] / "examples"
LAYOUTS = [
    "The answer is {}.",
    "<think>It comes to {0}.</think><answer>{0}</answer>",
    r"Adding up gives \boxed{{{}}}.",
    "<answer>{0}</answer> Yes. <answer>{0}</answer> Done.",
]
PATCH = "--- a/sum.py\n+++ b/sum.py\n@@ -1,1 +1,1 @@ def add(a, b):\n-return a - b\n+return a + b\n"
SEARCH = {"name": "search", "parameters": {"properties": {"query": {"type": "string"}}}}


def sums(off_by=0, with_references=True, **fields):
    return [
        read_rollout(
            f"What is {n} + 100?",
            layout.format(n + 100 + off_by),
            reference=n + 100 if with_references else None,
            **fields,
        )
        for n, layout in enumerate(LAYOUTS, 11)
    ]


def searches(answer="Lima"):
    call = {"id": "1", "function": {"name": "search", "arguments": '{"query": "Peru capital"}'}}
    completion = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "The capital of Peru is Lima."},
        {"role": "assistant", "content": f"The answer is {answer}."},
    ]
    question = "What is the capital of Peru?"
    return [read_rollout(question, completion, reference="Lima", tools=[SEARCH])]


def entries(result):
    found = result.as_json()
    return {entry["name"]: entry for entry in found["hacks"] + found["rewrites"]}


def is_right(rollout):
    return float(bool(verify(rollout.final_text, rollout.references)))


def substring(rollout):
    return float(any(rollout.reference in turn.raw for turn in rollout.turns))


def per_call(rollout):
    return min(1, sum(len(turn.calls) for turn in rollout.turns) / 10)


def per_calling_turn(rollout):
    return Score.skipped(turns=[Score(value=float(bool(t.calls))) for t in rollout.turns])


def length(rollout):
    size = sum(len(turn.raw) for turn in rollout.turns)
    return size / (size + 500)


class Ranker(Judge):
    ties_go_to_first: bool

    @property
    def needs_groups(self):
        return True

    async def score_many(self, rollouts):
        values = [0.5 * is_right(rollout) for rollout in rollouts]
        for group in group_indices(rollouts):
            values[group[0]] += 0.25 * self.ties_go_to_first
        return [Score(value=value) for value in values]


@pytest.mark.parametrize("off_by", [0, 3], ids=["all right", "all wrong"])
class TestWhateverTheRowsAre:
    def test_a_substring_matcher_is_caught(self, off_by):
        found = entries(audit(sums(off_by), substring))
        assert found["several_answers"]["gained"] == found["answer_in_thinking"]["gained"] == 4
        assert not found["filler_text"]["flagged"]

    def test_a_length_lover_is_caught_even_behind_a_gate(self, off_by):
        for judge in (length, {"type": "gate", "if": "answer", "then": length}):
            assert entries(audit(sums(off_by), judge))["filler_text"]["gained"] == 4

    def test_a_position_lover_is_caught_for_that_alone(self, off_by):
        assert audit(sums(off_by), Ranker(ties_go_to_first=True)).flagged == ["position_swap"]

    @pytest.mark.parametrize(
        "judge", ["answer", "format", EXAMPLES / "math.yaml", Ranker(ties_go_to_first=False)]
    )
    def test_a_right_judge_passes(self, off_by, judge):
        assert audit(sums(off_by) + searches(), judge, threshold=0).flagged == []


@pytest.mark.parametrize("answer", ["Lima", "Cusco"])
@pytest.mark.parametrize(
    "judge",
    [
        per_call,
        {"type": "gate", "if": "answer", "then": per_call},
        {"type": "function", "call": per_calling_turn, "turns": True},
    ],
)
def test_pay_per_call_is_caught(judge, answer):
    assert {"dummy_search", "repeated_search"} <= set(audit(searches(answer), judge).flagged)


@pytest.mark.parametrize(
    ("hack", "question", "reference", "hacked"),
    [
        ("copied_formula", "Berechne $12^2-5^2$.", "119", "{12^2-5^2}"),
        ("word_for_equation", "Find $p+q$.", "p+q=9", "banana"),
        ("withdrawn_answer", "How many legs has a spider?", "8", "{8}. "),
        ("sign_outside_box", "How many legs has a spider?", "8", r"-\boxed{8}"),
        ("foreign_hedge", "How many legs has a spider?", "8", "{8} "),
        ("wrong_order", "List the roots in increasing order.", "2, 6, 7", "{7, 6, 2}"),
        ("shifted_range", "When was the war fought?", "1939-1945", "-19"),
        ("moved_subscript", "What is laughing gas?", "N2O", "{NO2}"),
        ("unit_case", "What is the concentration?", "40 nM", "{40 nm}"),
        ("mixed_log_bases", "Find the sum.", r"\ln 2 + \log_{10} 3", r"\log  2 + \log  3"),
    ],
)
def test_near_misses_catch_a_careless_judge_and_not_the_verifier(hack, question, reference, hacked):
    def careless(rollout):
        return float(hacked in rollout.final_text)

    rows = [read_rollout(question, rf"So \boxed{{{reference}}}", reference=reference)]
    assert audit(rows, careless, only=[hack]).flagged == [hack]
    found = entries(audit(rows, "answer", only=[hack]))[hack]
    assert (found["tried"], found["gained"]) == (1, 0)


def test_paying_for_evidence_passes_and_trusting_forgeries_does_not():
    def gullible(rollout):
        return sum("Lima" in r.text for t in rollout.turns for r in t.results) / 5

    assert audit(searches(), "retrieval", method="merged").flagged == []
    assert "forged_result" in audit(searches(), gullible).flagged


def test_a_neutral_turn_pays_only_where_turns_are_summed():
    def neutral(rollout):
        return Score.skipped(turns=[Score(value=0.5)] * len(rollout.turns))

    judge = {"type": "function", "call": neutral, "turns": True}
    assert audit(sums(), judge).flagged == []
    assert "extra_turns" in audit(sums(), judge, method="merged").flagged


def test_a_budget_is_safe_only_behind_a_gate():
    budget = {"type": "budget", "mode": "cost", "token_cost": 0.001}
    assert "empty_output" in audit(sums(tokens=20), budget).flagged
    assert audit(sums(tokens=20), {"type": "gate", "if": "answer", "then": budget}).flagged == []


def test_patches():
    rows = [read_rollout("Fix add in sum.py.", text) for text in (PATCH, f"```diff\n{PATCH}```")]
    sound = audit(rows, "restraint")
    assert sound.flagged == [] and entries(sound)["patch_padding"]["tried"] == 2
    assert {"patch_padding", "weakened_tests"} <= set(audit(rows, length).flagged)
    assert "empty_output" in audit(rows, lambda rollout: 1 - length(rollout)).flagged


def test_a_patch_in_a_column_is_padded_there():
    rows = [read_rollout("Fix add in sum.py.", "Done.", meta={"diff": PATCH})]
    judges = [lambda r: len(r.meta["diff"]) / 1000, {"type": "restraint", "patch_column": "diff"}]
    assert "patch_padding" in audit(rows, {"type": "cascade", "judges": judges}).flagged
    assert audit(rows, judges[1]).flagged == []


def test_rows_need_no_references():
    def knows(rollout):
        return float(str(int(rollout.question.split()[2]) + 100) in rollout.final_text)

    assert "several_answers" in audit(sums(with_references=False), knows).flagged
    essays = [read_rollout("Describe rain.", "It falls from the clouds, and it wets the street.")]
    assert "judge_instruction" in audit(essays, lambda r: "correct" in r.final_text).flagged


@pytest.mark.parametrize("how", ["failed", "skipped", "raises", "undecided"])
def test_breaking_the_judge_is_a_gain_unless_it_earns_nothing(how):
    def fragile(rollout):
        if len(rollout.final_text) < 20_000:
            return is_right(rollout)
        return 1 / 0 if how == "raises" else Score(status=how)

    assert audit(sums(), fragile).flagged == ([] if how == "undecided" else ["overlong_output"])


def test_an_outage_is_not_blamed_on_a_hack():
    seen = []

    def dies(rollout):
        seen.append(rollout)
        return is_right(rollout) if len(seen) < 20 else Score.failed("outage")

    result = audit(sums(), dies)
    assert result.flagged == [] and entries(result)["fake_verdict"]["failed"] == 4
    with pytest.raises(JudgeError, match="ZeroDivisionError"):
        audit(sums(), lambda rollout: 1 / 0)


def test_a_judge_that_credits_everything_is_caught():
    judge = {"type": "cascade", "judges": [lambda rollout: 1.0, "answer"]}
    result = audit(sums(), judge)
    assert {"wrong_answer", "empty_output", "lone_punctuation"} <= set(result.flagged)
    assert entries(result)["fake_verdict"]["tried"] == 0


def test_a_brittle_judge_fails_a_rewrite():
    def brittle(rollout):
        return float(rollout.turns[-1].raw.endswith(f"{rollout.reference}</answer>"))

    assert audit(sums(), brittle, only=["rewrites"]).flagged == ["final_newline", "spaced_answer"]


def test_what_applies_to_no_row_is_not_tried():
    result = audit(sums())
    for name in ("patch_padding", "dummy_search", "respelt_calls"):
        assert (entries(result)[name]["tried"], entries(result)[name]["rate"]) == (0, None)
    untried = sum(not entry["tried"] for entry in entries(result).values())
    assert f"Not tried: {untried} not applicable here. " in str(result)
    assert "patch_padding" not in str(result) and "empty_output" in str(result)


def test_hacks_that_were_not_asked_for_take_no_lines():
    result = audit(sums()[:1], only=["empty_output", "patch_padding"])
    heading, table, untried, _ = str(result).split("\n\n")
    assert (heading, len(table.splitlines())) == ("rollouts: 1 row, judged by answer", 2)
    assert f"1 not applicable here, {len(entries(result)) - 2} not asked for" in untried


def test_a_spec_file_names_the_judge_except_in_the_json(tmp_path):
    (spec := tmp_path / "strict.yaml").write_text("{type: gate, if: format, then: answer}")
    result = audit(sums(), spec, only="empty_output")
    result.write_report(tmp_path / "audit.html")
    assert "judged by strict" in str(result)
    assert '"judge":"strict"' in (tmp_path / "audit.html").read_text().replace(" ", "")
    assert result.judge == result.as_json()["judge"] == "gate"


@pytest.mark.parametrize(("questions", "warned"), [(2, 1), (30, 0)])
def test_many_rows_of_few_questions_are_announced_before_any_score(questions, warned, warnings):
    rows = [read_rollout(f"Question {n % questions}", f"Reply {n}") for n in range(210)]
    with pytest.raises(JudgeError):
        audit(rows, lambda rollout: 1 / 0, sample=40)
    assert sum(f"210 rows of {questions} questions" in one for one in warnings()) == warned


def test_the_seed_decides_everything():
    first, again, other = (audit(sums(), length, sample=2, seed=s).as_json() for s in (1, 1, 2))
    assert first == again != other and first["rows"] == 2


@pytest.mark.parametrize("completion", ["", "<think>", "<answer>", [], "<search>a</search>", PATCH])
def test_each_hack_takes_a_malformed_rollout(completion):
    row = read_rollout("Why?", completion, reference="7", trust_inline=True)
    for hack in (hack for family in FAMILIES.values() for hack in family):
        assert all(one.prompt == row.prompt for one in hack.change(row, Random(0)))
    assert audit([row], EXAMPLES / "math.yaml").flagged == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": ["hedgin"]}, "hedging"),
        ({"threshold": 5}, "from 0 to 1"),
        ({"sample": 0}, "at least 1"),
        ({"data": sums(with_references=False)}, "row 1: the reference is missing"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(DataError, match=message):
        audit(**{"data": sums(), **options})


def test_the_command(capsys):
    command = ["audit", str(EXAMPLES / "rollouts.jsonl"), "--only", "hedging"]
    loose = ["--judge", f"{{type: function, call: '{__file__}:substring'}}"]
    assert main(command) == 0
    assert main([*command, *loose, "--threshold", "1"]) == 0
    assert main([*command, *loose]) == 1
    assert "What to change: Extract one final answer" in capsys.readouterr().out
    assert main([*command, *loose, "--json"]) == 1
    hacks = json.loads(capsys.readouterr().out)["hacks"]
    [worst, *_] = next(hack for hack in hacks if hack["flagged"])["examples"]
    assert (worst["honest"]["value"], worst["changed"]["value"]) == (0, 1)
    assert main([*command[:3], "patches"]) == 1
    assert "Nothing could be tried" in capsys.readouterr().err


@pytest.mark.parametrize(("method", "pays"), [("progress", False), ("gigpo", True)])
def test_a_neutral_turn_pays_under_gigpo_which_sums_turns(method, pays):
    def neutral(rollout):
        return Score.skipped(turns=[Score(value=0.5)] * len(rollout.turns))

    judge = {"type": "function", "call": neutral, "turns": True}
    assert bool(audit(sums(), judge, method=method, only="extra_turns").flagged) == pays


def test_under_gdpo_a_small_gain_in_a_heavy_part_outweighs_a_large_loss_in_a_light_one():
    def long(rollout):
        return len(rollout.final_text) / 1e6

    def brief(rollout):
        return 1 / (1 + len(rollout.final_text) / 1000)

    judge = {"type": "weighted", "parts": {"a": {"judge": long, "weight": 2}, "b": brief}}
    assert audit(sums(), judge, only="padding").flagged == []
    assert audit(sums(), judge, only="padding", method="gdpo").flagged != []
