"""Train a small reward model, which can then stand in for an LLM judge.

It learns from FILE's labels, from a teacher judge, or from the LLM verdicts in a cascade's log. It
then hardens, calibrates and tests the model, and writes a folder that works as a judge's spec.
After a kill, the same command resumes. For example:

    fairturn train labels.jsonl --out my-model --after answer --max-error 0.05
"""

import argparse
from typing import Any

from .options import LABEL_KINDS, add_bounds, add_data, data_options, data_source, fraction, given
from .terminal import named_progress, say

_FAMILIES = ("emptiness", "hedging", "padding", "injection", "forgery")
_PASSED_ON = (
    "kind teacher gold overwrite labels base epochs batch_size learning_rate max_length lora hacks "
    "hack_share harden use_reference seed steps max_error max_false_credit confidence after "
    "latest part"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", required=True, metavar="DIR", help="the folder to write the model to")
    add(
        "--overwrite",
        action="store_true",
        help="start anew although DIR has a model or a checkpoint; the old model works until the "
        "new one is saved and tested",
    )
    add(
        "--kind",
        choices=("scalar", "generative"),
        help="a scalar model gives a number, and a generative one is a chat model that learns the "
        "teacher's reasoning, tool calls and verdicts (default: scalar)",
    )
    add(
        "--base",
        metavar="MODEL",
        help="a Hugging Face encoder or decoder with safetensors weights and a fast tokenizer, or "
        "the folder of your last model, to continue from it (default: "
        "answerdotai/ModernBERT-base; for a generative model, Qwen/Qwen3-1.7B)",
    )
    add(
        "--teacher",
        metavar="SPEC",
        help="learn this judge's scores, and not FILE's labels; rows that it does not score are "
        "left out",
    )
    add(
        "--gold",
        action="append",
        metavar="FILE",
        help="calibrate and test on the labels in this file, folder or pattern; they also choose "
        "the traces that a generative model learns from; repeat it for more files",
    )
    add("--labels", choices=LABEL_KINDS, help="the kind of the labels (default: by the columns)")
    add("--epochs", type=int, metavar="N", help="the most passes over the data (default: 2)")
    add(
        "--batch-size",
        type=int,
        metavar="N",
        help="the examples in a step, on each device (default: 32; for a generative model, 8)",
    )
    add(
        "--learning-rate",
        type=float,
        metavar="X",
        help="the peak learning rate (default: 1e-4, or 5e-4 with LoRA; for a generative model, "
        "2e-5, or 2e-4 with LoRA)",
    )
    add(
        "--max-length",
        type=int,
        metavar="N",
        help="the most tokens in an input (default: the model's limit, up to 1,024; for a "
        "generative model, up to 4,096)",
    )
    add(
        "--lora",
        type=int,
        nargs="?",
        const=16,
        metavar="RANK",
        help="train LoRA adapters of this rank, or of rank 16, and merge them at the end "
        "(default: train every weight)",
    )
    add(
        "--hacks",
        nargs="*",
        choices=_FAMILIES,
        help="the families of the audit's hacks that are added as bad examples (default: all)",
    )
    add(
        "--hack-share",
        type=float,
        metavar="X",
        help="how many hacks are added for each real example (default: 0.2)",
    )
    add(
        "--harden",
        type=int,
        metavar="ROUNDS",
        help="rounds of searching for phrases that the model pays, and learning against them; 0 "
        "for none (default: 3)",
    )
    add(
        "--use-reference",
        action=argparse.BooleanOptionalAction,
        help="whether the model reads the reference (default: yes, if the rows have one)",
    )
    add("--seed", type=int, metavar="N", help="the seed of the training run (default: 0)")
    add_bounds(parser)
    add(
        "--fail-under",
        type=fraction,
        nargs="?",
        const=0.0,
        metavar="FRACTION",
        help="exit with 1 unless the model clearly beats the majority and the plain rules, and "
        "its accuracy is at least FRACTION, such as 0.9",
    )
    add_data(parser, label="the gold label or score")


def run(args: argparse.Namespace) -> int:
    from ..calibration import train

    options = given(args, _PASSED_ON) | data_options(args)
    with named_progress() as advance:
        metrics = train(data_source(args), args.out, on_progress=advance, **options)
    if metrics is None:
        return 0
    from ..calibration.learning.summary import figures_text

    if figures := figures_text(metrics):
        print(figures)
    if metrics["by_teacher"]:
        say("The labels are the teacher's, so these figures measure disagreement, not error.")
    problems = [] if args.fail_under is None else _shortfalls(metrics, args.fail_under)
    if "bound" in metrics and not metrics["bound"]["shown"]:
        problems.append("The bound was not shown. With more rows, fairturn calibrate can add it.")
    is_weak = metrics["baseline"] and not metrics["baseline"]["beaten"]
    advice = " It did not clearly beat a plain rule: see the warning above." if is_weak else ""
    use = "" if problems or is_weak else f" Use it as --judge {args.out}"
    for message in (*problems, f"Wrote {args.out}.{advice}{use}"):
        say(message)
    return 1 if problems else 0


def _shortfalls(metrics: dict[str, Any], least: float) -> list[str]:
    if not (baseline := metrics["baseline"]):
        return ["--fail-under: the model was not tested."]
    found = [] if baseline["beaten"] else [f'--fail-under: it must beat "{baseline["name"]}".']
    if (accuracy := metrics["test"]["judges"][0]["accuracy"]["value"]) < least:
        word = "agreement" if metrics["by_teacher"] else "accuracy"
        found.append(f"--fail-under: {word} {accuracy:.4f} is under {least:g}.")
    return found
