"""The reward function inside TRL's real GRPOTrainer."""

import json

import pytest
from trl_runs import run_example

from fairturn.judge import Score
from fairturn.training import reward_function

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def tiny_trainer(folder, rewards):
    from datasets import Dataset
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
    from trl import GRPOConfig, GRPOTrainer

    class Recording(GRPOTrainer):
        def _generate_and_score_completions(self, inputs):
            batch = super()._generate_and_score_completions(inputs)
            self.advantages = batch["advantages"].tolist()
            return batch

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes))
    config = GRPOConfig(
        output_dir=str(folder),
        use_cpu=True,
        bf16=False,
        activation_checkpointing=False,
        max_steps=1,
        per_device_train_batch_size=12,
        num_generations=4,
        max_completion_length=4,
        logging_steps=1,
        log_completions=True,
        report_to="none",
        save_strategy="no",
    )
    data = Dataset.from_dict({"prompt": ["One?", "Two?", "Three?"], "answer": ["1", "2", "3"]})
    return Recording(model, rewards, config, train_dataset=data, processing_class=tokenizer)


def test_a_failed_judge_has_no_advantage_beside_another_reward(tmp_path):
    import pyarrow.parquet

    down = Score.failed("the server is down")
    mixed = [down, Score(value=0.9), Score.undecided("prose"), Score(value=0.3)]
    script = iter([*mixed, down, *[Score(value=0.8)] * 3, *[down] * 4])

    def scripted(rollout):
        return next(script)

    def constant(completions, **_):
        return [1.0] * len(completions)

    judge = {"type": "weighted", "parts": {"main": scripted}}
    reward = reward_function(judge, name="graded", log=tmp_path / "log.jsonl")
    trainer = tiny_trainer(tmp_path, [reward, constant])
    trainer.train()

    failed, best, undecided, _, *tied = trainer.advantages
    assert failed == pytest.approx(0, abs=1e-6)  # TRL takes the mean in float32.
    assert best > 1 and undecided < -1
    assert tied == [0] * 8
    rows = list(map(json.loads, (tmp_path / "log.jsonl").read_text().splitlines()))
    assert [row["advantage"] for row in rows] == pytest.approx(trainer.advantages, abs=1e-4)
    assert {row["evaluation"] for row in rows} == {False}

    logged = trainer.state.log_history[0]
    assert "rewards/graded/mean" in logged
    assert logged["graded/main/mean"] == pytest.approx(0.6)
    assert logged["graded/failed"] == 0.5
    assert logged["graded/undecided"] == pytest.approx(1 / 12)
    [table] = tmp_path.glob("completions/*.parquet")
    reasons = pyarrow.parquet.read_table(table)["graded/reason"].to_pylist()
    assert "the server is down" in reasons[0]
    rows = [json.loads(line) for line in (tmp_path / "log.jsonl").read_bytes().splitlines()]
    assert {(row["prompt"], row["reference"], row["step"]) for row in rows} == {
        ("One?", "1", 0),
        ("Two?", "2", 0),
        ("Three?", "3", 0),
    }


def test_the_example_trains_a_real_model(root, tmp_path):
    run_example(root / "examples/grpo_math.py", "--steps", 2, "--out", tmp_path)
    rows = [json.loads(line) for line in (tmp_path / "rollouts.jsonl").read_bytes().splitlines()]
    assert [row["step"] for row in rows] == [0] * 8 + [1] * 8
    assert {row["reward"] for row in rows} == {0.0, 1.0}
    steps = json.loads((tmp_path / "trainer_state.json").read_text())["log_history"][:2]
    assert steps[0]["rewards/answer/mean"] == sum(row["reward"] for row in rows[:8]) / 8
    assert any(step["grad_norm"] > 0 for step in steps)
