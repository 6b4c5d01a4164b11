import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairturn.judge import load


@pytest.fixture(scope="session")
def weighted(told):
    def weighted(turns=False, **weights):
        parts = {n: {"weight": w, "judge": told(column=n, turns=turns)} for n, w in weights.items()}
        return load({"type": "weighted", "parts": parts})

    return weighted


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("1", "0", "0.75"),
        ("undecided", "1", "0.25"),
        ("skipped", "0.5", "0.5"),
        ("1", "failed", "failed"),
        ("undecided", "failed", "failed"),
        ("undecided", "undecided", "undecided"),
        ("skipped", "skipped", "skipped"),
    ],
)
def test_one_rule_for_the_outcome_and_each_turn(weighted, verdict, a, b, expected):
    assert verdict(weighted(a=3, b=1), a=a, b=b) == expected
    assert verdict(weighted(True, a=3, b=1), a=f"1 {a} 0", b=f"1 {b} 0") == f"1 {expected} 0"


def test_an_outcome_judge_and_a_turn_judge_do_not_dilute_each_other(told, verdict):
    spec = {"type": "weighted", "parts": {"a": told(column="a"), "b": told(column="b")}}
    assert verdict(spec, a="1", b="skipped 0.5 skipped") == "1 0.5 skipped"


def test_a_turn_judge_that_gives_up_never_raises_the_weight_of_another(weighted, verdict):
    judge = weighted(True, a=1, b=1)
    assert verdict(judge, a="1 1 1", b="undecided") == "0.5 0.5 0.5"
    assert verdict(judge, a="1 1 1", b="failed") == "failed failed failed"


def test_a_part_of_no_weight_is_only_reported(weighted, row):
    [score] = weighted(a=1, b=0).run([row(a="1", b="failed")])
    assert (score.value, score.parts["b"].status, score.usage.calls) == (1, "failed", 2)


@given(st.floats(1e-9, 1e9), st.floats(1e-9, 1e9), st.floats(0, 1), st.floats(0, 1))
def test_the_mean_lies_between_its_parts(weighted, row, first, second, a, b):
    score, full = weighted(a=first, b=second).run([row(a=str(a), b=str(b)), row(a="1", b="1")])
    assert min(a, b) - 1e-12 <= score.value <= max(a, b) + 1e-12
    assert full.value == 1
