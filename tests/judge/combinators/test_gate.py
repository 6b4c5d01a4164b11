from itertools import product

import pytest

from fairturn.judge import JudgeError, load


@pytest.fixture
def gate(told):
    def gate(turns=(), **fields):
        a, b = (told(column=name, turns=name in turns) for name in "ab")
        return load({"type": "gate", "if": a, "then": b, **fields})

    return gate


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("1", "0.7", "0.7"),
        ("0.5", "1", "1"),
        ("0.4", "1", "0"),
        ("0", "failed", "0"),
        ("undecided", "1", "undecided"),
        ("failed", "1", "failed"),
        ("1", "failed", "failed"),
        ("1", "undecided", "undecided"),
        ("skipped", "0.7", "0.7"),
    ],
)
def test_one_rule_for_the_outcome_and_each_turn(gate, verdict, a, b, expected):
    assert verdict(gate(), a=a, b=b) == expected
    assert verdict(gate("ab"), a=f"1 {a} 1", b=f"1 {b} 1") == f"1 {expected} 1"


@pytest.mark.parametrize("floor", [0, 0.2])
def test_passing_never_scores_below_not_passing(gate, row, floor):
    results = ["0", "0.3", "1", "undecided", "skipped"]

    def credits(*conditions):
        rows = [row(a=a, b=b) for a, b in product(conditions, results)]
        return {score.credit for score in gate(floor=floor, threshold=0.9).run(rows)}

    assert credits("0", "0.8", "undecided") == {0}
    assert min(credits("0.9", "1")) == floor
    assert max(credits("0.9", "1")) == 1


def test_a_closed_gate_does_not_pay_for_then(gate, row):
    [score] = gate().run([row(a="0")])
    assert (list(score.parts), score.usage.calls) == (["if"], 1)


@pytest.mark.parametrize("a", ["0", "1", "failed", "undecided"])
def test_the_outcome_gates_the_turns_that_then_scores(gate, verdict, a):
    assert verdict(gate("b"), a=a, b="1 1 skipped") == f"{a} {a} skipped"


@pytest.mark.parametrize(
    ("turns", "expected"),
    [("1 skipped", "0.7"), ("1 0", "0"), ("failed 1", "failed"), ("failed 0", "0")],
)
def test_a_condition_on_turns_must_hold_for_every_turn(gate, verdict, turns, expected):
    assert verdict(gate("a"), a=f"skipped {turns}", b="0.7") == f"{expected} {turns}"


def test_undeclared_turn_scores_are_refused(gate, verdict):
    with pytest.raises(JudgeError, match="did not declare"):
        verdict(gate(), a="1", b="1 1 1")
