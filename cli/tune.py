"""Improve an LLM judge's instructions and examples from labelled rows.

It writes a new spec, which holds the original prompt if no other is better by more than noise. It
exits with 1 if calls failed or the final test is missing. For example:

    fairturn tune labels.jsonl --judge judge.yaml --out tuned.yaml --max-cost 5
"""

import argparse
import json
from pathlib import Path

from .options import (
    LABEL_KINDS,
    add_data,
    add_label_range,
    add_number,
    data_options,
    data_source,
    given,
)
from .terminal import named_progress, say

_PASSED_ON = "writer rounds examples sample max_calls max_cost kind label_range"
_COUNTS = {
    "--rounds": "the number of rounds; each tries one rewrite and one set of examples (default: 4)",
    "--examples": "the most examples to add to the spec's own (default: 4)",
    "--sample": "the most questions to choose on, and the most to test on; a round learns from a "
    "quarter as many, and at least 12 (default: 200)",
    "--max-calls": "the most calls in this run, by the judge and the writer together, with "
    "retries, fallbacks and the steps of tool loops (default: 15000)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--judge", required=True, metavar="SPEC", help="an LLM judge, or a spec that holds one")
    add("--out", required=True, metavar="FILE", help="where to write the tuned spec")
    add(
        "--writer",
        metavar="MODEL",
        help="the model that rewrites the instructions: a name, or its fields as inline YAML; "
        "it is not given the judge's address or key (default: the judge's model)",
    )
    for flag, about in _COUNTS.items():
        add(flag, type=int, metavar="N", help=about)
    add_number(parser, "--max-cost", "USD", "the most that the judge and writer may spend in a run")
    add("--kind", choices=LABEL_KINDS, help="the kind of labels that the file holds")
    add("--json", action="store_true", help="print every figure and every attempt as JSON")
    add_label_range(parser)
    add_data(parser, label="the gold label or score")


def run(args: argparse.Namespace) -> int:
    from ..calibration import tune
    from ..calibration.prompts.spec_text import spec_text
    from ..judge import load
    from ..parsers import DataError
    from ..parsers.data.files import data_files, is_among

    # Before any judge is paid for.
    if not (path := Path(args.out)).parent.is_dir() or path.is_dir():
        raise DataError(f"{path}: a file cannot be written there")
    if is_among(path, files := data_files(data_source(args))):
        raise DataError(f"{path}: that is the input file")
    spec_text(judge := load(args.judge), path)
    options = given(args, _PASSED_ON) | data_options(args)
    with named_progress() as advance:
        result = tune(files, judge, on_progress=advance, **options)
    result.save(path)
    found = result.as_json()
    print(json.dumps(found, allow_nan=False) if args.json else result)
    say(f"Wrote {args.out}.")
    return int(bool(found["failed"]) or not found["test"])
