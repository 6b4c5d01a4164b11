"""List the references in a data file that the verifier's rules cannot read."""

import argparse
import json

from .options import add_data, data_options, data_source
from .terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kind",
        choices=("auto", "math", "choice", "text"),
        default="auto",
        help="how to read references (default: by the row's kind column, or by their form)",
    )
    add_data(parser)


def run(args: argparse.Namespace) -> int:
    from ..judge.rules.answer import kind_of
    from ..parsers import reference_problem
    from ..parsers.data.reader import read_rows

    rows = unreadable = 0
    for row in read_rows(
        data_source(args), required=["reference"], questions_only=True, **data_options(args)
    ):
        rows += 1
        reference, problem = None, row.error
        if rollout := row.rollout:
            reference = rollout.reference
            problem = reference_problem(
                rollout.references, rollout.question, kind_of(rollout, args.kind)
            )
        if problem:
            unreadable += 1
            print(json.dumps({"id": row.id, "reference": reference, "problem": problem}))
    say(f"{unreadable:,} of {rows:,} references cannot be read.")
    return 1 if unreadable else 0
