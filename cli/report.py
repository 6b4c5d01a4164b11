"""The `--report` option, which several commands share."""

import argparse


def add_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report", metavar="FILE", help="also write a self-contained HTML page to FILE"
    )


def check_report(args: argparse.Namespace) -> None:
    """Refuse a bad path now, before the judges are paid for."""
    if args.report is not None:
        from ..benchmarks.report.page import check_path

        check_path(args.report, args.file, getattr(args, "out", None))
