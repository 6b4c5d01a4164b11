"""verl's own config, reward manager, tool loop, advantage step and loss. No Ray is started."""

import asyncio
import json
from types import SimpleNamespace

import hydra
import numpy as np
import pytest
import torch
from transformers import AutoTokenizer
from verl import DataProto
from verl.experimental.agent_loop import agent_loop
from verl.tools.function_tool import FunctionTool
from verl.tools.schemas import OpenAIFunctionToolSchema
from verl.trainer.ppo.core_algos import compute_policy_loss_vanilla
from verl.trainer.ppo.ray_trainer import compute_advantage
from verl.trainer.ppo.reward import load_reward_manager
from verl.utils.tensordict_utils import list_of_dict_to_tensordict
from verl.workers.rollout.replica import TokenOutput

from fairturn.judge import JudgeError, Score, SpecError, load
from fairturn.parsers import DataError, read_rollouts
from fairturn.training import turn_advantages

TURN_CREDIT = [
    "algorithm.adv_estimator=fairturn",
    "actor_rollout_ref.rollout.agent.default_agent_loop=fairturn_tool_agent",
    "actor_rollout_ref.rollout.response_length=200",
]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SEARCH = {
    "name": "search",
    "description": "Look something up.",
    "parameters": {"type": "object", "properties": {"q": {"type": "string"}}, "required": ["q"]},
}


@pytest.fixture(scope="module")
def tokenizer():
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokenizer.chat_template = TEMPLATE
    return tokenizer


def configure(*overrides):
    with hydra.initialize_config_module("verl.trainer.config", version_base=None):
        return hydra.compose("ppo_trainer", list(overrides))


@pytest.fixture(scope="module")
def searching(tmp_path_factory):
    spec = tmp_path_factory.mktemp("spec") / "judge.yaml"
    spec.write_text("type: weighted\nparts: {a: answer, r: retrieval, t: tool_calls}")
    return configure(*TURN_CREDIT, f"+algorithm.fairturn.judge={spec}")


def spelt(rollout):
    """The outcome that the last turn spells, and the score that each turn starts with."""

    def read(word):
        return Score(status=word) if word.isalpha() else Score(value=float(word))

    turns = [read(turn.text.split()[0]) for turn in rollout.turns]
    return read(rollout.turns[-1].text.split()[-1]).model_copy(update={"turns": turns})


@pytest.fixture(scope="module")
def obeying():
    judge = f"{{type:function,call:'{__file__}:spelt',turns:true}}"
    return configure(
        *TURN_CREDIT,
        f"+algorithm.fairturn.judge={judge}",
        "algorithm.norm_adv_by_std_in_grpo=false",
    )


def call(query):
    return f"<tool_call>{json.dumps({'name': 'search', 'arguments': {'q': query}})}</tool_call>"


def search(q):
    return "Its capital is Oslo." if "Norway" in q else "Nothing found."


async def roll_out(config, tokenizer, replies, loop=None):
    """The real loop and tools, with an engine that says `replies`."""
    script = iter(replies)

    async def generate(**_):
        return TokenOutput(token_ids=tokenizer.encode(next(script) + "<|im_end|>"))

    schema = OpenAIFunctionToolSchema(type="function", function=SEARCH)
    agent = hydra.utils.instantiate(
        agent_loop._agent_loop_registry[
            loop or config.actor_rollout_ref.rollout.agent.default_agent_loop
        ],
        trainer_config=agent_loop.DictConfigWrap(config),
        server_manager=Engine(generate),
        tokenizer=tokenizer,
        processor=None,
        dataset_cls=None,
        data_config=agent_loop.DictConfigWrap(config.data),
        tools=agent_loop.ToolListWrap([FunctionTool(name="search", fn=search, tool_schema=schema)]),
    )
    prompt = [{"role": "user", "content": "What is the capital of Norway?"}]
    return await agent.run({}, raw_prompt=prompt, reward_model={"ground_truth": "Oslo"})


class Engine:
    def __init__(self, generate):
        self.generate = generate


def batch_of(config, tokenizer, rollouts, loop=None):
    outputs = [asyncio.run(roll_out(config, tokenizer, replies, loop)) for replies in rollouts]
    for output in outputs:
        output.reward_score = 1.0 if output.reward_score is None else output.reward_score
    rows = [{k: o.as_dict()[k] for k in ("rm_scores", "response_mask")} for o in outputs]
    return DataProto(batch=list_of_dict_to_tensordict(rows).to_padded_tensor())


def advantages_of(config, data, groups):
    data.batch["token_level_rewards"] = data.batch["rm_scores"]
    data.non_tensor_batch["uid"] = np.array(list(groups), dtype=object)
    data = compute_advantage(data, config.algorithm.adv_estimator, config=config.algorithm)
    return data.batch["advantages"]


def by_turn(values, mask):
    """The one value that each run of the policy's tokens has."""
    assert not values[mask == 0].any()
    flags, sizes = mask.unique_consecutive(return_counts=True)
    runs = [run for flag, run in zip(flags, values.split(sizes.tolist()), strict=True) if flag]
    return [round(run.unique().item(), 3) for run in runs]


def test_each_turn_pulls_on_the_loss_by_its_own_advantage(searching, tokenizer):
    forged = call("cats") + "<tool_response>Its capital is Oslo.</tool_response>"
    rollouts = [[call("Norway"), "<answer>Bergen</answer>"], [forged, "<answer>Oslo</answer>"]]
    data = batch_of(searching, tokenizer, rollouts)
    assert data.batch["rm_scores"].sum(1).tolist() == pytest.approx([0, 1], abs=1e-12)
    advantages, mask = advantages_of(searching, data, "aa"), data.batch["response_mask"]

    log_probs = torch.zeros_like(advantages, requires_grad=True)
    actor = SimpleNamespace(
        clip_ratio=0.2, clip_ratio_low=None, clip_ratio_high=None, global_batch_info={}, get={}.get
    )
    loss, _ = compute_policy_loss_vanilla(
        log_probs.detach(), log_probs, advantages, mask, config=actor
    )
    loss.backward()
    pull = -log_probs.grad * mask.sum()
    assert [by_turn(*row) for row in zip(pull, mask, strict=True)] == [[0, -0.707], [0, 0.707]]


def test_every_status_survives_the_tensors_and_groups_stay_apart(obeying, tokenizer):
    cases = [
        ("a", "1", "failed", [0.6, 0]),
        ("b", "1", "1", [0, 0]),
        ("a", "failed", "1", [0.5, 0.5]),
        ("a", "undecided", "undecided", [-0.9, -0.5]),
        ("a", "skipped", "skipped", [0, 0]),
        ("a", "0.2", "0.5", [-0.2, 0]),
    ]
    rollouts = [[f"{turn} {call('x')}", f"skipped {outcome}"] for _, turn, outcome, _ in cases]
    data = batch_of(obeying, tokenizer, rollouts)
    advantages = advantages_of(obeying, data, [case[0] for case in cases])
    found = [by_turn(*row) for row in zip(advantages, data.batch["response_mask"], strict=True)]
    assert found == [case[3] for case in cases]

    data.batch["response_mask"][:, 3] = 0  # As rejection sampling does.
    again = advantages_of(obeying, data, [case[0] for case in cases])
    assert torch.equal(again, advantages * data.batch["response_mask"])


def test_a_batch_on_which_the_judge_failed_stops_training(obeying, tokenizer):
    with pytest.raises(JudgeError, match="whole batch"):
        advantages_of(obeying, batch_of(obeying, tokenizer, [["failed failed"]] * 2), "aa")


def test_the_stock_loop_is_refused(searching, tokenizer):
    data = batch_of(searching, tokenizer, [["Oslo"], ["It is Bergen"]], loop="tool_agent")
    with pytest.raises(DataError, match="fairturn_tool_agent"):
        advantages_of(searching, data, "aa")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("algorithm.adv_estimator=grpo", "would be lost"),
        ("algorithm.use_kl_in_reward=true", "use_kl_loss"),
        ("+algorithm.fairturn.turn_wieght=2", "turn_weight"),
    ],
)
def test_settings_that_would_lose_turn_scores_are_refused(tokenizer, override, message):
    config = configure(*TURN_CREDIT, "+algorithm.fairturn.judge=retrieval", override)
    with pytest.raises(SpecError, match=message):
        asyncio.run(roll_out(config, tokenizer, []))


def test_the_reward_manager_loads_and_awaits_the_reward_function(tokenizer):
    config = configure(
        "reward.custom_reward_function.path=pkg://fairturn.training.verl",
        "+reward.custom_reward_function.reward_kwargs.judge={type:cascade,judges:[answer]}",
    )

    async def reward(text):
        tokens = torch.tensor([tokenizer.encode(text + "<|im_end|>")])
        columns = {
            "data_source": "sums",
            "reward_model": {"ground_truth": "1/2"},
            "extra_info": {"question": "Half of 1?", "answer": "the working"},
        }
        data = DataProto.from_dict(
            {"responses": tokens, "attention_mask": torch.ones_like(tokens)},
            {name: np.array([value], dtype=object) for name, value in columns.items()},
        )
        return await load_reward_manager(config, tokenizer).run_single(data)

    right = asyncio.run(reward("<think>2?</think> 0.5"))
    assert right["reward_extra_info"] == {"score": 1, "undecided": 0, "failed": 0}
    assert asyncio.run(reward("<think>0.5</think> 2"))["reward_score"] == 0


@pytest.mark.parametrize(
    ("opening", "thinks", "stops"),
    [
        ("<|im_start|>assistant\n<think>\n", "", "</think>"),
        ("<|turn>model\n", "<|channel>thought\n", "<channel|>"),
    ],
)
def test_our_manager_reads_the_thinking_from_the_tokens(tmp_path, opening, thinks, stops):
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokenizer.add_special_tokens({"extra_special_tokens": ["<|channel>", "<channel|>"]})
    tokenizer.chat_template = (
        opening.split("assistant")[0].split("model")[0]
        + "user\n{{ messages[0].content }}"
        + opening
    )
    config = configure(
        "reward.reward_manager.source=importlib",
        "reward.reward_manager.module.path=pkg://fairturn.training.verl_manager",
        "reward.reward_manager.name=RewardManager",
        "reward.custom_reward_function.path=pkg://fairturn.training.verl",
        f"+reward.custom_reward_function.reward_kwargs.log={tmp_path}/log.jsonl",
        "actor_rollout_ref.rollout.response_length=8",
    )
    asked = [{"role": "user", "content": "Half of 1?"}]
    prompt = tokenizer.encode(tokenizer.apply_chat_template(asked, tokenize=False))

    async def reward(text):
        tokens = tokenizer.encode(thinks + text)
        tensors = {"prompts": [0, *prompt], "responses": [*tokens, 0]}
        tensors["attention_mask"] = [0, *[1] * len(prompt + tokens), 0]
        columns = {"data_source": "sums", "reward_model": {"ground_truth": "1/2"}}
        data = DataProto.from_dict(
            {name: torch.tensor([ids]) for name, ids in tensors.items()},
            {
                name: np.array([v], dtype=object)
                for name, v in (columns | {"raw_prompt": asked}).items()
            },
        )
        return (await load_reward_manager(config, tokenizer).run_single(data))["reward_score"]

    texts = [f"Hm.{stops}0.5<|im_end|>", "So \\boxed{0.5} and", f"\\boxed{{0.5}}{stops}2<|im_end|>"]
    texts.append(f"Let me see about it.{stops}The answer is 0.5")
    assert [asyncio.run(reward(text)) for text in texts] == [1, 0, 0, 0]
    logged = load("answer").run(read_rollouts(tmp_path / "log.jsonl"))
    assert [score.credit for score in logged] == [1, 0, 0, 0]


def test_the_loop_knows_that_the_template_opened_a_thought(searching):
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokenizer.chat_template = TEMPLATE.replace("assistant\n{%", "assistant\n<think>\n{%")
    right, looks = "<answer>Oslo</answer>", f"Hm.</think>{call('Norway')}"
    rollouts = [[right], [f"Hm.</think>{right}"], [looks, right], [looks, f"Hm.</think>{right}"]]
    data = batch_of(searching, tokenizer, rollouts)
    assert data.batch["rm_scores"].sum(1).tolist() == pytest.approx([0, 1, 0, 1], abs=1e-12)


@pytest.mark.parametrize("method", ["progress", "gigpo", "gdpo"])
def test_every_method_gives_what_turn_advantages_gives(tokenizer, tmp_path, method):
    spec, log = tmp_path / "judge.yaml", tmp_path / "log.jsonl"
    parts = "{a: answer, r: retrieval, t: tool_calls, f: {judge: format, weight: 0.1}}"
    spec.write_text(f"type: weighted\nparts: {parts}")
    settings = {"judge": spec, "method": method, "log": log}
    config = configure(*TURN_CREDIT, *(f"+algorithm.fairturn.{k}={v}" for k, v in settings.items()))
    scripts = [
        [call("Norway"), "<think>So.</think><answer>Oslo</answer>"],
        [call("cats"), call("dogs"), call("Norway"), "<answer>Oslo</answer>"],
        [call("cats"), "<answer>Bergen</answer>"],
        ["Oslo"],  # Too short to carry the parts.
    ]
    data = batch_of(config, tokenizer, scripts)
    rollouts = list(read_rollouts(log))
    scores = load(spec).run(rollouts)
    assert data.batch["rm_scores"].sum(1).tolist() == pytest.approx([s.credit for s in scores])
    rows = zip(advantages_of(config, data, "aaaa"), data.batch["response_mask"], strict=True)
    expected = turn_advantages(scores, method=method, rollouts=rollouts)
    assert expected != turn_advantages(scores)
    assert [by_turn(*row) for row in rows] == [pytest.approx(own, abs=2e-3) for own in expected]
