"""Fit a judge's probabilities and thresholds to gold labels, and write its spec."""

import argparse
import json
from pathlib import Path

from .options import (
    LABEL_KINDS,
    add_bounds,
    add_data,
    add_judge,
    add_label_range,
    data_options,
    data_source,
    given,
)
from .report import check_report
from .terminal import named_progress, say

_PASSED_ON = (
    "max_error max_false_credit confidence method after teacher split probabilities kind "
    "label_range latest part"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_judge(parser)
    add = parser.add_argument
    add("--out", required=True, metavar="FILE", help="where to write the calibrated spec")
    add_bounds(parser)
    add(
        "--method",
        choices=("temperature", "platt", "isotonic"),
        help="default: by cross-validation",
    )
    add("--teacher", metavar="SPEC", help="take the labels from this judge")
    add("--split", choices=("calibration", "all"), help="default: calibration for a trained model")
    add(
        "--probabilities",
        action=argparse.BooleanOptionalAction,
        help="give probabilities, and not 0 or 1 (default: only without a bound)",
    )
    add("--kind", choices=LABEL_KINDS, help="what the labels are")
    add("--json", action="store_true", help="write every figure as JSON")
    add("--report", metavar="FILE", help="write an HTML page with the reliability diagram")
    add_label_range(parser)
    add_data(parser, label="the gold label or score")


def run(args: argparse.Namespace) -> int:
    from ..calibration import calibrate
    from ..parsers import DataError
    from ..parsers.data.files import data_files, is_among

    # Before any judge is paid for.
    check_report(args)
    if not (path := Path(args.out)).parent.is_dir() or path.is_dir():
        raise DataError(f"{path}: a file cannot be written there")
    if is_among(path, files := data_files(data_source(args))):
        raise DataError(f"{path}: that is the input file")
    options = given(args, _PASSED_ON) | data_options(args)
    with named_progress() as advance:
        result = calibrate(files, args.judge, on_progress=advance, **options)
    result.save(args.out)
    print(json.dumps(result.as_json(), allow_nan=False) if args.json else result)
    say(f"Wrote {args.out}.")
    if args.report:
        result.write_report(args.report)
    return 0
