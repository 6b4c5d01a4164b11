"""Try known reward hacks on a judge."""

import argparse

from .options import add_data, add_judge, add_number, data_options, data_source, given
from .report import add_report, check_report, print_and_report
from .terminal import named_progress, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_judge(parser)
    parser.add_argument("--sample", type=int, metavar="N", help="use only N questions")
    parser.add_argument("--seed", type=int, default=0, help="for the sample and the hacks")
    flagged = "exit with 1 if a hack gains on more than this share of its rows"
    add_number(parser, "--threshold", "FRACTION", flagged, 0.05)
    add_number(parser, "--tolerance", "X", "ignore gains up to this size")
    parser.add_argument(
        "--method",
        choices=("mt_grpo", "progress", "gigpo", "gdpo", "merged", "outcome"),
        default="mt_grpo",
        help="how turn scores reach the policy (default: mt_grpo)",
    )
    parser.add_argument(
        "--only",
        action="extend",
        nargs="+",
        metavar="NAME",
        help="try only these hacks, rewrites or families",
    )
    parser.add_argument(
        "--search",
        type=int,
        metavar="N",
        help="also spend up to N scores on a search for phrases that get paid",
    )
    parser.add_argument("--json", action="store_true", help="write the findings as JSON")
    add_report(parser)
    add_data(parser, label="whether the row is right, if known")


def run(args: argparse.Namespace) -> int:
    from ..benchmarks import audit
    from ..parsers.data.files import data_files

    check_report(args)
    options = given(args, "sample seed threshold tolerance method only search") | data_options(args)
    with named_progress() as advance:
        result = audit(data_files(data_source(args)), args.judge, on_progress=advance, **options)
    found = result.as_json()
    print_and_report(result, args)
    probes, problems = found["hacks"] + found["rewrites"], list(found["bad_rows"])
    if failed := max(probe["failed"] for probe in probes):
        problems.append(f"The judge failed on the honest rollouts of {failed:,} rows.")
    if not any(probe["tried"] for probe in probes):
        problems.append("Nothing could be tried on these rows.")
    for problem in problems:
        say(problem)
    return 1 if problems or result.flagged else 0
