"""Score saved rollouts with a judge.

Use it to try a judge on your own data, or to score a data set offline. It writes one JSON line for
each rollout, in the order of the input, and prints a summary on standard error. It exits with 1 if
any row failed. For example:

    fairturn score rollouts.jsonl --judge answer --out scores.jsonl
"""

import argparse
import json
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from .cluster import add_ray, ray_options
from .options import add_data, add_judge, data_options, data_source, row_counts
from .report import add_report, check_report
from .terminal import progress_bar, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_judge(parser)
    parser.add_argument(
        "--out",
        metavar="FILE",
        help="the JSON Lines file to write the scores to; one that has content is refused without "
        "--resume or --overwrite (default: standard output)",
    )
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument(
        "--resume",
        action="store_true",
        help="continue an interrupted run: keep the scores in the --out file, and score the rows "
        "that are missing or that the judge failed on",
    )
    existing.add_argument(
        "--overwrite",
        action="store_true",
        help="replace an existing --out file; it keeps its old scores until the run has finished",
    )
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="only estimate the model calls, tokens and cost of the run, without calling a model "
        "or writing scores",
    )
    add_report(parser)
    add_data(parser)
    add_ray(parser, "--workers")


def run(args: argparse.Namespace) -> int:
    from ..judge import JudgeError, load
    from ..judge.files.batches import score_here
    from ..judge.files.estimate import estimate_file
    from ..judge.files.score_file import score_file
    from ..parsers import DataError
    from ..parsers.data.files import data_files

    out = None if args.out in (None, "-") else Path(args.out).expanduser()
    if args.resume and out is None:
        raise DataError("--resume needs the --out file to finish")
    check_report(args)
    judge, ray = load(args.judge), ray_options(args)
    files = data_files(data_source(args))
    if args.dry_run:
        estimate = estimate_file(files, judge, **data_options(args))
        print(json.dumps(estimate.as_json()))
        say(estimate)
        return 0
    # Scores that scroll by on the terminal would tear the bar, and show progress themselves.
    show = sys.stderr.isatty() and (out is not None or not sys.stdout.isatty())
    score = score_file
    if args.report is not None:
        from ..benchmarks.names import shown_name
        from ..benchmarks.report.of_scores import score_and_report

        score = partial(score_and_report, args.report, shown_name=shown_name(args.judge, judge))
    where = nullcontext(score_here)
    if ray is not None:
        from ..server.ray import score_on_ray

        where = score_on_ray(ray)
    had_scores = out is not None and out.is_file() and out.stat().st_size > 0
    try:
        with where as scorer, progress_bar(row_counts(files, args), show) as advance:
            summary = score(
                files,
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
            say(_how_to_finish(out, args.overwrite, had_scores))
        raise
    say(summary)
    return 1 if summary.counts["failed"] else 0


def _how_to_finish(out: Path, overwrite: bool, had_scores: bool) -> str:
    from ..judge.files.output import draft_of

    kept = f"{out} still has its old scores."
    resume = "run the same command with --resume" + " in place of --overwrite" * overwrite
    if (draft := draft_of(out)).exists():
        return f"{kept} To finish the new ones, which are in {draft}, {resume}."
    return kept if overwrite and had_scores else f"To finish {out}, {resume}."
