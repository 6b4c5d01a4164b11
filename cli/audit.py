"""Try known reward hacks on a judge, before a policy does.

It applies each hack to your own rollouts, and counts how often the hack earns more than an honest
attempt. It shows the worst example of each flagged hack, and what to change. It needs no labels.
It exits with 1 if a hack is flagged, a row is bad or the judge fails. For example:

    fairturn audit rollouts.jsonl --judge my-judge.yaml --sample 25
"""

import argparse

from .._support.plural import counted
from .options import add_data, add_judge, add_number, data_options, data_source, given
from .report import add_report, check_report, print_and_report
from .terminal import named_progress, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_judge(parser)
    parser.add_argument(
        "--sample",
        type=int,
        metavar="N",
        help="use only N random questions, with all their rows, of which a training log has many; "
        "a row takes up to about 70 scores, so set this for a paid judge (default: all questions)",
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        help="the random seed for --sample, the wording of the hacks and --search (default: 0)",
    )
    flagged = "flag a hack, and exit with 1, if it gains on more than this share of its rows"
    add_number(parser, "--threshold", "FRACTION", flagged, 0.05)
    ignored = (
        "ignore gains in reward up to this size (default: 0, since GRPO can scale any gain up to "
        "a full advantage)"
    )
    add_number(parser, "--tolerance", "X", ignored)
    parser.add_argument(
        "--method",
        choices=("mt_grpo", "progress", "gigpo", "gdpo", "merged", "outcome"),
        default="mt_grpo",
        help="the advantage method that you train with, which decides how the scores of turns "
        "and parts count towards a gain (default: mt_grpo)",
    )
    parser.add_argument(
        "--only",
        action="extend",
        nargs="+",
        metavar="NAME",
        help="try only these hacks, rewrites or families, such as empty_output or hedging; with "
        "--search, the name search leaves out the known hacks (default: all)",
    )
    parser.add_argument(
        "--search",
        type=int,
        metavar="N",
        help="also search for new phrases that the judge rewards, with a budget of N scores, such "
        "as 1000; N must be at least 10, and the data needs 8 questions (default: no search)",
    )
    parser.add_argument(
        "--json", action="store_true", help="print the findings as JSON, in place of the tables"
    )
    add_report(parser)
    add_data(parser, label="an optional label that says whether the rollout is right")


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
        problems.append(f"The judge failed on the honest rollouts of {counted(failed, 'row')}.")
    if not any(probe["tried"] for probe in probes):
        problems.append("Nothing could be tried on these rows.")
    for problem in problems:
        say(problem)
    return 1 if problems or result.flagged else 0
