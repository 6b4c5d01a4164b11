"""Measure how well judges agree with your labels.

Use it to choose a judge before you train, or to test one in CI. It prints each judge's accuracy,
false credit and cost beside simple baselines. FILE holds labelled rollouts, or is the name of a
public suite such as hardverify. It exits with 1 if a row is bad or a judge fails on one. For
example:

    fairturn bench labelled.jsonl --judge answer my-judge.yaml --fail-under 0.9
"""

import argparse

from .._support.plural import counted
from .options import (
    LABEL_KINDS,
    add_data,
    add_label_range,
    data_options,
    data_source,
    fraction,
    given,
)
from .report import add_report, check_report, print_and_report
from .terminal import named_progress, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--judge",
        action="extend",
        nargs="+",
        metavar="SPEC",
        help="one or more judges to compare, given after FILE. Each is a type name, a spec file, "
        "inline YAML or JSON, or recorded:NAME for the verdicts in the column NAME "
        "(default: answer)",
    )
    parser.add_argument(
        "--kind",
        choices=LABEL_KINDS,
        help="what the labels are: right or wrong (answers), grades (scores), chosen and rejected "
        "replies (pairs), or a label for each turn (turns) (default: detected from the columns)",
    )
    parser.add_argument(
        "--split",
        choices=("train", "calibration", "test"),
        help="use only this part of the questions; the parts hold 70%%, 15%% and 15%%, and a "
        "question's part depends only on its group, or else its text (default: all questions)",
    )
    parser.add_argument(
        "--sample",
        type=int,
        metavar="N",
        help="use only N random questions, with all their rows; a larger sample contains a "
        "smaller one, so cached verdicts are reused (default: all questions)",
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        help="the random seed for --sample and for the confidence intervals (default: 0)",
    )
    parser.add_argument(
        "--json",
        action="store_true",
        help="print every figure as JSON, in place of the tables; shares are fractions, and a "
        "figure that does not apply is null",
    )
    parser.add_argument(
        "--fail-under",
        type=fraction,
        metavar="FRACTION",
        help="exit with 1 if any judge's accuracy is under this, such as 0.9 (default: no minimum)",
    )
    add_report(parser)
    add_label_range(parser)
    add_data(parser, label="the gold label or score", subset="the name of each row's subset")


def run(args: argparse.Namespace) -> int:
    from ..benchmarks import bench

    check_report(args)
    options = given(args, "kind split sample seed label_range") | data_options(args)
    with named_progress() as advance:
        result = bench(data_source(args), args.judge or ["answer"], on_progress=advance, **options)
    found = result.as_json()
    print_and_report(result, args)
    if unlabelled := found["gold"]["unlabelled"]:
        say(f"Left out {counted(unlabelled, 'row')} with no label.")
    problems = list(found["gold"]["bad_rows"])
    for judge in found["judges"]:
        accuracy = (judge["accuracy"] or {"value": 0})["value"]
        if args.fail_under is not None and accuracy < args.fail_under:
            problems.append(
                f"{judge['name']}: accuracy {accuracy:.4f} is under {args.fail_under:g}"
            )
        if judge["role"] == "judge" and judge["failed"] and judge["failed"]["value"]:
            problems.append(f"{judge['name']} failed on {judge['failed']['value']:.1%} of the rows")
    for problem in problems:
        say(problem)
    return 1 if problems else 0
