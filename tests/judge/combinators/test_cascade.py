import pytest

from fairturn.judge import JudgeError, load


def cascade(*judges):
    return load({"type": "cascade", "judges": judges})


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("0", "1", "0"),
        ("undecided", "1", "1"),
        ("failed", "0.5", "0.5"),
        ("skipped", "0", "0"),
        ("failed", "undecided", "failed"),
        ("undecided", "failed", "failed"),
        ("undecided", "skipped", "undecided"),
        ("skipped", "skipped", "skipped"),
    ],
)
def test_one_rule_for_the_outcome_and_each_turn(told, verdict, a, b, expected):
    assert verdict(cascade(told(column="a"), told(column="b")), a=a, b=b) == expected
    judge = cascade(told(column="a", turns=True), told(column="b", turns=True))
    assert verdict(judge, a=f"1 {a} 0", b=f"0 {b} 1") == f"1 {expected} 0"


def test_only_open_rollouts_reach_the_next_judge(told, row):
    rows = [row(a="0"), row(a="undecided", b="1"), row(a="1")]
    scores = cascade(told(column="a"), told(column="b")).run(rows)
    assert [(s.value, list(s.parts), s.usage.calls) for s in scores] == [
        (0, ["a"], 1),
        (1, ["a", "b"], 2),
        (1, ["a"], 1),
    ]


def test_a_decided_outcome_does_not_hide_the_turns(told, verdict):
    judge = cascade(told(column="a"), told(column="b", turns=True))
    assert verdict(judge, a="1", b="skipped 0.5 skipped") == "1 0.5 skipped"


def test_undeclared_turn_scores_are_refused(told, verdict):
    with pytest.raises(JudgeError, match="b gave turn scores that it did not declare"):
        verdict(cascade(told(column="a"), told(column="b")), a="undecided", b="1 1 1")


def test_a_group_judge_sees_whole_groups_and_overrules_nobody(told, row):
    judge = cascade(told(column="a"), told(column="b", groups=True))
    scores = judge.run([row("x", a="0", b="1"), row("y", a="1"), row("x", a="undecided", b="1")])
    assert judge.needs_groups
    assert [(s.value, "b" in s.parts) for s in scores] == [(0, True), (1, False), (1, True)]


def test_judges_of_one_name_are_both_reported(told, row):
    [score] = cascade(told(column="a"), told(column="a")).run([row(a="undecided")])
    assert list(score.parts) == ["a", "a_2"]
