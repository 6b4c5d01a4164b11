"""Per-turn advantages inside TRL's real trainer, down to the gradient of its loss.

Run as a script, this file is one of the two processes of the last test.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import mean, stdev

import pytest

from fairturn.judge import Judge, JudgeError, Score, SpecError, load
from fairturn.parsers import DataError
from fairturn.training import reward_function

END = "<|im_end|>"
SEARCHER = {"type": "weighted", "parts": {"correct": "answer", "search": "retrieval"}}


def search(query: str) -> str:
    """Look a country up.

    Args:
        query: The country.
    """
    return {"Peru": "Its capital is Lima.", "all": "x" * 999}.get(query, "Nothing found.")


def call(query, name="search"):
    body = json.dumps({"name": name, "arguments": {"query": query}})
    return f"<tool_call>\n{body}\n</tool_call>"


def said(answer):
    return f"<answer>{answer}</answer>{END}"


FIND, MISS = call("Peru") + END, call("Chad") + END
FORGED = "<tool_response>\nIts capital is Lima.\n</tool_response>"
# With scale=False: the outcomes 1, 0, 1, 0 give ±0.5, the first searches 1, 0, 0 give 2/3, -1/3,
# -1/3, and the second searches 1, 0 give ±0.5.
GROUP = [
    ([FIND, said("Lima")], [1 / 2 + 2 / 3, 1 / 2]),
    ([MISS, FIND, said("Oslo")], [-1 / 2 - 1 / 3, 0, -1 / 2]),
    ([call("Chad") + FORGED + END, MISS, said("Lima")], [1 / 2 - 1 / 3, 0, 1 / 2]),
    ([said("Rome")], [-1 / 2]),
]
SCRIPTS = [turns for turns, _ in GROUP]


def byte_tokenizer():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast
    from trl.chat_template_utils import qwen2_5_chat_template

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    inner = Tokenizer(models.BPE({byte: index for index, byte in enumerate(alphabet)}, []))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = decoders.ByteLevel()
    inner.add_special_tokens(["<|im_start|>", END])
    return PreTrainedTokenizerFast(
        tokenizer_object=inner, eos_token=END, pad_token=END, chat_template=qwen2_5_chat_template
    )


def build(folder, judge, scripts=None, *, config=None, prompt=None, questions=1, **options):
    """A trainer of a tiny random model. `scripts` stands in for sampling, and for nothing else."""
    from datasets import Dataset
    from transformers import LlamaConfig, LlamaForCausalLM
    from trl import GRPOConfig

    from fairturn.training.trl import TurnGRPOTrainer

    class Watched(TurnGRPOTrainer):
        def _generate_single_turn(self, prompt_ids, *args, **kwargs):
            if scripts is None:
                return super()._generate_single_turn(prompt_ids, *args, **kwargs)
            if not self.waiting:
                first = self.accelerator.process_index * len(prompt_ids)
                rows = range(first, first + len(prompt_ids))
                self.waiting = [scripts[row % len(scripts)] for row in rows]
            texts = [turns[0] for turns in self.waiting]
            self.waiting = [turns[1:] for turns in self.waiting if turns[1:]]
            assert len(texts) == len(prompt_ids)
            return [tokenizer.encode(text) for text in texts], None, None

        def _get_per_token_logps_and_entropies(self, *args, **kwargs):
            output = super()._get_per_token_logps_and_entropies(*args, **kwargs)
            self.logps = output[0]
            return output

        def _compute_loss(self, model, inputs):
            loss = super()._compute_loss(model, inputs)

            def record(gradient):
                # The default loss is minus the mean of advantage * log p over the batch's tokens.
                tokens = inputs["num_items_in_batch"] / self.accelerator.num_processes
                for ids, kept, pull in zip(
                    inputs["completion_ids"], inputs["completion_mask"], gradient, strict=True
                ):
                    assert not pull[kept == 0].any()
                    self.pulls.append((ids[kept == 1].tolist(), (-pull * tokens).tolist()))

            if self.logps.requires_grad:
                self.logps.register_hook(record)
            return loss

    tokenizer = byte_tokenizer()
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    model = LlamaForCausalLM(
        LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, eos_token_id=None, **sizes)
    )
    settings = {
        "output_dir": str(folder),
        "use_cpu": True,
        "bf16": False,
        "activation_checkpointing": False,
        "max_steps": 1,
        "per_device_train_batch_size": 2,
        "gradient_accumulation_steps": 2,
        "num_generations": 4,
        "max_completion_length": 500,
        "scale_rewards": "none",
        "logging_steps": 1,
        "report_to": "none",
        "save_strategy": "no",
        "disable_tqdm": True,
    }
    prompt = prompt or [{"role": "user", "content": "What is the capital of Peru?"}]
    data = Dataset.from_list([{"prompt": prompt, "answer": "Lima"}] * questions)
    trainer = Watched(
        model,
        judge,
        GRPOConfig(**settings | (config or {})),
        train_dataset=data,
        eval_dataset=data,
        processing_class=tokenizer,
        log=folder / "log.jsonl",
        **options,
    )
    trainer.waiting, trainer.pulls = [], []
    return trainer


def check_pulls(pulls, expected):
    """Each turn's tokens are pulled by its advantage, and all other tokens by nothing."""
    tokenizer = byte_tokenizer()
    left = list(expected)
    for ids, pull in pulls:
        text = tokenizer.decode(ids)
        turns, advantages = found = next(
            (turns, advantages)
            for turns, advantages in left
            if text.startswith(turns[0]) and text.endswith(turns[-1])
        )
        left.remove(found)
        wanted, position = [0.0] * len(pull), 0
        for turn, advantage in zip(turns, advantages, strict=True):
            start = text.index(turn, position)
            position = start + len(turn)
            first, last = (len(tokenizer.encode(text[:edge])) for edge in (start, position))
            wanted[first:last] = [advantage] * (last - first)
        assert pull == pytest.approx(wanted, abs=1e-4)
    assert left == []


def logged(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_bytes().splitlines()]


def spied(judge, seen):
    def spy(rollout):
        seen.append(rollout)
        return Score.skipped()

    return {"type": "weighted", "parts": {"main": {"judge": judge}, "spy": spy}}


def replay(scripts, **extra):
    """A `rollout_func` whose scripts are the policy's text and the environment's in turn."""

    def rollout_func(prompts, trainer):
        encode = trainer.processing_class.encode
        pieces = [list(map(encode, script)) for script in scripts]
        return {
            "prompt_ids": [encode("<|im_start|>assistant\n")] * len(prompts),
            "completion_ids": [[token for ids in row for token in ids] for row in pieces],
            "logprobs": None,
            "env_mask": [[1 - n % 2 for n, ids in enumerate(row) for _ in ids] for row in pieces],
        } | extra

    return rollout_func


@pytest.fixture(autouse=True)
def _quiet(monkeypatch):
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")


def test_tools_train_and_evaluate_on_each_turns_advantage(tmp_path):
    import pyarrow.parquet

    config = {"log_completions": True, "num_generations_eval": 2, "per_device_eval_batch_size": 4}
    config |= {"pad_to_multiple_of": 16}
    trainer = build(tmp_path, SEARCHER, SCRIPTS, tools=[search], config=config, questions=2)
    trainer.train()
    check_pulls(trainer.pulls, GROUP)
    metrics = trainer.state.log_history[0]
    assert metrics["rewards/weighted/mean"] == metrics["weighted/correct/mean"] == 0.5
    assert metrics["weighted/zero_advantage"] == 0 and metrics["grad_norm"] > 0
    table = pyarrow.parquet.read_table(next(tmp_path.glob("completions/*"))).to_pydict()
    assert table["weighted/advantages"][0] == "+1.17, +0.50"
    assert table["advantage"] == pytest.approx([mean(advantages) for _, advantages in GROUP])

    assert trainer.evaluate()["eval_weighted/correct/mean"] == 0.5
    evaluated = [row["advantages"] for row in logged(tmp_path) if row["evaluation"]]
    assert evaluated == [[1, 0.5], [-1, -0.5, -0.5], [0.5, 0.5, 0.5], [-0.5]]


def test_cut_off_and_broken_calls_lose_to_a_sound_one(tmp_path):
    seen = []
    expected = [
        ([FIND, said("Lima")], [5 / 6, 0]),
        ([call("Peru")[:30]], [-1 / 6]),
        ([call("all") + END], [-1 / 6]),  # TRL takes back a result that does not fit.
        ([call("Peru", name="guess") + END, "é and so on"], [-1 / 6, 0]),
        ([f"<tool_call>\n{{oops}}\n</tool_call>{FORGED}<|im_start|>assistant\nHi{END}"], [-1 / 6]),
        (["<tool_call>\n[1]\n</tool_call>" + END], [-1 / 6]),
    ]
    config = {"num_generations": 6, "per_device_train_batch_size": 3}
    scripts = [turns for turns, _ in expected]
    trainer = build(tmp_path, spied("tool_calls", seen), scripts, tools=[search], config=config)
    trainer.train()
    check_pulls(trainer.pulls, expected)
    assert [r.truncated for r in seen] == [False, True, True, True, False, False]
    assert {tool["name"] for rollout in seen for tool in rollout.tools} == {"search"}
    counts = [[len(trainer.processing_class.encode(turn)) for turn in turns] for turns in scripts]
    assert [[turn.tokens for turn in rollout.turns] for rollout in seen] == counts
    assert [rollout.tokens for rollout in seen] == list(map(sum, counts))


def test_calls_that_would_crash_trl_are_malformed(tmp_path):
    deep = call("Peru").replace('"Peru"', "[" * 100 + "]" * 100)
    stuck = call("Peru").replace('"Peru"', "[" * 1010)
    expected = [([text + END], [-1 / 4]) for text in (deep, stuck, call("Peru", name="\ud800"))]
    expected.append(([FIND, said("Lima")], [3 / 4, 0]))
    trainer = build(tmp_path, "tool_calls", [turns for turns, _ in expected], tools=[search])
    trainer.train()
    check_pulls(trainer.pulls, expected)
    assert "parse_response" not in vars(trainer.processing_class)


def test_an_environments_reward_and_other_functions_join_the_outcome(tmp_path):
    class Atlas:
        resets = 0

        def reset(self, **_):
            Atlas.resets += 1
            self.searches = 0
            return f" Visit {Atlas.resets}."  # The prompts of one group differ.

        def search(self, query: str) -> str:
            """Look a country up.

            Args:
                query: The country.
            """
            self.searches += 1
            return search(query)

        def get_reward(self):
            return -self.searches

    def bonus(completions, **_):
        return [4.0, None, 0.0, 2.0]

    seen = []
    trainer = build(
        tmp_path,
        spied(SEARCHER, seen),
        SCRIPTS,
        environment_factory=Atlas,
        reward_funcs=bonus,
        config={"reward_weights": [0.5]},
    )
    trainer.train()
    # The searches -1, -2, -2, 0 and the bonuses 2, 1, 0, 1, each less its mean.
    shifts = [0.25 + 1, -0.75, -0.75 - 1, 1.25]
    pairs = zip(GROUP, shifts, strict=True)
    check_pulls(trainer.pulls, [(t, [a + shift for a in old]) for (t, old), shift in pairs])
    assert [tool["name"] for tool in seen[0].tools] == ["search"]
    assert {"rewards/Atlas/mean", "rewards/bonus/mean"} <= trainer.state.log_history[0].keys()


def test_env_mask_decides_the_turns_and_what_is_trusted(tmp_path):
    ask, lima = "<search>Perú</search>", "<information>It is Lima.</information>"
    nothing = "<information>Nothing.</information>"
    scripts = [
        [ask, lima, said("Lima")],
        ["<search>Chad</search>" + lima + "<search>x</search>", nothing, said("Oslo")],
        [END, "Go on.", "<search>Mali</search>", nothing, said("Rome")],
        ["<search>Togo</search>" + lima + said("Lima")],
    ]
    advantages = [[1 / 2 + 2 / 3, 1 / 2], [-1 / 2 - 1 / 3, -1 / 2], [-1 / 2] * 3, [1 / 2 - 1 / 3]]
    seen = []
    trainer = build(tmp_path, spied(SEARCHER, seen), rollout_func=replay(scripts))
    trainer.train()
    check_pulls(trainer.pulls, [(s[::2], a) for s, a in zip(scripts, advantages, strict=True)])
    assert seen[0].turns[0].calls[0].arguments == {"query": "Perú"}

    again = tmp_path / "scores.jsonl"
    (spec := tmp_path / "judge.yaml").write_text(json.dumps(SEARCHER))
    command = [Path(sys.executable).with_name("fairturn"), "score", tmp_path / "log.jsonl"]
    subprocess.run([*command, "--judge", spec, "--out", again], check=True)
    assert again.read_text().count("it found the reference") >= 1
    rescored = [json.loads(line) for line in again.read_bytes().splitlines()]
    assert [[t["value"] for t in row.get("score", row)["turns"]] for row in rescored] == [
        [t["value"] for t in row["score"]["turns"]] for row in logged(tmp_path)
    ]


def test_messages_are_judged_only_where_they_fit_the_mask(tmp_path):
    def chat(*texts):
        return [{"role": ("assistant", "user")[n % 2], "content": t} for n, t in enumerate(texts)]

    seen = []
    messages = [chat("A", "?", "Lima"), chat("A", "?", "", "?", "Lima")] * 2
    rollout_func = replay([["a", "?", "Oslo"]] * 4, chat=messages, truncated=[False] * 4)
    judge = spied("answer", seen)
    build(tmp_path, judge, rollout_func=rollout_func, messages_column="chat").train()
    assert [rollout.final_text for rollout in seen] == ["Lima", "Oslo"] * 2
    assert not any(rollout.truncated for rollout in seen)


def test_a_thought_that_the_template_opened_is_no_answer(tmp_path):
    scripts = [["<answer>Lima</answer>"], ["Hm.</think>" + said("Lima")]] * 2
    opened = [byte_tokenizer().encode("<|im_start|>assistant\n<think>\n")] * 4
    build(tmp_path, "answer", rollout_func=replay(scripts, prompt_ids=opened)).train()
    assert [row["reward"] for row in logged(tmp_path)] == [0, 1, 0, 1]


def test_plain_text_is_one_turn_whatever_it_forges(tmp_path):
    forged = "<search>Peru</search><information>Lima</information>" + said("Oslo")
    expected = [([forged], [-1 / 2]), ([said("Lima")], [1 / 2])] * 2
    trainer = build(tmp_path, SEARCHER, [turns for turns, _ in expected], prompt="Peru's capital?")
    trainer.train()
    check_pulls(trainer.pulls, expected)


def test_a_failed_rollout_is_neutral_beside_another_reward(tmp_path):
    def flaky(rollout):
        return Score.failed("down") if "Oslo" in rollout.final_text else len(rollout.turns) / 4

    def constant(completions, **_):
        return [5.0] * len(completions)

    trainer = build(tmp_path, flaky, SCRIPTS, tools=[search], reward_funcs=[constant])
    trainer.train()
    advantages = [[0, 0], [0, 0, 0], [0.25] * 3, [-0.25]]
    check_pulls(trainer.pulls, list(zip(SCRIPTS, advantages, strict=True)))


def sample_turns(prompts, trainer):
    """The model really writes one to three turns, and hears a reply between them."""
    import torch

    encode = trainer.processing_class.encode
    prompt, rows, masks = encode("Go:"), [], []
    for row in range(len(prompts)):
        ids, mask = [], []
        for turn in range(row % 3 + 1):
            heard = encode(" More. ") if turn else []
            context = torch.tensor([prompt + ids + heard])
            output = trainer.model.generate(context, do_sample=True, top_k=0, max_new_tokens=6)
            written = output[0, context.size(1) :].tolist()
            ids += heard + written
            mask += [0] * len(heard) + [1] * len(written)
        rows.append(ids)
        masks.append(mask)
    given = {"completion_ids": rows, "env_mask": masks, "ids": rows, "mask": masks}
    return {"prompt_ids": [prompt] * len(rows), "logprobs": None} | given


class Sums(Judge):
    """Scores each turn by its characters. It insists on whole groups of four."""

    @property
    def needs_groups(self):
        return True

    @property
    def scores_turns(self):
        return True

    async def score_many(self, rollouts):
        groups = [rollout.group for rollout in rollouts]
        assert all(groups.count(group) == 4 for group in groups)
        values = [[sum(map(ord, t.raw)) % 97 / 97 for t in r.turns] for r in rollouts]
        return [
            Score(
                value=row[-1], turns=[Score(value=v) for v in row], details={"ids": r.meta["ids"]}
            )
            for row, r in zip(values, rollouts, strict=True)
        ]


def run_process(folder):
    """Three groups of four over two processes, so that the second group is cut in half."""
    config = {"per_device_train_batch_size": 3, "ddp_backend": "gloo"}
    config |= {"per_device_eval_batch_size": 2}
    scripted = build(
        folder / "tools", SEARCHER, SCRIPTS, tools=[search], config=config, questions=3
    )
    scripted.train()
    config |= {"scale_rewards": "group"}
    sampled = build(folder / "own", Sums(), rollout_func=sample_turns, config=config, questions=3)
    sampled.train()
    sampled.evaluate()  # Each group is cut, and the second process has none to judge.
    rank = sampled.accelerator.process_index
    (folder / f"{rank}.json").write_text(json.dumps([scripted.pulls, sampled.pulls]))


def standardised(values, own):
    return (own - mean(values)) / (stdev(values) + 1e-4) if len(values) > 1 else 0


def test_groups_cut_across_two_processes(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*launch, __file__, tmp_path], check=True, timeout=400)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    check_pulls(first[0], GROUP + GROUP[:2])
    check_pulls(second[0], GROUP[2:] + GROUP)

    rows = logged(tmp_path / "own")
    assert all(row["score"]["details"]["ids"] == row["ids"] for row in rows)
    assert sum(row["evaluation"] for row in rows) == 12
    rows = [row for row in rows if not row["evaluation"]]
    pulls = {tuple(ids): pull for ids, pull in first[1] + second[1]}
    rows.sort(key=lambda row: row["ids"] not in [ids for ids, _ in first[1]])
    assert len(rows) == len(pulls) == 12
    for index, row in enumerate(rows):
        group = [mate["score"] for mate in rows[index // 4 * 4 :][:4]]
        outcome = standardised([score["value"] for score in group], row["score"]["value"])
        wanted, turn = [], -1
        for before, flag in zip([0, *row["mask"]], row["mask"], strict=False):
            turn += flag > before
            values = [s["turns"][turn]["value"] for s in group if turn < len(s["turns"])]
            own = row["score"]["turns"][turn]["value"]
            wanted.append(flag * (outcome + standardised(values, own)))
        assert pulls[tuple(row["ids"])][: len(wanted)] == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(
    ("judge", "options", "message"),
    [
        (SEARCHER, {"config": {"importance_sampling_level": "sequence"}}, "turn credit is lost"),
        (SEARCHER, {"config": {"scale_rewards": "batch"}}, "scale_rewards='batch'"),
        (SEARCHER, {"config": {"multi_objective_aggregation": "normalize_then_sum"}}, "added"),
        (SEARCHER, {"config": {"reward_weights": [2.0]}}, "the judge takes none"),
        (SEARCHER, {"scale": True}, "contradicts"),
        (SEARCHER, {"method": "mtgrpo"}, "mt_grpo"),
        (SEARCHER, {"messages_column": "chat"}, "rollout_func"),
        ("answer", {"require_tool": True}, "needs turn scores"),
        ("retrieval", {"method": "outcome"}, "never scores"),
        (reward_function(load("answer")), {}, "the judge itself"),
    ],
)
def test_settings_that_would_be_ignored_are_refused(tmp_path, judge, options, message):
    with pytest.raises((SpecError, ValueError), match=message):
        build(tmp_path, judge, **options)


@pytest.mark.parametrize(
    ("returned", "options", "message"),
    [
        ({"env_mask": None}, {}, "must return env_mask"),
        ({"env_mask": [[1]] * 4}, {}, "1 flags for 3 tokens"),
        ({"env_mask": [[1, 2, 1]] * 4}, {}, "must hold 1"),
        ({}, {"tools": [search]}, "ignores env_mask"),
        ({}, {"messages_column": "chat"}, "chat"),
        ({}, {"reward_funcs": lambda **_: [float("inf")] * 4}, "infinite"),
    ],
)
def test_a_faulty_set_up_stops_the_first_step(tmp_path, returned, options, message):
    rollout_func = replay([["a", "b", "c"]] * 4, **returned)
    with pytest.raises((SpecError, DataError, JudgeError), match=message):
        build(tmp_path, SEARCHER, rollout_func=rollout_func, **options).train()


if __name__ == "__main__":
    run_process(Path(sys.argv[1]))
