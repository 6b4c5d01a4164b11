"""Whatever is spliced into a real rollout, no built-in judge raises, hangs or is neutral."""

import json
from random import Random

import pytest
from markers import BROKEN, FAMILY_NAMES, MARKERS, ODD

from fairturn.judge import load
from fairturn.judge.types import BUILT_IN
from fairturn.parsers import read_rollout, read_rollouts
from fairturn.training import reward_function

SCHEMA = {
    "type": "object",
    "properties": {"query": {"type": "string", "pattern": "^(\\w+ ?)+$"}},
    "required": ["query"],
}
TOOLS = [{"name": "search", "parameters": SCHEMA}]
PARTS = {"answer": "answer", "format": "format", "calls": "tool_calls", "found": "retrieval"}
RULES = {
    "answer": {},
    "format": {"partial": True},
    "tool_calls": {},
    "retrieval": {},
    "budget": {"tokens": 20},
    "restraint": {"use_reference": False},
    "function": {"call": f"{__file__}:says_something"},
    "cascade": {"judges": ["answer", "format"]},
    "weighted": {"parts": PARTS},
    "gate": {"if": "format", "then": "answer"},
    "route": {"column": "domain", "routes": {"facts": "answer"}},
    "recorded": {"column": "verdict"},
    "panel": {"judges": ["answer", "format"]},
}
DOMAINS = ["code", "instructions", "gold_calls", "sql", "json_schema"]
ASKING = {"reference": {}, "rubric": {"criteria": ["It is polite."]}, "turns": {}, "ranking": {}}
ASKING["llm"] = {"template": "{{prompt}} {{completion}} {{domain}}", "scale": [1, 5]}


def says_something(rollout):
    return bool(rollout.final_text)


@pytest.fixture(scope="module")
def rows(root):
    files = [root / "examples/rollouts.jsonl", root / "examples/searches.jsonl"]
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def spliced(text, random):
    # Markers that stand together in the table are one family's, and make deeper trouble.
    near = random.randrange(len(MARKERS))
    for _ in range(random.randint(1, 12)):
        piece = random.choice(random.choice([MARKERS, MARKERS[near : near + 12], BROKEN, ODD]))
        at = random.choice([0, len(text), random.randint(0, len(text))])
        text = text[:at] + piece + text[at + random.choice([0, 0, 5]) :]
    return text


def damaged(completion, random):
    if isinstance(completion, str):
        return spliced(completion, random)
    messages = json.loads(json.dumps(completion))
    for message in (m for m in messages if m["role"] == "assistant"):
        message["content"] = spliced(message["content"] or "", random)
        for call in message.get("tool_calls", ()):
            if random.random() < 0.5:
                call["function"]["arguments"] = spliced(call["function"]["arguments"], random)
    return messages


def fuzzed(rows, count, seed):
    random = Random(seed)
    for number in range(count):
        row = random.choice(rows)
        completion, options = damaged(row["completion"], random), {}
        if isinstance(completion, str):
            options["trust_inline"] = random.random() < 0.5
        yield read_rollout(
            row["prompt"],
            completion,
            reference=row["reference"],
            tools=TOOLS,
            group=number // 2,
            truncated=random.random() < 0.2,
            family=random.choice([None, random.choice(FAMILY_NAMES)]),
            starts_in_thinking=random.random() < 0.2,
            tokens=40,
            meta={"domain": "facts", "verdict": 1},
            **options,
        )


def check(judge, rollouts):
    for rollout, score in zip(rollouts, judge.run(rollouts), strict=True):
        assert score.status != "failed", rollout
        assert score.status != "skipped" or not judge.scores_outcome, rollout
        assert all(turn.status != "failed" for turn in score.turns), rollout
        if judge.name == "tool_calls":
            assert [s.status != "skipped" for s in score.turns] == [
                bool(turn.calls) for turn in rollout.turns
            ]


@pytest.fixture(scope="module")
def rollouts(rows):
    return list(fuzzed(rows, 1500, seed=0))


def test_every_built_in_judge_is_tried():
    # `remote` only carries a rollout to one of the others.
    assert {*RULES, *DOMAINS, *ASKING, "reward_model", "calibrated", "remote"} == set(BUILT_IN)


@pytest.mark.parametrize("name", RULES)
def test_rules_and_combinators(name, rollouts):
    check(load({"type": name, **RULES[name]}), rollouts)


def test_judges_of_domains(root):
    random, judge = Random(2), load(root / "examples/mix.yaml")
    assert {child.name for child in judge.children} >= set(DOMAINS)
    rollouts = [
        read_rollout(
            row.question,
            spliced(row.turns[0].raw, random),
            reference=row.given_reference,
            tools=row.tools,
            meta=row.meta,
            family=random.choice([None, random.choice(FAMILY_NAMES)]),
        )
        for row in list(read_rollouts(root / "examples/mix.jsonl")) * 30
    ]
    check(judge, rollouts)


@pytest.mark.parametrize("name", ASKING)
def test_llm_judges(name, rollouts, scripted):
    def first_choices(_):
        schema = scripted.bodies[-1]["response_format"]["json_schema"]["schema"]
        return json.dumps({k: v.get("enum", ["Fine."])[0] for k, v in schema["properties"].items()})

    scripted.script = first_choices
    check(load(scripted.spec | {"type": name, "concurrency": 1, **ASKING[name]}), rollouts[:120])
    assert scripted.bodies


@pytest.mark.parametrize("spec", ["model", "calibrated-model.yaml"])
def test_learned_judges(spec, rollouts, root):
    check(load(root / "tests/compatibility/v1" / spec), rollouts[:300])


def test_a_trainer_gets_a_number_and_a_log_that_reads(rows, tmp_path):
    random, log = Random(1), tmp_path / "log.jsonl"
    parts = PARTS | {"short": {"type": "budget", "tokens": 20}}
    judge = {"type": "weighted", "parts": parts}
    reward = reward_function(judge, turns="merged", trust_inline=True, log=log)
    chosen = random.choices(rows, k=300)
    rewards = reward(
        prompts=[row["prompt"] for row in chosen],
        completions=[damaged(row["completion"], random) for row in chosen],
        completion_ids=[[0] * 40] * len(chosen),
        answer=[row["reference"] for row in chosen],
        tools=[TOOLS] * len(chosen),
    )
    assert all(value >= 0 for value in rewards)
    assert len(list(read_rollouts(log))) == len(rewards)
