"""Train a small model on arithmetic with TRL's GRPOTrainer and fairturn's verifier.

Needs the `trl` extra. Runs on a CPU; every rollout and its score go to OUT/rollouts.jsonl.
"""

import argparse
import random
from pathlib import Path

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from fairturn.training import reward_function

GROUP_SIZE = 4


def sums(count: int) -> Dataset:
    """Sums that a small model gets right only sometimes, so that a group has a best rollout."""
    numbers = random.Random(0)
    rows = []
    for _ in range(count):
        a, b = numbers.randint(2, 12), numbers.randint(2, 12)
        prompt = [{"role": "user", "content": f"What is {a} + {b}?"}]
        rows.append({"prompt": prompt, "answer": str(a + b)})
    return Dataset.from_list(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--judge", default="answer", help="a judge's type name or a spec file")
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--out", type=Path, default=Path("runs/grpo_math"))
    args = parser.parse_args()

    reward = reward_function(args.judge, group_size=GROUP_SIZE, log=args.out / "rollouts.jsonl")
    config = GRPOConfig(
        output_dir=str(args.out),
        max_steps=args.steps,
        num_generations=GROUP_SIZE,
        per_device_train_batch_size=2 * GROUP_SIZE,
        max_completion_length=24,
        temperature=0.7,
        learning_rate=1e-5,
        use_cpu=not torch.cuda.is_available(),
        bf16=False,
        gradient_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = GRPOTrainer(args.model, reward_funcs=reward, args=config, train_dataset=sums(256))
    trainer.train()
    trainer.save_state()


if __name__ == "__main__":
    main()
