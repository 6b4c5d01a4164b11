"""Measure judges against gold labels."""

import argparse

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
        help="judges to compare, or recorded:NAME for verdicts in the file (default: answer)",
    )
    parser.add_argument(
        "--kind",
        choices=LABEL_KINDS,
        help="what the labels are (default: what the columns suggest)",
    )
    parser.add_argument(
        "--split", choices=("train", "calibration", "test"), help="use only this part"
    )
    parser.add_argument("--sample", type=int, metavar="N", help="use only N questions")
    parser.add_argument("--seed", type=int, default=0, help="for the sample and the intervals")
    parser.add_argument("--json", action="store_true", help="write every figure as JSON")
    parser.add_argument(
        "--fail-under",
        type=fraction,
        metavar="FRACTION",
        help="exit with 1 if a judge's accuracy is lower, such as 0.9",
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
        say(f"{unlabelled:,} rows have no label, and were left out.")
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
