"""Per-turn advantages inside TRL's real trainer, down to the gradient of its loss."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import mean

import pytest
from trl_runs import (
    END,
    FIND,
    FORGED,
    GROUP,
    SCRIPTS,
    SEARCHER,
    build,
    byte_tokenizer,
    call,
    check_pulls,
    logged,
    said,
    search,
)

from fairturn.judge import JudgeError, Score, SpecError, load
from fairturn.parsers import DataError
from fairturn.training import reward_function, turn_advantages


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


@pytest.mark.parametrize("options", [{"method": "progress"}, {"method": "gigpo"}, {"gdpo": True}])
def test_every_method_reaches_the_loss(tmp_path, options):
    seen = []
    judge = spied(SEARCHER, seen)
    judge["parts"]["brief"] = lambda rollout: 1 - len(rollout.turns) / 100
    trainer = build(tmp_path, judge, SCRIPTS, tools=[search], **options)
    trainer.train()
    rollouts = list(seen)
    scores = load(judge).run(rollouts)
    expected = turn_advantages(scores, scale=False, rollouts=rollouts, **options)
    assert expected != turn_advantages(scores, scale=False)
    check_pulls(trainer.pulls, list(zip(SCRIPTS, expected, strict=True)))


def test_under_gdpo_another_reward_is_a_part_and_the_batch_is_normalised(tmp_path):
    def small(completions, **_):
        return [0.02, 0, 0.02, 0, 0, 0, None, 0]

    scripts = [[said(answer)] for answer in ("Lima", "lima", "Oslo", "Rome")]
    config = {"scale_rewards": "group", "per_device_train_batch_size": 4}
    config |= {"multi_objective_aggregation": "normalize_then_sum"}
    options = {"config": config, "questions": 2, "reward_funcs": small, "gdpo": True}
    build(tmp_path, "answer", scripts, **options).train()
    # The sums stand as 2, 0, 0, -2 and 1, 1, -1, -1.
    expected = [x / (12 / 7) ** 0.5 for x in (2, 0, 0, -2, 1, 1, -1, -1)]
    assert [row["advantages"][0] for row in logged(tmp_path)] == pytest.approx(expected, abs=0.01)
