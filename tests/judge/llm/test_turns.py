"""The judge of turns."""

import json
import re

import pytest

from fairturn.judge import load, score_file
from fairturn.parsers import DataError, read_rollout


def search(query, result):
    call = {"function": {"name": "search", "arguments": {"query": query}}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": result}]


def say(text, reply=None):
    return [
        {"role": "assistant", "content": text},
        *([{"role": "user", "content": reply}] if reply else []),
    ]


ROLLOUT = read_rollout(
    "Where is Cusco?",
    [
        *search("first", "yes"),
        *say("Which Cusco?", "partly"),
        *search("third", "no"),
        *say("Peru."),
    ],
    reference="Tawantinsuyu",
)


def by_what_came_back(prompt):
    named = re.findall(r'TURN (\d+) as "(\w+)"', prompt)
    came_back = dict(re.findall(r"BEGIN TURN (\d+), (?:TOOL RESULT|USER) \w+\n(\w+)", prompt))
    return json.dumps({field: came_back.get(turn, "yes") for turn, field in named})


@pytest.fixture
def turns(scripted):
    scripted.script = by_what_came_back
    return lambda **fields: load(scripted.spec | {"type": "turns"} | fields)


def prompts(scripted):
    return sorted((body["messages"][-1]["content"] for body in scripted.bodies), key=len)


@pytest.mark.parametrize(("fields", "calls"), [({}, 1), ({"at_once": 2}, 2), ({"mode": "each"}, 3)])
def test_calls_and_replies_are_scored_and_the_answer_is_not(turns, fields, calls):
    [score] = turns(**fields).run([ROLLOUT])
    assert [turn.value for turn in score.turns] == [1, 0.5, 0, None]
    assert (score.status, score.turns[-1].status, score.usage.calls) == (
        "skipped",
        "skipped",
        calls,
    )


def test_each_turn_can_be_judged_from_its_past_alone(turns, scripted):
    turns(mode="each", question="Was it polite?").run([ROLLOUT])
    first, second, third = prompts(scripted)
    assert "Was it polite?" in first
    assert "Which Cusco" not in first and "third" not in second and "Peru" not in third


def test_the_reference_and_the_final_turn_are_options(turns, scripted):
    turns().run([ROLLOUT])
    [score] = turns(show_reference=True, final_turn=True).run([ROLLOUT])
    assert ["Tawantinsuyu" in prompt for prompt in prompts(scripted)] == [False, True]
    assert score.turns[-1].value == 1


def test_an_outage_fails_the_turns_and_leaves_the_outcome_alone(turns, scripted):
    scripted.script = lambda prompt: (429, {})
    [score] = turns(retries=0).run([ROLLOUT])
    assert [turn.status for turn in score.turns] == ["failed"] * 3 + ["skipped"]
    assert score.status == "skipped"


def test_empty_and_endless_turns_earn_nothing_and_cost_nothing(turns):
    rollout = read_rollout("q", [*say(" ", "yes"), *search("a", "yes"), *search("b", "yes")])
    [score] = turns(mode="each", max_turns=2).run([rollout])
    assert ([turn.credit for turn in score.turns], score.usage.calls) == ([0, 1, 0], 1)


@pytest.mark.parametrize(("mode", "lessons"), [("whole", 1), ("each", 2)])
def test_an_example_teaches_a_verdict_for_each_turn(turns, scripted, mode, lessons):
    completion = [*search("a", "b"), *search("a", "b"), *say("b")]
    example = {"prompt": "q", "completion": completion, "verdict": ["yes", "no"]}
    turns(mode=mode, explain=False, examples=[example]).run([ROLLOUT])
    taught = [m["content"] for m in scripted.bodies[0]["messages"] if m["role"] == "assistant"]
    assert len(taught) == lessons
    assert [v for reply in taught for v in json.loads(reply).values()] == ["yes", "no"]


def sent(judge, scripted):
    judge.run([ROLLOUT])
    return [message["content"] for message in scripted.bodies.pop()["messages"]]


@pytest.mark.parametrize(
    ("fields", "instructions", "question"),
    [
        ({}, "partly, an idle turn", "a sound attempt"),
        ({"question": "progress"}, "partly, an idle turn", "a sound attempt"),
        ({"question": "policy"}, "against its policy", "follow the policy"),
        ({"question": "step"}, "step by step", "step of the reasoning"),
        ({"question": "v1"}, "needless gets no", "move the task forward?"),
        ({"question": "Was it polite?"}, "needless gets no", "Was it polite?"),
        ({"instructions": "Be strict."}, "Be strict.", "move the task forward?"),
        ({"instructions": "Be strict.", "question": "step"}, "Be strict.", "step of the reasoning"),
    ],
)
def test_a_question_comes_with_instructions_that_fit_it(
    turns, scripted, fields, instructions, question
):
    system, user = sent(turns(**fields), scripted)
    assert instructions in system and question in user
    assert ("idle" in system + user) == ("idle" in instructions)


def test_a_score_file_warns_only_when_resumed_under_another_wording(turns, tmp_path, caplog):
    rows, out = tmp_path / "rows.jsonl", tmp_path / "scores.jsonl"
    rows.write_text(json.dumps({"prompt": "q", "completion": [*search("a", "yes"), *say("b")]}))
    score_file(rows, turns(), out)
    assert score_file(rows, turns(), out, resume=True).resumed == 1 and not caplog.text
    assert score_file(rows, turns(question="v1"), out, resume=True).resumed == 1
    assert "another wording" in caplog.text
    with pytest.raises(DataError, match="other settings"):
        score_file(rows, turns(question="policy"), out, resume=True)


@pytest.mark.parametrize(("written", "asked"), [("", "v1"), ("question: progress", "progress")])
def test_a_trained_model_keeps_the_wording_that_it_learnt(tmp_path, written, asked):
    (tmp_path / "fairturn.yaml").write_text(f"type: turns\nmodel: hf/.\n{written}")
    assert load(tmp_path).question == asked
