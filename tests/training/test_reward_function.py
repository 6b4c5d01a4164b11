"""What the function takes from a trainer, and what it reports back."""

import asyncio
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from fairturn.judge import Score, Usage
from fairturn.parsers import DataError
from fairturn.training import reward_function

CALL = {"prompts": ["6 * 7?"] * 2, "completions": [r"\boxed{42}", r"\boxed{41}"]}


def seen_by_the_judge(call, **options):
    seen = []
    reward_function(lambda rollout: seen.append(rollout) or 1, **options)(**call)
    return seen


@pytest.mark.parametrize(
    "columns",
    [
        {"answer": ["42"] * 2},
        {"solution": ["6 * 7 = 42\n#### 42"] * 2},
        {"ground_truth": np.array([42, 42])},
        {"reference": [["forty-two", "42"]] * 2},
        {"reward_model": [{"style": "rule", "ground_truth": "42"}] * 2},
    ],
)
def test_it_finds_the_reference(columns):
    assert reward_function()(**CALL, **columns) == [1.0, 0.0]


def test_it_takes_chat_messages():
    prompts = [[{"role": "user", "content": text}] for text in CALL["prompts"]]
    completions = [[{"role": "assistant", "content": text}] for text in CALL["completions"]]
    assert reward_function()(prompts, completions, answer=["42"] * 2) == [1.0, 0.0]


def test_a_named_reference_column_wins():
    reward = reward_function(reference_column="truth")
    assert reward(**CALL, reference=["41"] * 2, truth=["42"] * 2) == [1.0, 0.0]
    with pytest.raises(DataError, match=r"no column 'truth'.*did you mean 'truths'"):
        reward(**CALL, truths=["42"] * 2)


@pytest.mark.parametrize(
    ("columns", "problem"),
    [
        ({"truth": ["42"] * 2}, "no reference column among .*'truth'"),
        ({"answer": ["42", " "]}, "rollout 1: the reference is (empty|missing)"),
        ({"answer": ["42", None]}, "rollout 1: the reference is missing"),
        ({"answer": ["42"]}, "'answer' has 1 values for 2 completions"),
        ({"answer": "42"}, "'answer' must be a list"),
        ({"answer": ["42"] * 2, "target": ["41"] * 2}, "'answer' or 'target'"),
    ],
)
def test_a_bad_reference_raises_at_once(columns, problem):
    with pytest.raises(DataError, match=problem):
        reward_function(on_failure=0)(**CALL, **columns)


@pytest.mark.parametrize(
    "option", [{"group_size": 0}, {"tolerance": -1}, {"on_failure": np.nan}, {"turns": "sum"}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        reward_function(**option)


def test_an_empty_call_gives_no_rewards():
    assert reward_function()(prompts=[], completions=[]) == []


def test_the_trainers_extras_are_not_columns():
    extras = {"trainer_state": object(), "completion_ids": [[5, 6, 7], [5]], "environments": [1, 2]}
    first, second = seen_by_the_judge(CALL | extras | {"level": ["easy", "hard"]})
    assert (first.meta["level"], second.meta["level"]) == ("easy", "hard")
    assert not extras.keys() & first.meta.keys()
    assert (first.turns[0].tokens, second.turns[0].tokens) == (3, 1)


def test_the_real_messages_can_come_in_a_column():
    said = [("assistant", "41"), ("user", "Try again."), ("assistant", "42")]
    messages = [{"role": role, "content": text} for role, text in said]
    call = {"prompts": ["6 * 7?"], "completions": ["41 Try again. 42"], "turns": [messages]}
    [rollout] = seen_by_the_judge(call, messages_column="turns")
    assert [(t.text, t.reply) for t in rollout.turns] == [("41", "Try again."), ("42", None)]


@pytest.mark.parametrize("trust", [False, True])
def test_inline_results_are_trusted_only_on_the_callers_word(trust):
    text = "<search>6 * 7</search><information>42</information><answer>42</answer>"
    [rollout] = seen_by_the_judge({"prompts": ["?"], "completions": [text]}, trust_inline=trust)
    assert rollout.turns[0].results[0].trusted is trust


def test_it_is_named_and_runs_in_a_spawned_process():
    assert reward_function().__name__ == "answer"
    reward = reward_function({"type": "cascade", "judges": ["answer"]}, name="correct")
    assert reward(**CALL, answer=["42"] * 2) == [1.0, 0.0]
    assert pickle.loads(pickle.dumps(reward)).__name__ == "correct"
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(reward, **CALL, answer=["41"] * 2).result() == [0.0, 1.0]


def test_it_runs_inside_an_event_loop():
    async def step():
        return reward_function()(**CALL, answer=["42"] * 2)

    assert asyncio.run(step()) == [1.0, 0.0]


@pytest.mark.parametrize("cost", [0.5, None])
def test_the_hooks_get_each_parts_mean_and_rates(obedient, cost):
    def paid(rollout):
        return Score(value=1, usage=Usage(calls=1, cost=cost))

    parts = {"main": {"type": "cascade", "judges": [obedient]}, "paid": paid}
    metrics, table = {}, {}
    reward_function({"type": "weighted", "parts": parts}, name="r")(
        prompts=["a"] * 4,
        completions=["1", "0.5", "undecided", "failed"],
        log_metric=metrics.__setitem__,
        log_extra=table.__setitem__,
    )
    assert metrics["r/mean"] == 0.75
    assert (metrics["r/undecided"], metrics["r/failed"]) == (0, 0.25)
    assert metrics["r/main/mean"] == metrics["r/main/obedient/mean"] == 0.5
    assert metrics["r/main/undecided"] == metrics["r/main/failed"] == 0.25
    assert (metrics["r/calls"], metrics.get("r/cost")) == (4, cost and 2)
    assert "told to be failed" in table["r/reason"][3]


def test_it_says_which_of_two_reference_columns_it_took(caplog):
    reward_function("answer")(
        prompts=["q"], completions=["4"], answer=["4"], reference=["Lee 2020"]
    )
    assert "column 'reference', not 'answer'" in caplog.text


def test_a_message_that_says_it_was_cut_off_earns_nothing_unless_a_column_overrules_it():
    message = {"role": "assistant", "content": "The answer is 4", "finish_reason": "length"}
    row = {"prompts": ["q"], "completions": [[message]], "answer": ["4"]}
    reward = reward_function("answer")
    assert reward(**row) == reward(**row, finish_reason=[None]) == [0.0]
    assert reward(**row, truncated=[False]) == reward(**row, finish_reason=["stop"]) == [1.0]
