"""What each status is worth, alone and in a group."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairturn.judge import Judge, JudgeError, Score, SpecError
from fairturn.parsers import DataError
from fairturn.training import reward_function


@pytest.fixture(scope="session")
def rewards(obedient):
    def rewards(prompts, words, columns=None, **options):
        reward = reward_function(obedient, **options)
        return reward(prompts=list(prompts), completions=words.split(), **(columns or {}))

    return rewards


@pytest.mark.parametrize(
    ("prompts", "words", "expected"),
    [
        ("aaa", "1 undecided 0.5", [1, 0, 0.5]),
        ("a", "undecided", [0]),
        ("aaaa", "failed 1 undecided skipped", [0.5, 1, 0, 0.5]),
        ("aaaa", "failed 0.7 0.7 0.7", [0.7] * 4),
        ("aabb", "1 failed failed 0", [1, 1, 0, 0]),
        ("aabbaa", "1 1 0 0 0.25 failed", [1, 1, 0, 0, 0.25, 0.25]),
        ("aabb", "1 0.5 failed failed", [1, 0.5, 0.75, 0.75]),
    ],
)
def test_undecided_earns_nothing_and_failed_is_neutral(rewards, prompts, words, expected):
    assert rewards(prompts, words) == expected
    assert rewards(prompts, words, on_failure=-9) == expected


@pytest.mark.parametrize(
    ("prompts", "words", "problem", "filled"),
    [
        ("aab", "1 0 failed", "rollout 2 .told to be failed.*no group-mate", [1, 0, 0.25]),
        ("aa", "failed failed", "told to be failed.*nothing else", [0.25, 0.25]),
        ("a", "skipped", "skipped on rollout 0", [0.25]),
    ],
)
def test_without_a_neutral_reward_it_raises_unless_told(rewards, prompts, words, problem, filled):
    with pytest.raises(JudgeError, match=problem):
        rewards(prompts, words)
    assert rewards(prompts, words, on_failure=0.25) == filled


def test_neighbours_with_one_prompt_and_two_references_are_two_groups(rewards):
    assert rewards("aaaa", "1 failed 0 0", {"answer": list("xxyy")}) == [1, 1, 0, 0]


def test_a_size_or_a_column_overrides_the_prompts(rewards):
    assert rewards("aaaa", "1 failed 0 0", group_size=2) == [1, 1, 0, 0]
    assert rewards("abcd", "1 failed 0 0", group_size=2) == [1, 1, 0, 0]
    assert rewards("aaaa", "1 0 failed 0", {"q": [0, 1, 0, 1]}, group_column="q") == [1, 0, 1, 0]


def test_groups_that_are_not_as_promised_are_refused(rewards):
    with pytest.raises(DataError, match="6 rollouts do not make whole groups of 4"):
        rewards("aaaabb", "1 1 1 1 1 1", group_size=4)
    with pytest.raises(DataError, match="group 'x' has 3 rollouts"):
        rewards("aaaa", "1 1 1 1", {"q": list("xxxy")}, group_column="q", group_size=2)
    with pytest.raises(DataError, match="rollout 1: column 'q' is empty"):
        rewards("aa", "1 1", {"q": ["x", None]}, group_column="q")


def test_a_group_within_the_tolerance_is_tied(rewards):
    *tied, low, high = rewards("aaaabb", "0.8 0.8 0.81 failed 0.8 0.82", tolerance=0.01)
    assert len(set(tied)) == 1 and 0.8 < tied[0] < 0.81
    assert (low, high) == (0.8, 0.82)


WORDS = st.sampled_from(["failed", "skipped", "undecided"]) | st.floats(0, 1).map(repr)


@given(st.lists(st.lists(WORDS, min_size=2, max_size=6), max_size=4), st.sampled_from([0, 0.3]))
def test_a_failure_never_has_an_advantage(rewards, groups, tolerance):
    groups = [*groups, ["1"]]
    prompts = [str(number) for number, group in enumerate(groups) for _ in group]
    words = " ".join(word for group in groups for word in group)
    remaining = iter(rewards(prompts, words, tolerance=tolerance))
    for group in groups:
        values = [next(remaining) for _ in group]
        for word, value in zip(group, values, strict=True):
            if word in ("failed", "skipped"):
                assert value == pytest.approx(sum(values) / len(values), abs=1e-12)


class GroupShare(Judge):
    """Scores one over the size of the group, as the judge sees it."""

    @property
    def needs_groups(self):
        return True

    async def score_many(self, rollouts):
        groups = [rollout.group for rollout in rollouts]
        return [Score(value=1 / groups.count(group)) for group in groups]


def test_a_judge_of_groups_gets_whole_groups_or_is_refused():
    with pytest.raises(SpecError, match="needs whole groups"):
        reward_function(GroupShare(), group_column="q")
    reward = reward_function(GroupShare(), group_size=2)
    assert reward(prompts=list("aaaa"), completions=list("wxyz")) == [0.5] * 4
    with pytest.raises(DataError, match="rollouts 0 to 1 differ"):
        reward(prompts=list("abbc"), completions=list("wxyz"))


def dialogue(words):
    """Ends on `words`, and has a turn for each turn score in them."""
    exchange = [{"role": "assistant", "content": "More?"}, {"role": "user", "content": "Yes."}]
    return [*exchange * (len(words.split()) - 2), {"role": "assistant", "content": words}]


@pytest.fixture
def turn_rewards(obedient):
    class Turns(Judge):
        outcome: bool

        @property
        def scores_turns(self):
            return True

        @property
        def scores_outcome(self):
            return self.outcome

        async def score(self, rollout):
            return obedient(rollout)

    def rewards(*completions, outcome=True, **options):
        reward = reward_function(Turns(outcome=outcome), **options)
        dialogues = [dialogue(words) for words in completions]
        return reward(prompts=["a"] * len(completions), completions=dialogues)

    return rewards


def test_turn_scores_are_never_dropped_unasked(turn_rewards):
    with pytest.raises(SpecError, match="scores turns"):
        turn_rewards("1 1")
    with pytest.raises(SpecError, match="never scores the outcome"):
        turn_rewards("skipped 1", outcome=False, turns="outcome")
    assert turn_rewards("1 0", "0 1", turns="outcome") == [1, 0]


@pytest.mark.parametrize(
    ("completions", "expected"),
    [
        (["1 1 0.5 skipped", "undecided undecided 1", "1"], [1.75, 0.5, 1]),
        (["1 failed", "0 1", "0 0"], [1.25, 0.5, 0]),
        (["1 failed", "0 failed"], [1, 0]),
        (["failed", "1 1", "0 1"], [1, 1.5, 0.5]),
        (["skipped 1", "1 0", "0 0"], [1, 1, 0]),
        (["skipped 1", "skipped skipped"], [0.5, 0]),
    ],
)
def test_merged_adds_the_turns_and_a_failed_term_is_neutral(turn_rewards, completions, expected):
    assert turn_rewards(*completions, turns="merged", turn_weight=0.5) == expected


def test_a_turn_judge_that_fails_on_the_whole_call_raises_unless_told(turn_rewards):
    down, options = ["skipped failed skipped"] * 2, {"outcome": False, "turns": "merged"}
    with pytest.raises(JudgeError, match="nothing else in the call was scored"):
        turn_rewards(*down, **options)
    assert turn_rewards(*down, on_failure=0.5, **options) == [0.5, 0.5]


def test_a_failed_turn_with_no_group_mate_raises(turn_rewards):
    with pytest.raises(JudgeError, match="told to be failed"):
        turn_rewards("1 failed", turns="merged")
