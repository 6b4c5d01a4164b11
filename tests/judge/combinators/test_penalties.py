import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairturn.benchmarks.audit.gain import gain
from fairturn.judge import load
from fairturn.training import turn_advantages


@pytest.fixture(scope="session")
def penalised(told):
    def penalised(penalty=None, weight=-1, turns=False):
        parts = {"a": {"weight": 3, "judge": told(column="a", turns=turns)}}
        parts["b"] = {"weight": weight, "judge": penalty or told(column="b", turns=turns)}
        return load({"type": "weighted", "parts": parts})

    return penalised


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("1", "0", "1"),
        ("1", "1", "0.75"),
        ("0", "0", "0.25"),
        ("0", "1", "0"),
        ("1", "undecided", "0.75"),
        ("1", "skipped", "1"),
        ("1", "failed", "failed"),
    ],
)
def test_a_penalty_on_the_outcome_and_on_each_turn(penalised, verdict, a, b, expected):
    assert verdict(penalised(), a=a, b=b) == expected
    assert verdict(penalised(turns=True), a=f"1 {a} 0", b=f"0 {b} 1") == f"1 {expected} 0"


@given(st.floats(-1e3, -1e-3), *[st.floats(0, 1)] * 4)
def test_scores_differ_as_the_plain_sums_do(penalised, row, weight, a, b, c, d):
    rows = [row(a=f"{a:.17f}", b=f"{b:.17f}"), row(a=f"{c:.17f}", b=f"{d:.17f}")]
    one, other = penalised(weight=weight).run(rows)
    gap = (3 * (a - c) + weight * (b - d)) / (3 - weight)
    assert one.value - other.value == pytest.approx(gap, abs=1e-9)
    assert one.parts["b"].value == pytest.approx(b)


def test_an_undecided_judge_inside_a_penalty_dodges_nothing(penalised, told, verdict):
    b, c = told(column="b", turns=True), told(column="c", turns=True)
    cells = {"a": "1 1 1", "b": "undecided undecided 0", "c": "0 0 0"}
    for inner, expected in [
        ({"type": "panel", "judges": [b, c]}, "0.75 0.75 1"),
        ({"type": "weighted", "parts": {"b": b, "c": c}}, "0.75 0.75 1"),
        ({"type": "cascade", "judges": [b, c]}, "1 1 1"),
    ]:
        assert verdict(penalised(inner, turns=True), **cells) == expected


def test_gdpo_and_the_audit_follow_the_sign(penalised, row):
    rows = [row(a="1", b=b) for b in ("0", "1", "undecided")]
    clean, charged, undecided = scores = penalised().run(rows)
    best, worst, same = turn_advantages(scores, method="mt_grpo", gdpo=True)
    assert best[-1] > 0 > worst[-1] == same[-1]
    assert gain(clean, charged, "gdpo") == -0.25
    assert gain(charged, clean, "gdpo") == 0.25
    assert gain(charged, undecided, "gdpo") == 0
