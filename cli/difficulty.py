"""Find the questions that are worth training on, and write them as a data set.

A question whose rollouts all get the same score gives GRPO no gradient. Give several rollouts of
each question. The command prints one JSON line for each question, and a summary.

    fairturn difficulty rollouts.jsonl --judge answer --out train.jsonl
"""

import argparse
import json
import sys
from pathlib import Path

from .options import add_data, add_judge, add_number, data_options, data_source, row_counts
from .terminal import progress_bar, say

VERSION = 1

_NUMBERS = {
    "threshold": (0.5, "the lowest score that passes"),
    "tolerance": (0.0, "scores that differ by at most this much count as tied"),
    "confidence": (0.95, "the confidence level of each pass rate's interval"),
    "min_rate": (0.0, "leave out questions with a lower pass rate"),
    "max_rate": (1.0, "leave out questions with a higher pass rate"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_judge(parser)
    parser.add_argument(
        "--logged", action="store_true", help="use the scores in a training log, and run no judge"
    )
    parser.add_argument(
        "--out", metavar="FILE", help="write the kept questions to this .jsonl or .parquet file"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an existing --out file")
    for name, (default, about) in _NUMBERS.items():
        add_number(parser, f"--{name.replace('_', '-')}", "X", about, default)
    parser.add_argument(
        "--require-tools",
        action="store_true",
        help="leave out questions that any rollout passed without a valid tool call",
    )
    add_data(parser)
    parser.set_defaults(judge=None)  # To tell whether it was given.


def run(args: argparse.Namespace) -> int:
    from dataclasses import asdict

    from ..parsers import DataError
    from ..parsers.data.files import data_files
    from ..training import measure_difficulty
    from ..training.difficulty.dataset import check_target, without_target

    if args.logged and args.judge:
        raise DataError("--logged runs no judge: give it or --judge, not both")
    out = None if args.out is None else Path(args.out).expanduser()
    files = data_files(data_source(args))
    if out is not None:
        files = without_target(files, out, data_options(args)["columns"])
        check_target(out, args.overwrite)
    with progress_bar(row_counts(files, args), sys.stderr.isatty()) as advance:
        report = measure_difficulty(
            files,
            args.judge or "answer",
            logged=args.logged,
            require_tools=args.require_tools,
            on_progress=advance,
            **{name: getattr(args, name) for name in _NUMBERS},
            **data_options(args),
        )
    try:
        if out is not None and report.rows:  # First, so that a closed pipe cannot lose it.
            report.write(out, overwrite=args.overwrite)
    finally:
        for question in report.questions:
            print(json.dumps(asdict(question) | {"keep": question.keep, "version": VERSION}))
        sys.stdout.flush()
        say(report)
    if out is not None and not report.rows:
        say(f"No question is worth training on, so {out} was not written.")
        return 1
    if out is not None and report.dropped_columns:
        say(f"Not in {out}, as they differ between rollouts: {', '.join(report.dropped_columns)}")
    return 1 if report.failed else 0
