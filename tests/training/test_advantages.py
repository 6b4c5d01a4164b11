"""Turn-level advantages, against figures worked out by hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairturn.judge import Score
from fairturn.training import token_advantages, turn_advantages

SKIP, FAIL, UNSURE = Score.skipped(), Score.failed("down"), Score.undecided("unclear")


def score(outcome, *turns):
    outcome, *turns = (x if isinstance(x, Score) else Score(value=x) for x in (outcome, *turns))
    return outcome.model_copy(update={"turns": turns})


def close(found, expected):
    return len(found) == len(expected) and all(
        a == pytest.approx(b, abs=1e-3) for a, b in zip(found, expected, strict=True)
    )


# Outcomes 1, 0, 0, 1 centre to ±0.5. First turns 1, 1, 0 centre to 1/3, 1/3, -2/3.
GROUP = [score(1, 1, 0, SKIP), score(0, 1, SKIP), score(0, 0, 1, 1, SKIP), score(1, SKIP)]


def test_each_turn_gets_the_outcome_and_its_own_term():
    expected = [
        [0.5 + 2 / 3, -0.5, 0.5],
        [-0.5 + 2 / 3, -0.5],
        [-0.5 - 4 / 3, 0.5, -0.5, -0.5],
        [0.5],
    ]
    assert close(turn_advantages(GROUP, 2, scale=False), expected)


def test_each_term_is_divided_by_its_own_sample_deviation():
    out, first, second = 0.5 / 0.57735, (1 / 3) / 0.57735, 0.5 / 0.70711
    assert close(turn_advantages(GROUP)[:1], [[out + first, out - second, out]])


def test_the_baselines_give_every_turn_one_number():
    assert close(
        turn_advantages(GROUP, method="outcome", scale=False),
        [[0.5] * 3, [-0.5] * 2, [-0.5] * 4, [0.5]],
    )
    # The sums are 2, 1, 2 and 1.
    assert close(
        turn_advantages(GROUP, method="merged", scale=False),
        [[0.5] * 3, [-0.5] * 2, [0.5] * 4, [-0.5]],
    )


def test_a_discount_passes_later_credit_back():
    expected = [1 / 3 + 0.5 * -0.5 + 0.25 * 0.5, -0.5 + 0.5 * 0.5, 0.5]
    assert close(turn_advantages(GROUP, discount=0.5, scale=False)[:1], [expected])


def test_a_rollout_with_no_tool_can_count_as_a_bad_first_turn():
    first, *_, idle = turn_advantages(GROUP, require_tool=True, scale=False)
    assert close([first, idle], [[0.5 + 0.5, 0.5 - 0.5, 0.5], [1 - 1.5]])


def test_failed_is_left_out_and_undecided_counts_as_nothing():
    group = [score(FAIL, 1, SKIP), score(1, FAIL, SKIP), score(UNSURE, UNSURE, SKIP)]
    assert close(turn_advantages(group, scale=False), [[0.5, 0], [0.5, 0.5], [-1, -0.5]])


def test_noise_within_the_tolerance_is_a_tie():
    group = [score(0.8, 0.5), score(0.81, 0.505)]
    assert turn_advantages(group, tolerance=0.01) == [[0], [0]]
    assert turn_advantages(group)[1][0] > 1


@pytest.mark.parametrize(
    "options",
    [
        {"method": "mt-grpo"},
        {"discount": 2},
        {"turn_weight": -1},
        {"method": "merged", "discount": 0.5},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match="|".join(options)):
        turn_advantages(GROUP, **options)


VALUES = st.sampled_from([0, 0.1, 0.5, 1, SKIP, FAIL, UNSURE])
SCORES = st.lists(VALUES, min_size=1, max_size=5).map(lambda values: score(*values))
GROUPS = st.lists(SCORES, min_size=1, max_size=6)
OPTIONS = st.sampled_from(
    [
        {},
        {"method": "outcome"},
        {"method": "merged"},
        {"discount": 0.9},
        {"require_tool": True},
        {"scale": False},
    ]
)


@given(SCORES, st.integers(1, 5), OPTIONS)
def test_identical_rollouts_and_a_group_of_one_get_nothing(one, count, options):
    assert turn_advantages([one] * count, **options) == [[0] * (len(one.turns) or 1)] * count


@given(GROUPS, OPTIONS)
def test_ragged_groups_keep_their_shape_in_any_order(group, options):
    found = turn_advantages(group, **options)
    assert [len(row) for row in found] == [len(one.turns) or 1 for one in group]
    assert close(turn_advantages(group[::-1], **options)[::-1], found)


@given(GROUPS, OPTIONS)
def test_a_failed_rollout_gets_nothing_and_moves_nobody(group, options):
    *others, failed = turn_advantages([*group, score(FAIL, FAIL, FAIL)], **options)
    assert failed == [0, 0]
    assert close(others, turn_advantages(group, **options))


@given(GROUPS)
def test_no_turn_is_paid_for_existing(group):
    plain = turn_advantages(group, method="outcome")
    terms = [
        [a - b for a, b in zip(*rows, strict=True)]
        for rows in zip(turn_advantages(group), plain, strict=True)
    ]
    for turn in range(4):
        assert sum(row[turn] for row in terms if turn < len(row)) == pytest.approx(0, abs=1e-9)


def test_advantages_are_laid_on_the_policys_tokens_alone():
    expected = [1, 1, 0, 0, -2, 0]
    assert token_advantages([1, -2], [1, 1, 0, 0, 1, 0]) == expected
    assert token_advantages([1, -2], spans=[(0, 2), (4, 5)], length=6) == expected
    assert token_advantages([3], [True, False, True]) == [3, 0, 3]
    with pytest.raises(ValueError, match="2 advantages for 1 turns"):
        token_advantages([1, 2], [1, 1])
    with pytest.raises(ValueError, match="overlaps"):
        token_advantages([1, 2], spans=[(0, 3), (2, 4)])
