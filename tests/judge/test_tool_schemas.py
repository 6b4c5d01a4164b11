"""`tool_calls` on arguments that make a plain validator hang or raise."""

import asyncio
import json
import multiprocessing
import os
import random
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import jsonschema
import psutil
import pytest

from fairturn.judge import load
from fairturn.parsers import read_rollout

JUDGE = load({"type": "tool_calls", "require_result": False})
SLUG = "^([a-z]+-?)+$"
LOOKS_BEHIND = "^([a-z]+-?)+(?<!-)$"
ENDLESS = "a" * 50 + "?"
MISSING = {"$ref": "#/$defs/Missing"}


def rollout(schema, *values, **root):
    """A turn for each value of the argument `x`."""
    messages = []
    for number, value in enumerate(values):
        call = {"function": {"name": "f", "arguments": {"x": value}}}
        messages += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "content": str(number)},
        ]
    tool = {"name": "f", "parameters": {"properties": {"x": schema}, **root}}
    return read_rollout("q", messages, tools=[tool])


def values(schema, *given, **root):
    [score] = JUDGE.run([rollout(schema, *given, **root)])
    return [turn.value for turn in score.turns]


def workers():
    children = psutil.Process().children()
    return [child for child in children if "pattern_worker" in " ".join(child.cmdline())]


@pytest.mark.parametrize("pattern", [SLUG, "^(?!-)([a-z]+-?)+$", LOOKS_BEHIND])
def test_a_backtracking_pattern_costs_only_its_own_turn(pattern):
    text, keyed = {"pattern": pattern}, {"patternProperties": {pattern: {}}}
    assert values(text, *(ENDLESS + str(n) for n in range(100)), "a-b") == [0] * 100 + [1]
    for schema in (
        {"propertyNames": text},
        {"additionalProperties": False, **keyed},
        {"unevaluatedProperties": False, "allOf": [keyed]},
    ):
        batch = JUDGE.run(rollout(schema, {key: 1}) for key in [ENDLESS, "a-b"] * 4)
        assert [score.turns[0].value for score in batch] == [0, 1] * 4


def test_a_match_that_backtracking_would_never_reach_is_found():
    assert values({"pattern": "^(?=a)(([a-z]+-?)+$|a)"}, ENDLESS) == [1]


def test_a_search_that_cannot_be_interrupted_is_ended():
    assert values({"pattern": "(?!-)[a-z]+@"}, "a" * 150_000, "a@") == [0, 1]


def test_a_search_that_runs_out_of_time_is_not_a_mismatch():
    assert values({"not": {"pattern": f"{LOOKS_BEHIND}|a"}}, ENDLESS) == [0]


def test_time_spent_waiting_for_a_core_is_not_counted():
    schema = {"pattern": "^(?:(?!b).)*$"}
    assert values(schema, "a") == [1]
    paused = workers()
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(values, schema, *["a" * 10_000] * 10)
        while not done.done():
            for sent, seconds in ((signal.SIGSTOP, 0.04), (signal.SIGCONT, 0.0005)):
                for worker in paused:
                    os.kill(worker.pid, sent)
                time.sleep(seconds)
    assert paused and done.result() == [1] * 10


def test_a_worker_that_cannot_start_is_not_the_policys_fault(monkeypatch):
    def refuse(*_, **__):
        raise BlockingIOError

    for worker in workers():
        worker.kill()
        worker.wait()
    monkeypatch.setattr(subprocess, "Popen", refuse)
    [score] = JUDGE.run([rollout({"pattern": LOOKS_BEHIND}, "a", 7)])
    assert [turn.status for turn in score.turns] == ["failed", "scored"]


def test_the_event_loop_runs_meanwhile():
    async def main():
        batch = [rollout({"pattern": LOOKS_BEHIND}, ENDLESS)] * 10
        task, rounds = asyncio.create_task(JUDGE.score_many(batch)), 0
        while not task.done():
            rounds += 1
            await asyncio.sleep(0)
        return rounds

    assert asyncio.run(main()) > 2


def test_it_works_in_a_daemon_process():
    def work():
        assert values({"pattern": LOOKS_BEHIND}, ENDLESS, "a") == [0, 1]

    work()
    process = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    process.start()
    process.join()
    assert process.exitcode == 0


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_patterns_match_as_in_re():
    pieces = r"""a b - . ^ $ | * + ? *? {2} {1,} {,2} { } ( ) (?: (?= (?i) [ [^ ] [a-c] [[:alpha:]]
    [a&&b] [+--] \w \W \d \s \b \B \< \. \1 \Z \n é""".split()
    chance, compared = random.Random(0), 0
    while compared < 150:
        one, other = ("".join(chance.choices(pieces, k=chance.randint(1, 3))) for _ in range(2))
        pattern = chance.choice(["{}{}", "{}{}", "^(?={}){}", "^(?!{}){}"]).format(one, other)
        try:
            compiled = re.compile(pattern)
        except re.error:
            continue
        letters = "aaabbA-.&<,1 \n\x1cé²\u0301\ud800"
        texts = ["".join(chance.choices(letters, k=chance.randint(0, 3))) for _ in range(12)]
        expected = [bool(compiled.search(text)) for text in texts]
        assert values({"pattern": pattern}, *texts) == expected, pattern
        compared += 1


def test_long_arrays_get_their_true_verdict():
    records = [{"id": n} for n in range(20_000)]
    assert values({"uniqueItems": True}, records, [*records, {"id": 7.0}]) == [1, 0]
    names = [f"name {n}" for n in range(20_000)]
    assert values({"items": {"enum": names}}, names, [*names, "other"]) == [1, 0]
    assert values({"contains": {}, "unevaluatedItems": False}, [0] * 100_000) == [1]


@pytest.mark.parametrize("union", ["anyOf", "oneOf"])
@pytest.mark.parametrize("draft", [{}, {"$schema": "http://json-schema.org/draft-07/schema#"}])
def test_a_deep_value_of_a_recursive_union_gets_its_true_verdict(union, draft):
    def nested(value):
        for _ in range(60):
            value = {"of": value, "op": "c"}
        return value

    node = {"$ref": "#/definitions/node"}
    kinds = [{"type": "object", "properties": {"of": node, "op": {"const": op}}} for op in "abc"]
    root = {"definitions": {"node": {union: [*kinds, {"type": "integer"}]}}, **draft}
    assert values(node, nested(1), nested("one"), **root) == [1, 0]


def test_a_wide_union_over_a_long_array_runs_out_of_steps():
    schema = {"items": {"oneOf": [{"const": n} for n in range(300)]}}
    [score] = JUDGE.run([rollout(schema, [7] * 2000, list(range(300)), [1, 2])])
    assert [turn.value for turn in score.turns] == [1, 0, 1]
    assert "too many steps" in score.turns[1].reason


@pytest.mark.parametrize("wraps", range(6))
def test_a_schema_that_refers_to_itself_for_ever_gives_a_verdict(wraps):
    """Where the stack runs out decides what is raised, so that is varied."""
    schema = loop = {"$ref": "#/$defs/loop"}
    for _ in range(wraps):
        schema = {"anyOf": [schema]}
    assert values(schema, 1, **{"$defs": {"loop": {"type": "integer", **loop}}}) == [0]


def test_the_reason_is_not_lost_behind_a_long_value():
    [score] = JUDGE.run([rollout({"type": "integer"}, ["a" * 5000])])
    assert "is not of type 'integer'" in score.turns[0].reason


def test_multiples_are_exact_and_any_number_gets_a_verdict():
    given = [0.3, 19.9, 10**349, 0.35, json.loads("-1e400"), float("nan"), 1e-320, 10**5000]
    assert values({"multipleOf": 0.1}, *given) == [1, 1, 1, 0, 0, 0, 0, 0]
    assert values({"multipleOf": 3}, 3 * 10**349, 10**349, float("inf")) == [1, 0, 0]


def test_python_values_that_are_not_json_get_a_verdict():
    assert values({"patternProperties": {"a": {}}}, {1: 2}, {1: 2, "a": 3}, {(1,): 2}) == [0] * 3


@pytest.mark.parametrize(
    "reference", ["#/definitions/Address", "#/required/name", "#lost", "other.json", "#/type"]
)
def test_a_reference_that_does_not_resolve_is_named_once_before_any_call(reference, caplog):
    root = {"type": "object", "required": ["x"]}
    JUDGE.check(rollout({"$ref": reference}, **root))
    assert len(caplog.records) == 1 and reference in caplog.text
    assert values({"$ref": reference, "maxLength": 1}, 5, "too long", **root) == [1, 0]
    assert len(caplog.records) == 1


@pytest.mark.parametrize(
    "schema",
    [
        {"oneOf": [MISSING, {"type": "object"}]},
        {"not": MISSING},
        {"if": MISSING, "then": False},
        {"allOf": [MISSING], "unevaluatedProperties": False},
    ],
)
def test_a_missing_definition_never_counts_against_a_call(schema):
    assert values(schema, {"a": 1}) == [1]


def test_a_reference_is_never_fetched(tmp_path):
    (path := tmp_path / "schema.json").write_text('{"type": "integer"}')
    assert values({"$ref": path.as_uri()}, "text") == [1]


def test_references_by_id_by_anchor_and_to_a_metaschema_resolve(caplog):
    inner = {"$id": "urn:inner", "$ref": "#n", "$defs": {"n": {"$anchor": "n", "type": "integer"}}}
    assert values({"$ref": "urn:inner"}, 1, "a", **{"$defs": {"inner": inner}}) == [1, 0]
    meta = {"$ref": "https://json-schema.org/draft/2020-12/schema"}
    assert values(meta, {"items": {"type": "null"}}, {"items": {"type": 3}}) == [1, 0]
    assert not caplog.records


def random_value(chance, depth=2):
    size, kind = chance.randint(0, 3), chance.random()
    if depth and kind < 0.3:
        return [random_value(chance, depth - 1) for _ in range(size)]
    if depth and kind < 0.7:
        return {key: random_value(chance, depth - 1) for key in chance.sample("abc", size)}
    return chance.choice([0, 1, 1.0, 2.5, True, None, "a", "1", "ab"])


def random_schema(chance, depth=2):
    if not depth:
        return chance.choice([True, False, {"type": "integer"}, {"$ref": "#/$defs/d"}])

    def inner():
        return random_schema(chance, depth - 1)

    one = "not items contains if then else additionalProperties propertyNames".split()
    makers = dict.fromkeys([*one, "unevaluatedItems", "unevaluatedProperties"], inner)
    makers |= dict.fromkeys(["anyOf", "oneOf", "allOf", "prefixItems"], lambda: [inner(), inner()])
    makers |= dict.fromkeys(
        ["properties", "patternProperties", "dependentSchemas"],
        lambda: {chance.choice("abc"): inner()},
    )
    makers |= {
        "enum": lambda: [random_value(chance, 1) for _ in range(6)],
        "uniqueItems": lambda: True,
        "multipleOf": lambda: 0.5,
    }
    return {name: makers[name]() for name in chance.sample(sorted(makers), chance.randint(1, 3))}


@pytest.mark.skipif(
    tuple(map(int, version("jsonschema").split(".")[:2])) < (4, 26),
    reason="older releases get some cases of unevaluatedProperties wrong",
)
def test_verdicts_are_those_of_jsonschema():
    chance, root = random.Random(0), {"$defs": {"d": {"properties": {"a": {"type": "string"}}}}}
    for _ in range(120):
        schema, given = random_schema(chance), [random_value(chance) for _ in range(15)]
        plain = jsonschema.Draft202012Validator({**schema, **root})
        assert values(schema, *given, **root) == list(map(plain.is_valid, given)), schema
