"""Recorded verdicts as a judge."""

import json

import numpy as np
import pytest

from fairturn.benchmarks import audit
from fairturn.cli import main
from fairturn.judge import SpecError, load
from fairturn.parsers import DataError, read_rollout
from fairturn.training import reward_function

CHAT = [{"role": role, "content": "x"} for role in ("assistant", "user", "assistant")]


def score(given, completion="a", **fields):
    judge = load({"type": "recorded", "column": "v"} | fields)
    return judge.run([read_rollout("q", completion, meta={"v": given})])[0]


@pytest.mark.parametrize(
    ("given", "scale", "value"),
    [
        (True, None, 1),
        ("incorrect", None, 0),
        ("0,25", None, 0.25),
        (2, (1, 5), 0.25),
        ("2.0", (5, 1), 0.75),
        ("yes", (1, 5), 1),
        ([0.5, 0, 0.25, 0.25], None, 1.25 / 3),
        ("[0, 0.2, 0.2]", (1, 3), 0.75),
        (np.array([0, 0, 1.0]), None, 1),
        ([0, 0, 1], (3, 1), 0),
        ({"status": "scored", "value": 0.5}, (1, 5), 0.5),
    ],
)
def test_verdicts_as_people_save_them(given, scale, value):
    assert score(given, scale=scale).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("given", "fields", "cause"),
    [
        (3, {}, "scale: "),
        (6, {"scale": (1, 5)}, "not from 1 to 5"),
        ("perhaps", {}, "perhaps"),
        ([0.9, 0.9], {}, "not the probabilities"),
        ([0.5, 0.5], {"scale": (1, 4)}, "2 probabilities for the grades 1 to 4"),
        ([1, 0], {}, "turns: true"),
        ([1], {"turns": True}, "1 verdicts for 2 turns"),
        ([1, -1], {"turns": True}, "scale: "),
        (1, {"turns": True}, "must be a list"),
        ({"Q0": 1, "Q1": 0}, {}, "Q0, Q1"),
        ({"status": "scored", "value": 7}, {}, "not a score"),
        (1, {"column": "w"}, "no recorded verdict 'w'"),
    ],
)
def test_a_verdict_that_could_be_misread_is_a_bad_row(given, fields, cause):
    with pytest.raises(DataError, match=cause):
        score(given, CHAT, **fields)


def test_a_scale_has_two_ends():
    with pytest.raises(SpecError, match="must differ"):
        score(1, scale=(1, 1))


@pytest.mark.parametrize("blank", [None, "", float("nan"), []])
def test_a_blank_fails_unless_it_is_optional(blank):
    assert (score(blank).status, score(blank, optional=True).status) == ("failed", "skipped")


@pytest.mark.parametrize("prefix", ["", "recorded.", "meta.recorded."])
@pytest.mark.parametrize("holder", [None, "meta", "extra_info"])
def test_a_dotted_name_may_pass_through_a_name_with_dots(prefix, holder):
    meta = {"recorded": json.dumps({"gpt-3": {"Q0": 0}, "gpt-3.5": {"Q0": 0.5}})}
    rollout = read_rollout("q", "a", meta={holder: meta} if holder else meta)
    assert load(f"recorded:{prefix}gpt-3.5.Q0").run([rollout])[0].value == 0.5


def test_turns_and_steps():
    found = score([0, "good"], CHAT, turns=True, scale=(-1, 1))
    assert (found.status, [turn.value for turn in found.turns]) == ("skipped", [0.5, 1])
    judge = load({"type": "recorded", "column": "v", "turns": True, "optional": True})
    [found] = judge.run([read_rollout("q", "a\n\nb\n\nc", steps=True, meta={"v": [1, 0, None]})])
    assert [turn.credit for turn in found.turns] == [1, 0, None]


def test_a_cascade_passes_on_what_no_one_has_judged():
    people = {"type": "recorded", "column": "v", "optional": True}
    judge = load({"type": "cascade", "judges": [people, "answer"]})
    rows = [read_rollout("2+2?", "4", reference="4", meta=m) for m in ({"v": "wrong"}, {})]
    assert [one.value for one in load(judge.model_dump()).run(rows)] == [0, 1]


def test_a_reward_function_reads_a_trainers_column():
    reward = reward_function("recorded:v")
    assert reward(prompts=["q", "q"], completions=["a", "b"], v=[0.25, 1]) == [0.25, 1]


def test_the_score_command(root, capsys):
    file = str(root / "examples/grounded.jsonl")
    assert main(["score", file, "--judge", "recorded:made-up.overall"]) == 0
    first = json.loads(capsys.readouterr().out.splitlines()[0])
    assert first["value"] == pytest.approx(2.75 / 3)


@pytest.mark.parametrize(
    "spec", ["recorded:label", {"type": "cascade", "judges": ["answer", "recorded:label"]}]
)
def test_an_audit_is_refused(root, spec):
    with pytest.raises(DataError, match="cannot judge a changed reply"):
        audit(root / "examples/rollouts.jsonl", spec)
