"""The `--report` option, which several commands share."""

import argparse
import json
from typing import Any


def add_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report",
        metavar="FILE",
        help="also write the figures and the rollouts as one HTML page that works offline; the "
        "name must end in .html or .htm (default: no page)",
    )


def check_report(args: argparse.Namespace) -> None:
    """Refuse a bad path now, before the judges are paid for."""
    if args.report is not None:
        from ..benchmarks.report.page import check_path

        check_path(args.report, *args.files, getattr(args, "out", None))


def print_and_report(result: Any, args: argparse.Namespace) -> None:
    """Print a result and write its report. Neither is lost if the other fails."""
    try:
        print(json.dumps(result.as_json(), allow_nan=False) if args.json else result)
    finally:
        if args.report is not None:
            result.write_report(args.report)
