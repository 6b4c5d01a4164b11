import json
import random
from itertools import permutations

import pytest

from fairturn.judge import load
from fairturn.judge.domains.gold_calls.assignment import best_pairs
from fairturn.parsers import DataError, read_rollout

TYPES = {"x": "integer", "y": "float", "s": "string", "d": "dict", "l": "array", "data": "any"}
SCHEMA = {"type": "dict", "properties": {key: {"type": kind} for key, kind in TYPES.items()}}
TOOLS = [{"name": name, "parameters": SCHEMA} for name in ("f", "g", "geo.area")]
QUESTION = "What is the weather in Paris today?"


def value(reply, reference, tools=TOOLS, truncated=None, **settings):
    rollout = read_rollout(QUESTION, reply, reference=reference, tools=tools, truncated=truncated)
    return load({"type": "gold_calls", **settings}).run([rollout])[0].value


def message(*calls):
    made = [{"function": {"name": name, "arguments": json.dumps(a)}} for name, a in calls]
    return [{"role": "assistant", "content": None, "tool_calls": made}]


PLAIN = [{"name": "f", "arguments": {"x": 1}}, {"name": "f", "arguments": {"x": 2}}]
LINES = "\n".join(json.dumps({"name": "f", "parameters": {"x": x}}) for x in (1, 2))


@pytest.mark.parametrize("tools", [TOOLS, None])
@pytest.mark.parametrize(
    "reference",
    [
        {"f_1": {"x": [1]}, "f_2": {"x": [2], "s": ["", "a"]}},
        {"f 1": {"x": [1.0], "s": None}, "f 2": {"x": [2.0], "s": None}, "g": None},
        [{"f": {"x": [1]}}, {"f": {"x": [2]}}],
        PLAIN,
        json.dumps(PLAIN),
        repr(PLAIN),
        [{"name": "f", "arguments": {"x": x, "s": None}} for x in (1.0, 2.0)],
        message(("f", {"x": 1}), ("f", {"x": 2})),
        message(("f", {"x": 1}), ("f", {"x": 2}))[0]["tool_calls"],
        f"<think>Both.</think>\n<tool_call>\n{LINES}\n</tool_call>",
        LINES,
        ["f(x=1)", "f(x=2)"],
    ],
)
def test_layouts(reference, tools):
    assert value("[f(x=2), f(x=1)]", reference, tools) == 1
    assert value("[f(x=1), f(x=1)]", reference, tools) == 0


@pytest.mark.parametrize(
    ("reply", "wanted"),
    [
        (message(("f", {"x": 1}), ("f", {"x": 2})), 1),
        (message(("f", {"x": 1})) + message(("f", {"x": 2})), 1),
        (f"<think>Hm.</think><tool_call>\n{LINES}\n</tool_call>", 1),
        ("```python\nf(x=1)\nf(x=2)\n```", 1),
        (json.dumps({"tool_calls": PLAIN}), 1),
        ("<think>[f(x=1), f(x=2)]</think>Done.", 0),
        ("Either [f(x=1), f(x=2)] or [g(x=1)]", 0),
        ("[f(x=1), f(x=2), f(x=3)]", 0),
        ("[f(x=1), f(x=2)", 0),
        ("[f(x=1), f(x=1+1)]", 0),
        ("[f(x=" + "[" * 5000, 0),
        ("[f(x=" + "9" * 5000 + ")]", 0),
        ("[f(x=1), f(x=2, \ud800=1)]", 0),
    ],
)
def test_reading_the_calls(reply, wanted):
    assert value(reply, PLAIN) == wanted


@pytest.mark.parametrize(
    ("written", "accepted", "wanted"),
    [
        ("x=True", {"x": [1]}, 0),
        ("x=1.0", {"x": [1]}, 0),
        ("x='1'", {"x": [1]}, 0),
        ("s=1", {"s": ["1"]}, 0),
        ("y=1", {"y": [1.0]}, 1),
        ("l=(1, 3)", {"l": [[1.0, 3.0]]}, 1),
        ("l=[3, 1]", {"l": [[1, 3]]}, 0),
        ("", {"x": [1, ""]}, 1),
        ("x=None", {"x": [1, ""]}, 1),
        ("x=''", {"x": [1, ""]}, 0),
        ("x=None", {"x": [1]}, 0),
        ("x=1, y=2", {"x": [1]}, 0),
        ("x=1, unknown=None", {"x": [1]}, 0),
        ("d={'a': 'B'}", {"d": [{"a": ["c", "b"], "e": [""]}]}, 1),
        ("d={'a': 'b', 'z': 1}", {"d": [{"a": ["b"]}]}, 0),
        ("data=my_data, s='data=x'", {"data": ["my_data"], "s": ["data=x"]}, 1),
        ("s=Paris", {"s": ["Paris"]}, 0),
    ],
)
def test_values(written, accepted, wanted):
    assert value(f"[f({written})]", {"f": accepted}) == wanted


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("New York, N.Y.", "new_york ny", 1),
        ("3*x**2 - 2*x", "3x^2-2x", 1),
        ("sin(x) - cos(x)", "sin(x)-cos(x)", 1),
        ("COVID-19", "covid 19", 1),
        ("March 1, 2022", "march 1 2022", 1),
        ("1,000", "1000", 1),
        ("-1.5", "15", 0),
        ("-15", "15", 0),
        ("1.5", "15", 0),
        ("1/2", "1.2", 0),
        ("1, 23", "12, 3", 0),
        ("x^2", "x*2", 0),
        ("x - y", "x*y", 0),
        ("x/y", "x*y", 0),
        ("*", "/", 0),
    ],
)
def test_loose_strings(first, second, same):
    reply = message(("f", {"s": first}))
    assert value(reply, {"f": {"s": [second]}}) == same
    assert value(reply, {"f": {"s": [second]}}, strings="exact") == 0
    assert value(reply, [{"name": "f", "arguments": {"s": second}}]) == 0


def test_parallel_calls_are_not_paired_greedily():
    assert value("[f(x=1), f(x=2)]", [{"f": {"x": [1, 2]}}, {"f": {"x": [1]}}]) == 1


def test_the_pairing_is_the_best_of_all():
    rng = random.Random(0)
    for _ in range(300):
        width = rng.randint(1, 5)
        table = [[rng.randint(0, 6) for _ in range(width)] for _ in range(rng.randint(1, width))]
        orders = permutations(range(width), len(table))
        best = max(sum(row[c] for row, c in zip(table, order, strict=True)) for order in orders)
        pairs = best_pairs(table)
        assert len(set(pairs.values())) == len(table)
        assert sum(table[row][column] for row, column in pairs.items()) == best


@pytest.mark.parametrize("reference", [{}, [], "[]", "<response>No tool fits.</response>"])
def test_call_nothing(reference):
    for reply in ("No tool fits.", "[]", "None", "f or g would not help.", "没有合适的工具"):
        assert value(reply, reference) == 1, reply
    for reply in (
        *("", ".", "ok", "\u200b", "<response></response>", "<think>No tool fits.</think>"),
        *(QUESTION, f"Sure. {QUESTION.upper()} {QUESTION}", "the weather in Paris today"),
        *("[f(x=1)]", "[other(x=1)]", "[f(x=", "I will use f(x=1).", "<tool_call>{oops"),
        message(("f", {})),
    ):
        assert value(reply, reference, partial=True) == 0, reply
    assert value("Let me think about which", reference, truncated=True) == 0


@pytest.mark.parametrize("reply", ["Thought process:", "Let me think.", "Respuesta", "答案是"])
def test_an_opener_is_no_choice_to_call_nothing(reply):
    assert value(reply, []) == 0


@pytest.mark.parametrize(
    "call",
    [
        *["[other(x=1)]", "other()", "other({'x': 1})", "[other(2, 5)]"],
        *["```\nother(x=1)\n```", '{"name": "other", "arguments": {}}'],
    ],
)
def test_words_do_not_hide_a_call_of_an_unlisted_tool(call):
    assert value(f"Attention to detail matters.\n\n{call}", []) == 0


@pytest.mark.parametrize(
    "reply",
    [
        *[
            "Sorry, I can't help with that.",
            "[None]",
            "N/A",
            "Jane Austen.",
            "It rises:\nh(t) = 2t",
        ],
        "Try this:\n```python\nimport pylab\npylab.show()\n```",
    ],
)
def test_declining_or_answering_is_a_choice_to_call_nothing(reply):
    assert value(reply, []) == 1


def test_calls_may_be_inline_code_or_in_openais_envelope():
    enveloped = json.dumps([{"type": "function", "function": call} for call in PLAIN])
    assert [value(reply, PLAIN) for reply in ("`[f(x=1), f(x=2)]`", enveloped)] == [1, 1]


def test_partial_credit_is_toolrls_share():
    gold = [{"name": "f", "arguments": {"x": 1, "s": "a"}}, {"name": "g", "arguments": {"x": 2}}]
    assert value("[f(x=1, s='b'), g(x=2)]", gold, partial=True) == pytest.approx(5 / 6)
    assert value("[f(x=1)]", gold, partial=True) == pytest.approx((0.5 + 0.5 + 1) / 6)
    assert value("[g(x=2), f(s='a', x=1)]", gold, partial=True) == 1
    assert value("No idea.", gold, partial=True) == 0


def test_surplus_calls_and_arguments_never_gain():
    rng = random.Random(0)

    def call(name=None):
        keys = rng.sample("abc", rng.randint(0, 3))
        return name or rng.choice("fgh"), {key: rng.randint(0, 1) for key in keys}

    for _ in range(250):
        gold, calls = ([call() for _ in range(rng.randint(1, 3))] for _ in range(2))

        def credit(made, gold=gold):
            return value(message(*made), message(*gold), None, partial=True)

        before = credit(calls)
        assert credit(rng.sample(calls, len(calls))) == pytest.approx(before)
        assert (before == 1) == (value(message(*calls), message(*gold), None) == 1)
        for name in "fgh":
            if sum(n == name for n, _ in calls) >= sum(n == name for n, _ in gold):
                extra = next((one for one in gold if one[0] == name), call(name))
                assert credit([extra, *calls]) <= before
        assert credit([(calls[0][0], calls[0][1] | {"z": 1}), *calls[1:]]) <= before
        guesses = [call() for _ in range(3)]
        singly = sum(credit([guess], gold[:1]) for guess in guesses) / 3
        assert credit(guesses, gold[:1]) <= singly + 1e-8


def test_names_in_the_reference_follow_the_tools():
    for name in ("geo.area", "geo_area", "area", "geo.area_1"):
        assert value("[geo.area(x=1)]", {name: {"x": [1]}}) == 1


@pytest.mark.parametrize(
    ("reference", "why"),
    [
        (None, "needs the right calls"),
        ("Paris", "must hold calls"),
        ([{"name": "f", "arguments": "{oops"}], "must hold calls"),
        ("<tool_call>{oops</tool_call>", "malformed"),
        ({"other": {"x": [1]}}, "not among the row's tools"),
        (PLAIN * 101, "more than 200"),
    ],
)
def test_a_bad_reference(reference, why):
    with pytest.raises(DataError, match=why):
        value("[f(x=1)]", reference)


def test_agreement_on_bfcl(gold):
    rows = list(map(json.loads, gold("data/calls/bfcl.jsonl").read_text().splitlines()))
    scores = load("gold_calls").run(
        read_rollout(r["prompt"], r["completion"], reference=r["reference"], tools=r["tools"])
        for r in rows
    )
    assert sum(s.value == r["label"] for s, r in zip(scores, rows, strict=True)) >= 0.98 * len(rows)
