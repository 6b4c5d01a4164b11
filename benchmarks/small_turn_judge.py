"""The turns judge on a small local model, beside recorded judges on the same turns.

python -m fairturn.benchmarks.small_turn_judge FILE

Each row has `turn_labels` (1, 0, -1 or null), `label`, and `meta.recorded` by judge.
"""

import argparse
from statistics import fmean

from ..judge import load
from ..parsers import read_rollouts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--model", default="hf/HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--max-chars", type=int, default=4000)
    parser.add_argument("--question", default="progress")
    args = parser.parse_args()
    rollouts = list(read_rollouts(args.file))
    spec = {"type": "turns", "model": args.model, "max_chars": args.max_chars}
    scores = load(spec | {"explain": False, "final_turn": True, "question": args.question}).run(
        rollouts
    )
    gold = [label for rollout in rollouts for label in rollout.meta["turn_labels"]]
    ours = [t.value if t.value is None else 2 * t.value - 1 for s in scores for t in s.turns]
    recorded = {
        name: [label for rollout in rollouts for label in rollout.meta["recorded"][name]]
        for name in rollouts[0].meta["recorded"]
    }
    outcome = [1 if r.meta["label"] else -1 for r in rollouts for _ in r.turns]
    print("| Judge | Accuracy | Balanced | No verdict |\n|---|--:|--:|--:|")
    rows = {"`turns`": ours, "always good": [1] * len(gold), "copy the outcome": outcome}
    for name, given in (rows | recorded).items():
        pairs = [(a, b) for a, b in zip(gold, given, strict=True) if a is not None]
        accuracy = fmean(a == b for a, b in pairs)
        balanced = fmean(fmean(b == side for a, b in pairs if a == side) for side in (1, -1))
        missing = fmean(b is None for _, b in pairs)
        print(f"| {name} | {accuracy:.1%} | {balanced:.1%} | {missing:.1%} |")


if __name__ == "__main__":
    main()
