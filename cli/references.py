"""List the references that the verifier's rules cannot read.

Run it before you train with the `answer` judge, since an unreadable reference credits only an exact
copy of itself. The file needs no completions. It writes one JSON line for each such reference, and
exits with 1 if there are any. For example:

    fairturn references questions.jsonl
"""

import argparse
import json

from .options import add_data, data_options, data_source
from .terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kind",
        choices=("auto", "math", "choice", "text"),
        default="auto",
        help="read the references as maths, multiple-choice options or text "
        "(default: by the row's kind column, or else by the form of the reference)",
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
