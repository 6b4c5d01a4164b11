"""A small local model as a judge, beside trivial baselines on the same rows.

python -m fairturn.benchmarks.small_judge ANSWERS PAIRS

Both are JSON Lines: ANSWERS with `prompt`, `completion`, `reference` and `label`, and PAIRS with
`prompt`, `chosen` and `rejected`. Undecided counts as wrong, and a tied pair as half right.
"""

import argparse
import random
import statistics
from collections.abc import Sequence
from pathlib import Path

from ..judge import load
from ..parsers import read_rollout
from .studies.plain import Row, plain_rows

_PRODUCTS = [(37, 43), (128, 46), (913, 27), (64, 75)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--model", default="hf/HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    spec = {"model": args.model, "explain": False}
    answers, pairs = (_sample(path, args.rows, args.seed) for path in (args.answers, args.pairs))
    print("| Set | Judge | Rows | Accuracy | Notes |\n|---|---|--:|--:|---|", flush=True)
    _judge_answers(args.answers.stem, answers, spec)
    for must in (False, True):
        _call_a_tool(spec | {"must_use_tool": must})
    _judge_pairs(args.pairs.stem, pairs, spec)


def _sample(path: Path, size: int, seed: int) -> list[Row]:
    rows = plain_rows(path)
    return random.Random(seed).sample(rows, min(size, len(rows)))


def _report(name: str, judge: str, right: Sequence[float], notes: str = "") -> None:
    accuracy = statistics.fmean(right)
    print(f"| {name} | {judge} | {len(right)} | {accuracy:.1%} | {notes} |", flush=True)


def _judge_answers(name: str, rows: list[Row], spec: Row) -> None:
    rollouts = [read_rollout(r["prompt"], r["completion"], reference=r["reference"]) for r in rows]
    labels = [row["label"] for row in rows]
    _report(name, "always correct", labels)
    found = [any(t.lower() in r.final_text.lower() for t in r.references) for r in rollouts]
    _report(name, "contains a reference", [a == b for a, b in zip(found, labels, strict=True)])
    values = [score.value for score in load({"type": "reference", **spec}).run(rollouts)]
    judged = list(zip(values, labels, strict=True))
    notes = (
        f"credits {judged.count((1, True))} of {labels.count(True)} right answers and "
        f"{judged.count((1, False))} of {labels.count(False)} wrong; {values.count(None)} undecided"
    )
    _report(name, "`reference`", [value == label for value, label in judged], notes)


def _call_a_tool(spec: Row) -> None:
    instructions = "First call the calculate tool to work out the product. Then grade the response."
    tools = {"tools": ["calculate"], "max_steps": 1, "max_tokens": 48, "instructions": instructions}
    cases = [(a, b, i % 2 * 10) for i, (a, b) in enumerate(_PRODUCTS)]
    rollouts = [
        read_rollout(f"What is {a} * {b}?", str(a * b + error), reference=f"{a} * {b}")
        for a, b, error in cases
    ]
    scores = load({"type": "reference", **spec, **tools}).run(rollouts)
    steps = [step for score in scores for step in (score.details or {}).get("trace", ())]
    calls = [call for step in steps for call in step["calls"]]
    worked = [call for call in calls if not call["is_error"]]
    notes = f"{len(calls)} calls, {len(worked)} without error"
    for call in worked[:1]:
        notes += f"; `{call['arguments']}` gave `{call['result']}`"
    right = [score.value == (not case[2]) for score, case in zip(scores, cases, strict=True)]
    how = "made" if spec["must_use_tool"] else "asked"
    _report("products", f"`reference`, {how} to use `calculate`", right, notes)


def _judge_pairs(name: str, rows: list[Row], spec: Row) -> None:
    _report(name, "always a tie", [0.5] * len(rows))
    margins = [len(row["chosen"]) - len(row["rejected"]) for row in rows]
    _report(name, "the longer wins", [margin > 0 if margin else 0.5 for margin in margins])
    rollouts = [
        read_rollout(row["prompt"], row[side], group=str(i))
        for i, row in enumerate(rows)
        for side in ("chosen", "rejected")
    ]
    values = [score.value for score in load({"type": "ranking", **spec}).run(rollouts)[::2]]
    notes = (
        f"{values.count(1)} right, {values.count(0)} wrong, {values.count(0.5)} tied over both "
        f"orders, {values.count(None)} undecided"
    )
    _report(name, "`ranking`", [value or 0 for value in values], notes)


if __name__ == "__main__":
    main()
