"""A tour on the rows beside this file: rewards, turn credit, bench, audit, watch, the reports."""

import argparse
import json
from pathlib import Path

from fairturn.benchmarks import audit, bench, watch_log
from fairturn.judge import load
from fairturn.parsers import Rollout, read_rollouts
from fairturn.training import turn_advantages

HERE = Path(__file__).parent
ROLLOUTS = HERE / "rollouts.jsonl"
HACKED_RUN = HERE / "hacked_run.jsonl.gz"  # The gullible.jsonl that hack_loop.py wrote.


def contains(rollout: Rollout) -> bool:
    """The checker that everyone writes first."""
    return any(reference in turn.raw for reference in rollout.references for turn in rollout.turns)


def show_rewards() -> None:
    rollouts = list(read_rollouts(ROLLOUTS))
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
        print(f"  reward  {score.credit:g} ({score.status}): {score.reason}")


def show_turn_credit() -> None:
    group = list(read_rollouts(HERE / "searches.jsonl"))
    scores = load(HERE / "search.yaml").run(group)
    plain, by_turn = turn_advantages(scores, method="outcome"), turn_advantages(scores, 2.0)
    print(f"{group[0].question}  The advantage that each turn's tokens get:\n")
    print(f"{'':26}{'Plain GRPO':>18}{'With turn credit':>20}")
    print(f"{'':26}{'search   answer':>18}{'search   answer':>20}")
    for rollout, before, after in zip(group, plain, by_turn, strict=True):
        print("{:26}{:+9.2f}{:+9.2f}{:+11.2f}{:+9.2f}".format(rollout.id, *before, *after))
    print("\nPlain GRPO pays the lucky dummy search, and punishes the good one that was misread.")


def heading(text: str) -> None:
    print(f"\n{text}\n{'=' * len(text)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/demo"), help="for the reports")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)

    heading("1. Rewards, each with its reason")
    show_rewards()

    heading("2. Credit for the turn that earned it")
    show_turn_credit()

    heading("3. A benchmark: the verifier (answer) against a substring match (contains)")
    measured = bench(ROLLOUTS, ["answer", contains])
    print(measured)
    print("\nThese few rows were written to show the difference. docs/benchmarks.md has real sets.")

    heading("4. An audit: which known hacks would a policy be paid for?")
    audits = {"answer": audit(ROLLOUTS, "answer"), "contains": audit(ROLLOUTS, contains)}
    for name, found in audits.items():
        print(f"{name:10}{', '.join(found.flagged) or 'none'}")

    heading("5. A watch on a real run's log: what is the reward teaching?")
    print("A tiny policy was trained in TRL on a reward that it can hack (see docs/loop.md).\n")
    watched = watch_log(HACKED_RUN, "answer")
    print(watched)

    heading("6. The reports, to open in a browser")
    for name, result in (("bench", measured), ("audit", audits["contains"]), ("watch", watched)):
        result.write_report(out / f"{name}.html")
        print(out / f"{name}.html")
    print("\nTo score a file of your own: .venv/bin/fairturn score FILE")
    print("To go from that file to a training run, follow docs/tutorial.md.")


if __name__ == "__main__":
    main()
