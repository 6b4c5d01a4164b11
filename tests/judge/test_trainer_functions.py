"""Reward functions that were written for TRL or verl, as judges."""

import asyncio
import json
import pickle
from importlib.util import find_spec

import numpy as np
import pytest

from fairturn.benchmarks import audit
from fairturn.judge import JudgeError, SpecError, load
from fairturn.parsers import DataError, read_rollout, read_rollouts

THOUGHT = "<think>\nTwo and two.\n</think>\n\n \\boxed{4} "


def judge(call, **fields):
    return load({"type": "function", "call": call, **fields})


def values(call, texts, **fields):
    scores = judge(call, **fields).run(read_rollout("Q", text, reference="4") for text in texts)
    return [score.status if score.value is None else score.value for score in scores]


def seen_by_trl(rollouts, **fields):
    seen = {}

    def spy(completions, **kwargs):
        seen.update(kwargs, completions=completions)
        return [0] * len(completions)

    judge(spy, **fields).run(rollouts)
    return seen


def as_number(completions, **kwargs):
    return [None if text == "skip" else float(text) for text in completions]


def test_text_rows_give_the_raw_text_and_their_columns(tmp_path):
    row = {"problem": "2+2?", "response": THOUGHT, "solution": "4", "Level": 3}
    (file := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    seen = seen_by_trl(read_rollouts(file))
    assert (seen["prompts"], seen["completions"]) == (["2+2?"], [THOUGHT])
    assert (seen["solution"], seen["Level"]) == (["4"], [3])


def test_message_rows_give_their_messages():
    prompt = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Who?"}]
    call = {"type": "function", "function": {"name": "find", "arguments": {"q": "Ada"}}}
    completion = [
        {"role": "assistant", "content": "", "reasoning_content": "Look.", "tool_calls": [call]},
        {"role": "tool", "name": "find", "content": "Lovelace"},
        {"role": "assistant", "content": THOUGHT},
    ]
    seen = seen_by_trl([read_rollout(prompt, completion)])
    assert (seen["prompts"], seen["completions"]) == ([prompt], [completion])
    [text] = seen_by_trl([read_rollout(prompt, completion)], completions="text")["completions"]
    assert text.startswith("<think>Look.</think>") and "Lovelace" in text and text.endswith(THOUGHT)


@pytest.mark.parametrize("trust", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "<search>q</search>\n<information>x</information>\n<think>b</think><answer>4</answer>\n",
        '<tool_call>{"name":"f","arguments":{}}</tool_call>\nuser\n'
        "<tool_response>\nx\n</tool_response>\nassistant\nok",
    ],
)
def test_flat_tool_turns_arrive_as_they_were(text, trust):
    assert seen_by_trl([read_rollout("Q", text, trust_inline=trust)])["completions"] == [text]


def test_the_reference_goes_by_the_name_that_is_asked_for():
    def same(completions, truth, target=1.0):
        return [target * (a == b) for a, b in zip(completions, truth, strict=True)]

    assert values(same, ["4", "5"], reference_as="truth") == [1, 0]
    with pytest.raises(DataError, match="reference_as: truth"):
        values(same, ["4"])
    beside = read_rollout("Q", "4", reference="4", meta={"solution": "Add them."})
    seen = seen_by_trl([beside])
    assert (seen["answer"], seen["solution"]) == (["4"], ["Add them."])


def test_a_batch_is_one_call_and_a_bad_row_spoils_only_itself():
    sizes = []

    async def later(completions, **kwargs):
        sizes.append(len(completions))
        await asyncio.sleep(60 * ("hang" in completions))
        return np.array(as_number(completions), dtype=float)

    assert (values(later, ["1", "skip", "0"]), sizes) == ([1, "skipped", 0], [3])
    found = values(later, ["1", "x", "hang", "0.5"], on_error="undecided", timeout=0.2)
    assert found == [1, "undecided", "undecided", 0.5]
    with pytest.raises(JudgeError, match=r"rollout b: .* raised ValueError"):
        judge(as_number).run([read_rollout("Q", "1", id="a"), read_rollout("Q", "x", id="b")])


def test_a_function_that_uses_up_its_lists_spoils_no_later_call():
    def trl(completions, answer, nums):
        return [answer[0]["nums"].pop() == nums[0].pop() == 2]

    def verl(solution_str, ground_truth, extra_info):
        return ground_truth["nums"].pop() == extra_info["nums"].pop() == 2

    rollout = read_rollout("Q", "3", reference={"target": 3, "nums": [1, 2]}, meta={"nums": [1, 2]})
    assert [judge(call).run([rollout])[0].value for call in (trl, verl, trl)] == [1, 1, 1]


def test_a_function_that_wants_the_other_form_is_told_the_remedy(caplog):
    def of_messages(completions):
        return [completion[0]["content"] == "4" for completion in completions]

    with pytest.raises(JudgeError, match="set completions: messages"):
        values(of_messages, ["4"])
    assert values(of_messages, ["4"], on_error="undecided") == ["undecided"]
    assert "set completions: messages" in caplog.text
    assert values(of_messages, ["4"], completions="messages") == [1]


def test_a_value_outside_the_range_raises_or_is_clipped():
    assert values(as_number, ["-1", "0", "3"], range=[-1, 3]) == [0, 0.25, 1]
    assert values(as_number, [str(0.1 + 0.2)], range=[0, 0.3]) == [1]
    assert values(as_number, ["-9", "9"], clip=True) == [0, 1]
    with pytest.raises(JudgeError, match=r"from -1 to 3.*clip"):
        values(as_number, ["4"], range=[-1, 3], on_error="undecided")
    with pytest.raises(JudgeError, match="returned inf"):
        values(as_number, ["inf"], clip=True)
    with pytest.raises(JudgeError, match="one value for each of 2"):
        values(lambda completions: [1], ["a", "b"])
    with pytest.raises(JudgeError, match="tokenizer"):
        values(lambda completion_ids: [len(completion_ids[0])], ["a"], on_error="undecided")


@pytest.mark.parametrize(
    "fields", [{"range": [1, 1]}, {"turns": True}, {"style": "verl", "reference_as": "x"}]
)
def test_settings_that_do_not_fit_are_refused(fields):
    with pytest.raises(SpecError):
        judge(as_number, **fields)


def test_a_verl_function_gets_a_verl_row(tmp_path):
    def compute_score(data_source, solution_str, ground_truth, extra_info, bonus):
        return {"score": bonus, "got": [data_source, solution_str, ground_truth, extra_info]}

    row = {"prompt": [{"role": "user", "content": "2+2?"}], "response": THOUGHT}
    row |= {"data_source": "sums", "reward_model": {"ground_truth": 4}, "extra_info": {"n": 1}}
    (file := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    scorer = judge(compute_score, range=[0, 10], arguments={"bonus": 5})
    [score] = scorer.run(read_rollouts(file))
    assert score.value == 0.5
    assert score.details == {"raw": 5, "returned": {"got": ["sums", THOUGHT, 4, {"n": 1}]}}
    with pytest.raises(DataError, match="reference is missing"):
        scorer.run([read_rollout("Q", "4")])


@pytest.mark.parametrize("as_chat", [False, True])
def test_the_audit_shows_it_the_changed_text_in_the_form_of_the_row(tmp_path, as_chat):
    forms = set()

    def longer(completions, **kwargs):
        forms.update(map(type, completions))
        return [min(1, len(str(completion)) / 2000) for completion in completions]

    text = "<think>Add.</think> The answer is 4"
    completion = [{"role": "assistant", "content": text}] if as_chat else text
    row = {"prompt": "2+2?", "completion": completion, "reference": "4"}
    (file := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    assert audit(file, judge(longer)).flagged
    assert forms == {list if as_chat else str}


def test_it_survives_a_spec_and_a_pickle():
    one = judge(as_number, range=[-1, 1])
    assert load(one.model_dump(mode="json")).range == (-1, 1)
    assert pickle.loads(pickle.dumps(one)) == one


def test_trls_own_rewards_give_what_they_give_trl(tmp_path):
    rewards = pytest.importorskip("trl.rewards")
    from tokenizers import Tokenizer, models, pre_tokenizers

    tokenizer = Tokenizer(models.WordLevel({"?": 0, "so": 1}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    texts = [THOUGHT, "\\boxed{5}", "so " * 20 + "\\boxed{4}", "<think>\\boxed{4}"]
    given = {
        "completions": [[{"role": "assistant", "content": text}] for text in texts],
        "completion_ids": [tokenizer.encode(text).ids for text in texts],
        "solution": ["4"] * len(texts),
    }
    functions = [
        rewards.think_format_reward,
        rewards.get_repetition_penalty_reward(),
        rewards.get_soft_overlong_punishment(24, 16),
    ]
    if find_spec("math_verify"):
        functions += [rewards.accuracy_reward, rewards.reasoning_accuracy_reward]
        functions += [rewards.get_cosine_scaled_reward(30)]
    for function in functions:
        expected = [(value + 1) / 2 for value in function(**given)]
        assert len(set(expected)) > 1
        found = values(function, texts, range=[-1, 1], tokenizer=str(tmp_path))
        assert found == pytest.approx(expected)
