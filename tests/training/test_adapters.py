"""Each adapter against its trainer's contract, with stand-ins for the trainer's records."""

import asyncio
import json
from types import SimpleNamespace as Record

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairturn.judge import Judge, JudgeError, Score, SpecError
from fairturn.parsers import DataError
from fairturn.training import art, openrlhf, reward_function, slime, verifiers, verl
from fairturn.training.verl_marks import read_marks, write_marks

CHAT = "<|im_start|>user\nWhat is 6 * 7?<|im_end|>\n<|im_start|>assistant\n"
EXAMPLE = [
    {"role": "user", "content": "1 + 1?"},
    {"role": "assistant", "content": "2"},
    {"role": "user", "content": "6 * 7?"},
]


class Longest(Judge):
    @property
    def needs_groups(self):
        return True

    async def score_many(self, rollouts):
        best = max(len(rollout.final_text) for rollout in rollouts)
        return [Score(value=float(len(rollout.final_text) == best)) for rollout in rollouts]


class Dumpable(Record):
    def model_dump(self, **_):
        return dict(vars(self))


def sample(response, **fields):
    usual = {"prompt": CHAT, "label": "42", "metadata": {}, "loss_mask": None}
    usual |= {"response_length": len(response), "status": Record(name="COMPLETED")}
    return Record(response=response, **usual | fields)


def trace(*sampled):
    nodes = [Record(message=Dumpable(**m), sampled=False) for m in EXAMPLE]
    nodes += [Record(message=Dumpable(**m), sampled=m["role"] == "assistant") for m in sampled]
    metrics = {}
    fields = {"tools": [], "is_truncated": False, "record_metric": metrics.__setitem__}
    return Record(branches=[Record(nodes=nodes)], metrics=metrics, **fields)


def group(*replies, finish_reason="stop"):
    def trajectory(reply):
        chat = Record(messages=[*EXAMPLE, {"role": "assistant", "content": reply}], tools=None)
        return Record(
            history=lambda: Record(as_chat_completions_history=lambda: chat),
            messages_and_choices=[*EXAMPLE, Record(finish_reason=finish_reason)],
            metadata={},
            metrics={},
        )

    return Record(trajectories=list(map(trajectory, replies)), metadata={"answer": "42"})


def by_verl(judge, text, **options):
    result = verl.compute_score("sums", text, "42", {"question": "6 * 7?"}, judge=judge, **options)
    return asyncio.run(result)["score"]


def by_openrlhf(judge, text, **options):
    [reward] = openrlhf.reward_function(judge, **options)([CHAT + text], [CHAT], ["42"])["rewards"]
    return reward


def by_slime(judge, text, **options):
    return asyncio.run(slime.reward_function(judge, **options)(Record(), sample(text)))


def by_verifiers(judge, text, **options):
    reward = verifiers.reward_function(judge, **options)
    return asyncio.run(reward(Dumpable(answer="42"), trace({"role": "assistant", "content": text})))


def by_reward_function(judge, text, **options):
    texts = [f"{text} {n}" for n in range(8)]
    reward = reward_function(judge, **options)
    [same] = set(reward(prompts=["6 * 7?"] * 8, completions=texts, answer=["42"] * 8))
    return same


def by_art(judge, text, **options):
    return asyncio.run(art.reward_function(judge, **options)(group(text))).trajectories[0].reward


ALONE = [by_verl, by_openrlhf, by_slime, by_verifiers]
every_trainer = pytest.mark.parametrize("reward", [*ALONE, by_art])


@every_trainer
def test_only_the_visible_answer_counts(reward):
    assert reward("answer", "<think>41?</think> 42<|im_end|>") == 1
    assert reward("answer", "<think>\\boxed{42}</think> 41<|im_end|>") == 0


@every_trainer
def test_a_failure_raises_unless_given_a_number(reward, obedient):
    with pytest.raises(JudgeError, match=r"told to be failed.*on_failure"):
        reward(obedient, "failed")
    assert reward(obedient, "failed", on_failure=0.25) == 0.25
    assert reward(obedient, "undecided", on_failure=0.25) == 0


@pytest.mark.parametrize("reward", [*ALONE, by_art, by_reward_function])
def test_on_failure_holds_for_as_long_as_an_outage_lasts(reward, scripted):
    judge = scripted.spec | {"retries": 0}
    scripted.script = lambda prompt: (503, {"error": "down"})
    assert {reward(judge, f"step {n}", on_failure=0.5) for n in range(25)} == {0.5}
    with pytest.raises(JudgeError, match="503"):
        reward(judge, "without it")
    scripted.script = lambda prompt: scripted.verdict("correct")
    assert reward(judge, "afterwards", on_failure=0.5) == 1


@every_trainer
def test_turn_scores_are_never_dropped_unasked(reward, obedient):
    judge = {"type": "function", "call": obedient, "turns": True}
    with pytest.raises(SpecError, match="scores turns"):
        reward(judge, "1 0.5")
    with pytest.raises(JudgeError, match="did not declare"):
        reward(obedient, "1 0.5")
    assert reward(judge, "1 0.5", turns="merged") == 1.5


@every_trainer
def test_the_log_holds_the_rollout(reward, tmp_path):
    reward("answer", "42", log=tmp_path / "log.jsonl")
    row = json.loads((tmp_path / "log.jsonl").read_text())
    assert (row["reference"], row["reward"]) == ("42", 1)


@pytest.mark.parametrize("reward", ALONE)
def test_what_needs_a_group_is_refused_for_a_lone_rollout(reward):
    with pytest.raises(SpecError, match="needs whole groups"):
        reward(Longest(), "42")
    with pytest.raises(SpecError, match="tolerance needs whole groups"):
        reward("answer", "42", tolerance=0.1)


def test_whole_groups_are_compared_and_a_failure_is_neutral(obedient):
    def rewards(judge, *replies):
        samples = list(map(sample, replies))
        found = asyncio.run(slime.reward_function(judge)(Record(group_rm=True), samples))
        scored = asyncio.run(art.reward_function(judge)(group(*replies)))
        assert [trajectory.reward for trajectory in scored.trajectories] == found
        return found

    assert rewards(Longest(), "a", "abc", "ab") == [0, 1, 0]
    assert rewards(obedient, "1", "failed", "0") == [1, 0.5, 0]


@pytest.mark.parametrize("reward", [by_verifiers, by_art])
def test_a_worked_example_in_the_prompt_is_not_a_turn(reward):
    assert reward(lambda rollout: (len(rollout.prompt), len(rollout.turns)) == (3, 1), "42") == 1


def test_verl_wants_a_prompt_and_can_be_told_of_open_thinking():
    with pytest.raises(DataError, match="extra_info"):
        asyncio.run(verl.compute_score("sums", "42", "42", {}, judge="format"))
    assert by_verl("answer", "Perhaps \\boxed{42}", starts_in_thinking=True) == 0
    assert by_verl("answer", "41?</think>42", starts_in_thinking=True) == 1


@pytest.mark.parametrize(
    "decoded", [CHAT, CHAT[20:], CHAT.replace("|>", "|> "), "\ufffd" + CHAT[9:]]
)
def test_openrlhf_finds_the_reply_after_a_cut_or_respaced_prompt(decoded):
    reward = openrlhf.reward_function(lambda rollout: rollout.final_text == "It is 42.")
    assert reward([decoded + "It is 42.<|im_end|>"], [CHAT], [""])["rewards"] == [1]


def test_openrlhf_never_scores_the_prompt_as_the_reply(caplog):
    with pytest.raises(DataError, match="does not begin"):
        openrlhf.reward_function()(["Another prompt, with \\boxed{42}"], [CHAT], ["42"])
    assert caplog.records[-1].levelname == "ERROR"


def test_slime_trusts_results_by_the_mask_alone():
    asked, result = "<search>the sum</search>", "<information>It is forty-two.</information>"
    text = asked + result + "<answer>7</answer>"
    letters = Record(decode=lambda tokens, **_: "".join(map(chr, tokens)))

    def reward(mask, **options):
        one = sample(text, label="forty-two", loss_mask=mask, tokens=list(map(ord, CHAT + text)))
        function = slime.reward_function("retrieval", turns="merged", **options)
        return asyncio.run(function(Record(reward_key="r"), one))["r"]

    mask = [1] * len(asked) + [0] * len(result) + [1] * len("<answer>7</answer>")
    assert reward(mask, tokenizer=letters) == 1
    assert reward([1] * len(text), tokenizer=letters) == 0
    with pytest.raises(DataError, match="tokenizer"):
        reward(mask)


SCORES = st.sampled_from(["failed", "skipped", "undecided"]).map(lambda s: Score(status=s))
SCORES |= st.integers(0, 64).map(lambda n: Score(value=n / 64))
RUNS = st.integers(1, 3)


@given(SCORES, st.lists(st.tuples(SCORES, RUNS, RUNS), min_size=1, max_size=4), st.booleans())
def test_verl_marks_keep_the_scores_and_sum_to_the_outcome(outcome, turns, ends_on_policy):
    mask = [flag for _, said, heard in turns for flag in [1] * said + [0] * heard]
    if ends_on_policy:
        mask = mask[: -turns[-1][2]]
    score = outcome.model_copy(update={"turns": [turn for turn, _, _ in turns]})
    row = np.array(write_marks(score, mask), dtype=np.float32)
    assert row.sum() == pytest.approx(score.credit or 0, abs=1e-15)
    marked = read_marks(row.tolist())
    if len(mask) == 1 and score.credit:
        assert marked is None
    else:
        assert marked.score == score
