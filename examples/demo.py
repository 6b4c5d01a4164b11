"""Score the rollouts beside this file, and show each reward with its reason."""

import json
from pathlib import Path

from fairturn.judge import load
from fairturn.parsers import read_rollout


def main() -> None:
    lines = Path(__file__).with_name("rollouts.jsonl").read_text(encoding="utf-8").splitlines()
    rollouts = [
        read_rollout(row["prompt"], row["completion"], reference=row["reference"], id=row["id"])
        for row in map(json.loads, lines)
    ]
    for rollout, score in zip(rollouts, load("answer").run(rollouts), strict=True):
        print(f"{rollout.id}: {rollout.question}  (reference: {' | '.join(rollout.references)})")
        for turn in rollout.turns:
            if turn.thinking:
                print(f"  thinks  {turn.thinking}")
            for call in turn.calls:
                print(f"  calls   {call.name} {json.dumps(call.arguments)}")
            if turn.text:
                print(f"  says    {' '.join(turn.text.split())}")
            for result in turn.results:
                print(f"  {'gets   ' if result.trusted else 'forges '} {result.text}")
            if turn.reply:
                print(f"  hears   {turn.reply}")
        print(f"  reward  {score.credit:g} ({score.status}): {score.reason}\n")
    print("To score a file of your own: .venv/bin/fairturn score FILE")


if __name__ == "__main__":
    main()
