"""Judges of turns see a reply's steps, and judges of the outcome see it whole."""

import asyncio
import json
import re

import pytest

from fairturn.judge import JudgeError, Score, load
from fairturn.parsers import read_rollout

REPLIES = [
    "<think>Hm.\n\nYes.</think>First.\n\nThen.\n\n<answer>4</answer>",
    "The answer is 4.\n\nOr perhaps the answer is 5.",
    "So \\boxed{4}.\n\nI hope that this helps.",
    "<answer>4</answer>\n\nMore.",
    "<search>x</search><information>4</information>I see.\n\nThe answer is 4.",
    "",
]
RULES = [
    "answer",
    {"type": "format", "partial": True},
    {"type": "budget", "tokens": 5, "slack": 20},
    "restraint",
    {"type": "function", "call": lambda rollout: 1 / len(rollout.turns)},
]


def read(steps):
    options = {"reference": "4", "tokens": 9, "group": "g", "steps": steps}
    return [read_rollout("2+2?", reply, **options) for reply in REPLIES]


@pytest.mark.parametrize("spec", RULES)
@pytest.mark.parametrize("steps", [True, " "])
def test_a_rule_gives_the_same_score_cut_or_not(spec, steps):
    if spec == "restraint":
        spec = {"type": "restraint", "use_reference": False}
    judge = load(spec)
    whole = judge.run(read(False))
    assert judge.run(read(steps)) == asyncio.run(judge.score_many(read(steps))) == whole
    mixed = load({"type": "weighted", "parts": {"own": {"judge": spec}, "turns": "retrieval"}})
    assert [score.parts["own"] for score in mixed.run(read(steps))] == whole


@pytest.mark.parametrize(
    "fields", [{"type": "reference"}, {"type": "rubric", "criteria": ["Kind"]}, {"type": "ranking"}]
)
def test_a_model_is_sent_the_same_text_cut_or_not(scripted, fields):
    sent = []
    scripted.script = lambda prompt: sent.append(prompt) or "{}"
    judge = load(scripted.spec | fields | {"cache": False, "retries": 0})

    def prompts(steps):
        sent.clear()
        asyncio.run(judge.score_many(read(steps)[:3]))
        return {prompt for prompt in sent if "2+2?" in prompt}

    assert prompts(True) == prompts(False) != set()


def by_the_steps_own_word(prompt):
    said = dict(re.findall(r"BEGIN TURN (\d+), ASSISTANT \w+\n(\w+)", prompt))
    return json.dumps({key: said[n] for n, key in re.findall(r'TURN (\d+) as "(\w+)"', prompt)})


@pytest.mark.parametrize("mode", ["whole", "each"])
def test_the_turns_judge_marks_every_step_and_an_empty_one_earns_nothing(scripted, mode):
    scripted.script = by_the_steps_own_word
    judge = load(scripted.spec | {"type": "turns", "question": "step", "mode": mode})
    replies = ["yes\n\npartly\n\nno", "yes", "<think>yes"]
    scores = judge.run(read_rollout("?", reply, steps=True) for reply in replies)
    assert [[turn.value for turn in score.turns] for score in scores] == [[1, 0.5, 0], [1], [0]]


def test_an_example_can_be_cut_into_steps():
    example = {"prompt": "?", "completion": "a\n\nb", "verdict": ["yes", "no"]}
    spec = {"type": "turns", "model": "openai/judge", "explain": False}
    assert load(spec | {"examples": [example | {"steps": True}]}).examples[0].steps is True


def test_step_scores_must_be_declared():
    judge = load(lambda rollout: Score.skipped(turns=[Score(value=1)] * len(rollout.turns)))
    with pytest.raises(JudgeError, match="set turns: true"):
        judge.run(read(True))
