"""Score each row of a data file, and write one JSON line for each."""

import argparse
import json
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from .cluster import add_ray, ray_options
from .options import add_data, add_judge, data_options
from .report import add_report, check_report
from .terminal import progress_bar, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_judge(parser)
    parser.add_argument("--out", metavar="FILE", help="where to write (default: standard output)")
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument("--resume", action="store_true", help="finish an interrupted --out file")
    existing.add_argument("--overwrite", action="store_true", help="replace an existing --out file")
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="estimate model calls, tokens and cost; call no model and write no scores",
    )
    add_report(parser)
    add_data(parser)
    add_ray(parser, "--workers")


def run(args: argparse.Namespace) -> int:
    from ..judge import JudgeError, load
    from ..judge.files.batches import score_here
    from ..judge.files.estimate import estimate_file
    from ..judge.files.score_file import is_file, score_file
    from ..parsers import DataError
    from ..parsers.data.formats import read_records

    out = None if args.out in (None, "-") else Path(args.out).expanduser()
    if args.resume and out is None:
        raise DataError("--resume needs the --out file to finish")
    check_report(args)
    judge, ray = load(args.judge), ray_options(args)
    if args.dry_run:
        estimate = estimate_file(args.file, judge, **data_options(args))
        print(json.dumps(estimate.as_json()))
        say(estimate)
        return 0
    rows = read_records(args.file, encoding=args.encoding) if is_file(args.file) else ()
    # Scores that scroll by on the terminal would tear the bar, and show progress themselves.
    show = sys.stderr.isatty() and (out is not None or not sys.stdout.isatty())
    score = score_file
    if args.report is not None:
        from ..benchmarks.report.of_scores import score_and_report

        score = partial(score_and_report, args.report)
    where = nullcontext(score_here)
    if ray is not None:
        from ..server.ray import score_on_ray

        where = score_on_ray(ray)
    try:
        with where as scorer, progress_bar(rows, show) as advance:
            summary = score(
                args.file,
                judge,
                out,
                resume=args.resume,
                overwrite=args.overwrite,
                on_progress=lambda summary: advance(summary.rows),
                scorer=scorer,
                **data_options(args),
            )
    except (KeyboardInterrupt, JudgeError):
        if out is not None and out.is_file():
            say(f"To finish {out}, run the same command with --resume.")
        raise
    say(summary)
    return 1 if summary.counts["failed"] else 0
