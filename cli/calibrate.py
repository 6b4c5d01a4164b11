"""Turn a judge's scores into probabilities, and bound its error.

It fits the judge to FILE's labels, and writes a spec that you use in place of the judge's own.
With --max-error, that judge abstains where it is unsure, so that a cascade passes those rows on.
For example:

    fairturn calibrate labels.jsonl --judge my-model --max-error 0.05 --out sure.yaml
"""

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
        help="the kind of curve (default: the best in five-fold cross-validation by question)",
    )
    add("--teacher", metavar="SPEC", help="take the labels from this judge, and not from FILE")
    add(
        "--split",
        choices=("calibration", "all"),
        help="fit on the calibration part of the questions alone, or on all but the test part "
        "(default: calibration for a model from fairturn train, and otherwise all)",
    )
    add(
        "--probabilities",
        action=argparse.BooleanOptionalAction,
        help="give probabilities, and not 0 or 1 (default: only without a bound)",
    )
    add("--kind", choices=LABEL_KINDS, help="the kind of the labels (default: by the columns)")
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
