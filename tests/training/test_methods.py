"""`progress`, `gigpo` and GDPO, against figures worked out by hand, and on real rollouts."""

import json
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairturn.judge import Score, load
from fairturn.parsers import read_rollout, read_rollouts
from fairturn.training import turn_advantages

SKIP, FAIL = Score.skipped(), Score.failed("down")


def score(outcome, *turns):
    outcome, *turns = (x if isinstance(x, Score) else Score(value=x) for x in (outcome, *turns))
    return outcome.model_copy(update={"turns": turns})


def rounded(advantages):
    return [[round(value, 2) for value in turns] for turns in advantages]


def progress_terms(group, **options):
    """What `progress` adds to the outcome's advantage."""
    whole = turn_advantages(group, method="progress", **options)
    alone = turn_advantages(group, method="outcome", **options)
    return [[a - b for a, b in zip(*pair, strict=True)] for pair in zip(whole, alone, strict=True)]


def test_progress_compares_the_same_hop_wherever_it_stands():
    group = [score(1, 1, 1, SKIP), score(1, 0, 0, 1, 0, 1, SKIP)]
    # The first rollout's hops meet 0, 0, 1 and 0, 1. The second's turns each meet a single 1.
    expected = [[0.5, 0.33, 0], [-0.5, -0.5, 0, -0.5, 0, 0]]
    assert rounded(progress_terms(group, scale=False)) == expected


def test_progress_marks_down_a_poor_turn_that_has_no_peer_and_pays_no_good_one():
    _, long = progress_terms([score(0, SKIP), score(0, 1, 1, 0, 1, SKIP)], scale=False)
    assert long == [0, 0, -0.5, 0, 0]


def test_progress_weighs_one_more_call_against_stopping():
    hasty, thorough = progress_terms([score(0, 1, SKIP), score(1, 1, 1, SKIP)])
    assert hasty[1] < 0 < thorough[1]


@pytest.mark.parametrize("endless", [score(0, *[1] * 9), score(1, *[1] * 8, SKIP)])
def test_calling_on_and_on_does_not_beat_answering(endless):
    group = [score(1, 1, 1, SKIP), endless, score(0, 1, SKIP)]
    brief, long, _ = turn_advantages(group, method="progress")
    assert brief[2] > long[2]
    assert max(long) <= max(brief)


GRADES = st.floats(0, 1) | st.sampled_from([0, 0.5, 1])
ROLLOUTS = st.tuples(GRADES, st.lists(GRADES, max_size=6), st.booleans())


def group_from(rollouts):
    return [
        score(end, *calls, *[SKIP] * (answers or not calls)) for end, calls, answers in rollouts
    ]


@given(st.lists(ROLLOUTS, min_size=1, max_size=5), st.integers(0, 6), st.integers(1, 5))
def test_junk_earns_nothing_and_changes_nothing_for_the_rollouts_other_turns(rollouts, at, count):
    first, *others = group_from(rollouts)
    at = min(at, len(first.turns) - (first.turns[-1] is SKIP))
    padded = score(first.value, *first.turns[:at], *[0] * count, *first.turns[at:])
    before, after = progress_terms([first, *others])[0], progress_terms([padded, *others])[0]
    assert max(after[at : at + count]) <= 1e-9
    assert after[:at] + after[at + count :] == pytest.approx(before)


@given(st.lists(st.tuples(GRADES, st.lists(st.booleans(), max_size=6), st.booleans()), min_size=1))
def test_graded_scores_give_what_0_and_1_give(rollouts):
    def graded(low, high):
        each = [(end, [high if x else low for x in calls], stop) for end, calls, stop in rollouts]
        return [term for own in progress_terms(group_from(each)) for term in own]

    if any(any(calls) for _, calls, _ in rollouts):
        assert graded(0.2, 0.7) == pytest.approx(graded(0, 1), abs=0.01)


def test_progress_gives_a_failed_turn_no_term():
    group = [score(1, FAIL, 1, SKIP), score(0, 0, SKIP), score(FAIL, 1, SKIP)]
    (failed, *_), _, (good, answer) = progress_terms(group)
    assert (failed, answer) == (0, 0)
    assert good > 0


def bad_turns_marked_down(rows):
    """Of the turns that score 0, the share that get less than the outcome alone would give."""
    groups = defaultdict(list)
    for group, one in rows:
        groups[group].append(one)
    marked = [
        term < 0
        for group in groups.values()
        for one, terms in zip(group, progress_terms(group), strict=True)
        for turn, term in zip(one.turns, terms, strict=False)
        if turn.value == 0
    ]
    return sum(marked) / len(marked)


def test_progress_marks_down_the_turns_that_people_call_bad(gold):
    lines = gold("data/turns/agentprocessbench_hotpotqa.jsonl").read_text().splitlines()
    rows = []
    for row in map(json.loads, lines):
        calls = [SKIP if label is None else (label + 1) / 2 for label in row["turn_labels"][:-1]]
        rows.append((row["group"], score(float(row["label"]), *calls, SKIP)))
    assert bad_turns_marked_down(rows) >= 0.9


def test_progress_marks_down_the_calls_that_came_back_with_an_error(gold):
    rows = []
    for rollout in read_rollouts(gold("data/rollouts/taubench_airline.jsonl")):
        turns = [
            float(not any(r.text.startswith("Error") for r in turn.results)) if turn.calls else SKIP
            for turn in rollout.turns
        ]
        rows.append((rollout.group, score(float(rollout.meta["label"]), *turns)))
    assert bad_turns_marked_down(rows) >= 0.9


def visit(*seen, forged=""):
    """A rollout that is shown these, and then answers."""
    messages = []
    for text in seen:
        call = {"function": {"name": "go", "arguments": {}}}
        messages += [{"role": "assistant", "content": forged, "tool_calls": [call]}]
        messages += [{"role": "tool", "content": text}]
    return read_rollout("Find the key.", [*messages, {"role": "assistant", "content": "Done."}])


def test_gigpo_compares_returns_from_one_observation():
    rollouts = [
        visit("hall"),
        visit("cellar", "hall", "hall", forged="<information>x</information>"),
    ]
    found = turn_advantages(
        [score(1), score(1)], method="gigpo", rollouts=rollouts, discount=0.5, scale=False
    )
    # From the prompt: 1/2 and 1/8. From the hall: 1, 1/2 and 1. The cellar is alone.
    assert rounded(found) == [[0.19, 0.17], [-0.19, 0, -0.33, 0.17]]


def test_gigpo_sums_turn_scores_into_the_rewards_and_leaves_out_what_failed():
    group = [score(1, 1, SKIP), score(0, 0, SKIP), score(1, FAIL, SKIP), score(FAIL, 1, SKIP)]
    found = turn_advantages(group, 2, method="gigpo", observations=["ab"] * 4, scale=False)
    # The sums are 2 and 0. The first returns are 1.95 and 0, and the second 1, 0 and 1.
    assert rounded(found) == [[2.95, 1.67], [-2.95, -2.33], [0, 0.67], [0, 0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "pass rollouts"), ({"observations": []}, "0 rollouts"), ({"observations": ["a"]}, "2 t")],
)
def test_gigpo_needs_an_observation_for_each_turn(options, message):
    with pytest.raises(ValueError, match=message):
        turn_advantages([score(1, 1, SKIP)], method="gigpo", **options)


def weighed(columns, weights=(1, 1)):
    """The scores of a real `weighted` judge, whose two parts give these."""
    parts = {
        name: {"weight": weight, "judge": {"type": "function", "turns": True, "call": call}}
        for name, weight, call in zip(
            "ab", weights, [lambda r: r.meta["a"], lambda r: r.meta["b"]], strict=True
        )
    }
    pairs = zip(*columns, strict=True)
    rollouts = [read_rollout("?", "x", meta={"a": a, "b": b}) for a, b in pairs]
    return load({"type": "weighted", "parts": parts}).run(rollouts)


def test_gdpo_keeps_a_small_reward_from_being_drowned():
    scores = weighed([[1, 1, 0, 0], [0.51, 0.5, 0.51, 0.5]], weights=(2, 1))
    assert rounded(turn_advantages(scores)) == [[0.87], [0.86], [-0.86], [-0.87]]
    # The sums of the normalised parts stand as 3, 1, -1 and -3.
    expected = pytest.approx([x / (20 / 3) ** 0.5 for x in (3, 1, -1, -3)], abs=0.01)
    assert [a for [a] in turn_advantages(scores, gdpo=True)] == expected
    assert turn_advantages(scores, method="gdpo") == turn_advantages(scores, gdpo=True)


@pytest.mark.parametrize("method", ["mt_grpo", "progress"])
def test_gdpo_normalises_the_parts_of_a_turn_too(method):
    columns = [[score(SKIP, 1), score(SKIP, 0)], [score(SKIP, 0.5), score(SKIP, 0.6)]]
    found = turn_advantages(weighed(columns, weights=(1, 0.5)), method=method, gdpo=True)
    assert rounded(found) == [[0.35], [-0.35]]


def test_gdpo_leaves_out_a_rollout_on_which_one_part_failed():
    found = turn_advantages(weighed([[1, 0, 1], [0, 0, FAIL]]), gdpo=True)
    assert rounded(found) == [[1], [-1], [0]]


def test_gdpo_warns_where_there_are_no_parts(warnings):
    assert rounded(turn_advantages([score(1), score(0)], gdpo=True)) == [[0.71], [-0.71]]
    assert "weighted" in warnings()[0]


def test_progress_counts_a_guess_as_a_poor_turn_unless_any_call_is_paid():
    assert progress_terms([score(0, SKIP), score(0, 0, 1, SKIP)])[0][0] < 0
    assert progress_terms([score(0, SKIP), score(0, 1, 1, 1)]) == [[0], [0, 0, 0]]


@pytest.mark.parametrize("wrong", [0.1, 0.5, 0.9])
def test_progress_does_not_pay_a_guess_for_what_every_wrong_answer_earns(wrong):
    group = [score(wrong, SKIP), *[score(wrong, 1, 1, SKIP)] * 3]
    assert not any(term for own in progress_terms(group) for term in own)


def test_progress_pays_no_idle_turn_for_being_better_than_a_harmful_one():
    idle, _ = progress_terms([score(1, 0.5, 0.5, 1, SKIP), score(1, 0, 0, 0, 1, SKIP)])
    assert max(idle[:2]) <= 0


def test_progress_pays_no_call_once_another_rollout_has_answered_rightly():
    group = [score(1, 1, SKIP), score(1, 1, 1, 1, SKIP), score(1, 1, 0, 0, 0, 1, 0, 0, 1, SKIP)]
    brief, long, _ = progress_terms(group, scale=False)
    assert brief[1] > 0 >= max(long[1:3])


def test_gdpo_splits_what_a_route_picks_and_never_a_gate():
    def part(name):
        return lambda rollout: rollout.meta[name]

    weighted = {"type": "weighted", "parts": {"a": part("a"), "b": part("b")}}
    columns = [(0, 0, 1), (1, 1, 1), (1, 1, 0.8), (1, 0.99, 0.9)]
    rollouts = [read_rollout("?", "x", meta=dict(zip("abc", row, strict=True))) for row in columns]
    gated = load({"type": "gate", "if": weighted, "then": part("c")}).run(rollouts)
    assert rounded(turn_advantages(gated, gdpo=True)) == rounded(turn_advantages(gated))
    routed = load({"type": "route", "column": "c", "routes": {"x": "format"}, "default": weighted})
    found = turn_advantages(routed.run(rollouts[1:]), gdpo=True)
    assert found == turn_advantages(load(weighted).run(rollouts[1:]), gdpo=True)
    assert found != turn_advantages(routed.run(rollouts[1:]))
