"""Turn credit in slime and rewards in SkyRL, with stand-ins for what those trainers do."""

import asyncio
import json
import pickle
from types import SimpleNamespace as Record

import pytest
import torch

from fairturn.judge import Judge, JudgeError, Score, SpecError, load
from fairturn.parsers import DataError, read_rollout
from fairturn.training import skyrl, slime_turns, token_advantages, turn_advantages

PROMPT = "<|im_start|>user\nCapital of Peru?<|im_end|>\n<|im_start|>assistant\n"
SEARCH = {"type": "weighted", "parts": {"correct": "answer", "search": "retrieval"}}
ASK, RIGHT, WRONG = "<search>peru</search>", "<answer>Lima</answer>", "<answer>Quito</answer>"
HIT, MISS = "<information>It is Lima.</information>", "<information>Llamas.</information>"
# The policy and the environment speak in turn.
GROUP = [
    [ASK, HIT, RIGHT],
    [ASK, MISS, WRONG],
    [ASK, MISS, "<search>capital</search>", HIT, WRONG],
    [ASK, MISS, "<search>llamas</search>", MISS, ASK],
    [ASK + HIT + WRONG],
    ["?"],
]
METHODS = [
    *({"method": name} for name in ("mt_grpo", "progress", "gigpo", "gdpo", "outcome", "merged")),
    {"method": "gigpo", "gdpo": True, "discount": 0.5, "turn_weight": 2},
    {"require_tool": True, "tolerance": 0.1},
]


class Letters:
    """A tokenizer with a token for each character."""

    eos_token_id = 0

    def decode(self, tokens, **_):
        return "".join(map(chr, tokens))


def tokens(*texts):
    return list(map(ord, "".join(texts)))


def mask_of(pieces):
    return [1 - n % 2 for n, piece in enumerate(pieces) for _ in piece]


def told(rollout):
    """The outcome that the last turn spells, and a turn score from each of the others."""

    def read(word):
        return Score.failed("down") if word == "failed" else Score(value=float(word))

    *turns, outcome = (read(turn.text) for turn in rollout.turns)
    return outcome.model_copy(update={"turns": [*turns, Score.skipped()]})


TOLD = {"type": "function", "call": told, "turns": True}


class Longest(Judge):
    @property
    def needs_groups(self):
        return True

    async def score_many(self, rollouts):
        def best(group):
            return max(len(r.final_text) for r in rollouts if r.group == group)

        return [Score(value=float(len(r.final_text) == best(r.group))) for r in rollouts]


def slime_args(**changes):
    hooks = {"custom_reward_post_process_path": "a.b", "custom_advantage_function_path": "a.c"}
    return Record(**hooks | changes)


def slime_samples(groups):
    named = [(number, pieces) for number, group in enumerate(groups) for pieces in group]
    return [
        Record(
            index=index,
            group_index=number,
            prompt=PROMPT,
            response="".join(pieces),
            response_length=len("".join(pieces)),
            tokens=tokens(PROMPT, *pieces),
            loss_mask=mask_of(pieces) if len(pieces) > 1 else None,
            label="Lima",
            metadata={},
            status=Record(name="COMPLETED"),
        )
        for index, (number, pieces) in enumerate(named)
    ]


def on_shards(args, samples, credits, shards=4):
    laid = [None] * len(samples)
    for rank in range(shards):
        masks = [s.loss_mask or [1] * s.response_length for s in samples[rank::shards]]
        shard = pickle.loads(pickle.dumps({"rewards": credits[rank::shards]}))
        shard["loss_masks"] = [torch.tensor(mask, dtype=torch.int) for mask in masks]
        slime_turns.advantages(args, shard)
        assert type(sum(shard["rewards"], 0.0)) is float  # slime logs their mean.
        assert all(map(torch.equal, shard["returns"], shard["advantages"]))
        laid[rank::shards] = [row.tolist() for row in shard["advantages"]]
    return laid


def by_slime(judge, groups, scale=True, **settings):
    """The rewards that the trainer reports, and the advantage of each token."""
    args, samples = slime_args(grpo_std_normalization=scale), slime_samples(groups)
    reward, post_process = slime_turns.turn_credit(judge, tokenizer=Letters(), **settings)
    rewards = [asyncio.run(reward(args, sample)) for sample in samples]
    raw, credits = post_process(args, samples)
    assert raw == rewards
    return rewards, on_shards(args, samples, credits)


def skyrl_config(**changes):
    def part(**usual):
        return Record(**{key: changes.get(key, value) for key, value in usual.items()})

    return Record(
        generator=part(step_wise_trajectories=False, zero_reward_on_non_stop=False),
        trainer=Record(algorithm=part(advantage_estimator="fairturn", use_kl_in_reward=False)),
    )


def generate(rewards, groups, stops=None):
    named = [(str(number), pieces) for number, group in enumerate(groups) for pieces in group]

    async def scripted(batch):
        return {
            "prompt_token_ids": [tokens(PROMPT) for _ in named],
            "response_ids": [tokens(*pieces) for _, pieces in named],
            "loss_masks": [mask_of(pieces) for _, pieces in named],
            "rollout_logprobs": [[-1.0] * len(mask_of(pieces)) for _, pieces in named],
            "rewards": [[0.25, *[0.0] * (len(mask_of(pieces)) - 1)] for _, pieces in named],
            "stop_reasons": stops or ["stop"] * len(named),
            "rollout_metrics": {},
        }

    batch = {
        "trajectory_ids": [Record(instance_id=group) for group, _ in named],
        "env_extras": [{"reward_spec": {"ground_truth": "Lima"}}] * len(named),
    }
    generator = rewards.wrap(Record(generate=scripted), skyrl_config(), Letters())
    output = asyncio.run(generator.generate(batch, disable_tqdm=True))
    return output, [group for group, _ in named]


def by_skyrl(judge, groups, scale=True, stops=None, **settings):
    credit = skyrl.TurnCredit(judge, **settings)
    output, index = generate(credit, groups, stops)
    for field in ("rewards", "loss_masks", "rollout_logprobs"):
        assert list(map(len, output[field])) == list(map(len, output["response_ids"]))
    # SkyRL aligns rows on the right, and copies the first to fill the batch.
    rows = [*output["rewards"], output["rewards"][0]]
    width = max(map(len, rows))
    rewards = torch.tensor([[0.0] * (width - len(row)) + row for row in rows])
    in_response = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows])
    advantages, _ = credit.estimator(
        token_level_rewards=rewards,
        response_mask=in_response,
        index=[*index, "pad0"],
        grpo_norm_by_std=scale,
        values=None,
    )
    lengths = [len(mask_of(pieces)) for group in groups for pieces in group]
    laid = [
        (row[-len(mask) :] * torch.tensor(mask))[:length].tolist()
        for row, mask, length in zip(advantages, output["loss_masks"], lengths, strict=False)
    ]
    outcomes = [row[-1] for row in output["rewards"]]
    assert list(map(sum, output["rewards"])) == pytest.approx(outcomes)
    return outcomes, laid


both = pytest.mark.parametrize("train", [by_slime, by_skyrl])


@both
@pytest.mark.parametrize("settings", METHODS, ids=str)
@pytest.mark.parametrize("scale", [True, False])
def test_each_token_gets_its_turns_advantage(train, settings, scale):
    rollouts = [
        read_rollout(PROMPT, "".join(pieces), reference="Lima", mask=mask_of(pieces))
        for pieces in GROUP
    ]
    by_turn = turn_advantages(
        load(SEARCH).run(rollouts), rollouts=rollouts, scale=scale, **settings
    )
    rewards, laid = train(SEARCH, [GROUP], scale, **settings)
    assert rewards == [1, 0, 0, 0, 0, 0]
    for found, own, pieces in zip(laid, by_turn, GROUP, strict=True):
        assert found == pytest.approx(token_advantages(own, mask_of(pieces)), abs=1e-5)


@both
def test_groups_stay_apart_and_a_failure_is_neutral(train):
    groups = [[["1", ".", "1"], ["0", ".", "0"], ["failed", ".", "failed"]], [["1", ".", "1"]] * 2]
    _, laid = train(TOLD, groups, scale=False)
    assert laid == [[1, 0, 0.5], [-1, 0, -0.5], [0] * 13, [0] * 3, [0] * 3]


@both
def test_a_judge_that_fails_on_the_whole_batch_stops_the_run(train, tmp_path):
    with pytest.raises(JudgeError, match="whole batch"):
        train(TOLD, [[["failed", ".", "failed"]] * 2], log=tmp_path / "log.jsonl")
    logged = [json.loads(line) for line in (tmp_path / "log.jsonl").open()]
    assert [row["score"]["reason"] for row in logged] == ["down", "down"]


@both
@pytest.mark.parametrize("method", ["mt_grpo", "gigpo", "gdpo"])
def test_an_empty_reply_loses(train, method):
    rewards, (_, right) = train(SEARCH, [[[""], [RIGHT]]], method=method)
    assert rewards == [0, 1] and min(right) > 0


@both
@pytest.mark.parametrize("method", ["progress", "gigpo", "gdpo"])
def test_no_shape_of_rollout_raises(train, method):
    header = "<|im_end|>\n<|im_start|>user\nWell done.<|im_end|>\n<|im_start|>assistant\n"
    odd = [
        ["", ASK + HIT],
        ["", header, RIGHT],
        [ASK, HIT],
        [ASK + header + RIGHT],
        ["\0", " ", "\0"],
    ]
    _, laid = train(SEARCH, [odd], method=method)
    for found, pieces in zip(laid, odd, strict=True):
        assert not any(a for a, flag in zip(found, mask_of(pieces), strict=True) if not flag)


@pytest.mark.parametrize("make", [slime_turns.turn_credit, skyrl.TurnCredit])
def test_a_wrong_setting_is_refused_at_once(make):
    with pytest.raises(SpecError, match="turn_weight"):
        make(SEARCH, turn_wieght=2)
    with pytest.raises(ValueError, match="progress"):
        make(SEARCH, method="progres")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("custom_advantage_function_path", None),
        ("custom_reward_post_process_path", None),
        ("mask_offpolicy_in_partial_rollout", True),
        ("kl_coef", 0.1),
        ("advantage_estimator", "ppo"),
        ("context_parallel_size", 2),
    ],
)
def test_slime_refuses_what_would_lose_the_scores(name, value):
    reward, _ = slime_turns.turn_credit(SEARCH, tokenizer=Letters())
    with pytest.raises(SpecError, match=name.replace("_", "-")):
        asyncio.run(reward(slime_args(**{name: value}), slime_samples([GROUP])[0]))


def test_slime_credits_the_steps_of_one_reply_and_skyrl_refuses_them():
    _, (good, bad) = by_slime(TOLD, [[["1\n\n0"], ["0\n\n0"]]], scale=False, steps=True)
    assert (good, bad) == ([0.5, 0.5, 0.5, 0], [-0.5, -0.5, -0.5, 0])
    with pytest.raises(SpecError, match="steps of one reply"):
        skyrl.TurnCredit(TOLD, steps=True)


def test_slime_says_which_hook_is_missing():
    reward, post_process = slime_turns.turn_credit(SEARCH, tokenizer=Letters())
    samples = slime_samples([GROUP])
    with pytest.raises(DataError, match="custom-rm-path"):
        post_process(slime_args(), samples)
    with pytest.raises(SpecError, match="post-process-path"):
        on_shards(slime_args(), samples, [0.5] * len(samples))
    with pytest.raises(DataError, match="one sample per rollout"):
        asyncio.run(reward(slime_args(), samples[:1] * 2))


def test_slime_compares_a_group_and_copes_with_aborted_and_removed_samples():
    reward, post_process = slime_turns.turn_credit(Longest())
    args = slime_args(hf_checkpoint=Letters(), reward_key="r", grpo_std_normalization=False)
    *judged, aborted = samples = slime_samples([[["a"], ["abc"], ["ab"]]])
    with pytest.raises(SpecError, match="group-rm"):
        asyncio.run(reward(args, judged[0]))
    args.group_rm, aborted.status = True, Record(name="ABORTED")
    assert [own["r"] for own in asyncio.run(reward(args, judged))] == [0, 1]
    _, credits = post_process(args, samples)
    judged[0].loss_mask = [0]
    assert on_shards(args, samples, credits) == [[0], [0.5] * 3, [0, 0]]


def test_skyrl_credits_the_turns_of_a_rollout_that_ran_out_of_length():
    group = [[ASK, HIT, "<answer>Lim"], [ASK, MISS, "<answer>Lim"]]
    rewards, (found, missed) = by_skyrl(SEARCH, [group], False, stops=["length"] * 2)
    assert (rewards, found[0], missed[0]) == ([0, 0], 0.5, -0.5)


@pytest.mark.parametrize("method", ["mt_grpo", "progress", "gigpo", "gdpo"])
def test_a_rollout_that_skyrl_aborted_is_neutral(method):
    stops = ["stop", "stop", "abort"]
    _, (right, wrong, aborted) = by_skyrl(SEARCH, [GROUP[:3]], stops=stops, method=method)
    assert right[0] > 0 > wrong[0] and not any(aborted)


def test_skyrls_outcome_reward_sees_groups_and_the_environments_reward(obedient):
    def rewards(judge, *groups, stops=None):
        groups = [[[reply] for reply in group] for group in groups]
        return generate(skyrl.Outcome(judge), groups, stops)[0]["rewards"]

    assert rewards("answer", [RIGHT, WRONG]) == [1, 0]
    assert rewards(obedient, ["1", "failed", "0"], ["1", "failed"]) == [1, 0.5, 0, 1, 1]
    assert rewards(Longest(), ["a", "ab"], ["abc", "ab"]) == [0, 1, 1, 0]
    assert rewards(lambda rollout: rollout.meta["environment_reward"], ["a"]) == [0.25]
    assert rewards(lambda rollout: rollout.truncated, "ab", stops=["length", "stop"]) == [1, 0]
    output, _ = generate(skyrl.Outcome(obedient), [[["1"], ["failed"]]])
    assert output["rollout_metrics"] == {"fairturn/undecided": 0, "fairturn/failed": 0.5}
    with pytest.raises(SpecError, match="scores turns"):
        skyrl.Outcome(SEARCH)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("step_wise_trajectories", True),
        ("zero_reward_on_non_stop", True),
        ("advantage_estimator", "grpo"),
        ("use_kl_in_reward", True),
    ],
)
def test_skyrl_refuses_what_would_lose_the_scores(name, value):
    with pytest.raises(SpecError, match=name):
        skyrl.TurnCredit(SEARCH).wrap(None, skyrl_config(**{name: value}), Letters())


def test_skyrls_estimator_can_be_sent_to_ray_and_refuses_other_rewards():
    estimator = pickle.loads(pickle.dumps(skyrl.TurnCredit(SEARCH).estimator))
    with pytest.raises(DataError, match="wrap"):
        estimator(torch.tensor([[0.0, 1.0]]), torch.ones(1, 2), ["0"])
