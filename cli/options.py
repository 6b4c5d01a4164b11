"""Options that several commands share."""

import argparse
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..parsers.data.source import Files, Source

LABEL_KINDS = ("answers", "scores", "pairs", "turns")
_COLUMNS = {
    "prompt": "the question",
    "completion": "the policy's output",
    "reference": "the right answer",
    "id": "the row's id",
    "group": "the name that one question's rollouts share",
}


def add_judge(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--judge",
        default="answer",
        metavar="SPEC",
        help="a judge's type name, a spec file, inline YAML or JSON, or recorded:NAME for "
        "verdicts in a column (default: answer)",
    )


def add_number(
    parser: argparse.ArgumentParser,
    flag: str,
    metavar: str,
    about: str,
    default: float | None = None,
) -> None:
    about += "" if default is None else f" (default: {default:g})"
    parser.add_argument(flag, type=float, default=default, metavar=metavar, help=about)


def add_label_range(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--label-range",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="the worst and the best of graded scores (default: those in the file)",
    )


def add_data(parser: argparse.ArgumentParser, **more: str) -> None:
    """`more` describes the command's own columns, by role."""
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="JSON Lines, JSON, CSV, TSV, Parquet or Arrow, gzipped or not; a folder or a quoted "
        "pattern of them; - is standard input",
    )
    group = parser.add_argument_group(
        "reading FILE", "Columns with the usual names are found by themselves. a.b is b inside a."
    )
    columns = _COLUMNS | more
    for role, content in columns.items():
        group.add_argument(f"--{role}-column", metavar="NAME", help=f"the column with {content}")
    group.add_argument(
        "--trust-inline",
        action="store_true",
        help="vouch that the environment wrote the tool results inside text completions",
    )
    group.add_argument(
        "--family",
        metavar="NAME",
        help="the policy's model family, such as gpt-oss, or a file that describes it "
        "(default: what each row shows)",
    )
    group.add_argument(
        "--starts-in-thinking",
        action="store_true",
        default=None,
        help="the chat template opened a thought, which the prompts do not show",
    )
    group.add_argument(
        "--steps",
        nargs="?",
        const=True,
        type=_separator,
        metavar="SEPARATOR",
        help="cut each reply into steps, which are then turns: at this text, in which \\n is a "
        "newline (default: as in the steps column, or else at blank lines)",
    )
    group.add_argument("--encoding", metavar="NAME", help="the text encoding (default: detected)")
    parser.set_defaults(roles=list(columns))


def _separator(text: str) -> str:
    if os.path.isfile(text):
        raise argparse.ArgumentTypeError(
            f"{text} is a file, not a separator: put it before --steps"
        )
    return text.replace("\\n", "\n").replace("\\t", "\t")


def given(args: argparse.Namespace, names: str) -> dict[str, Any]:
    """Those of these options that were given, so that the library's defaults hold for the rest."""
    return {name: value for name in names.split() if (value := getattr(args, name)) is not None}


def data_options(args: argparse.Namespace) -> dict[str, Any]:
    """What `add_data` collected, as the reader's keyword arguments."""
    named = {role: getattr(args, f"{role}_column") for role in args.roles}
    return {
        "columns": {role: name for role, name in named.items() if name is not None},
        "trust_inline": args.trust_inline,
        "encoding": args.encoding,
    }


def data_source(args: argparse.Namespace) -> "Source":
    from ..parsers.data.files import in_steps, written_by

    return in_steps(written_by(args.files, args.family, args.starts_in_thinking), args.steps)


def row_counts(files: "Files", args: argparse.Namespace) -> Iterable[int]:
    """For a progress bar. A pipe can be read only once, so it is not counted."""
    from ..parsers.data.files import are_files
    from ..parsers.data.reader import count_responses

    columns = data_options(args)["columns"]
    return count_responses(files, columns, args.encoding) if are_files(files) else ()


def fraction(text: str) -> float:
    if not 0 <= (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError(f"expected a fraction from 0 to 1, got {text}")
    return value


def add_bounds(parser: argparse.ArgumentParser) -> None:
    """What `train` and `calibrate` share."""
    add_number(parser, "--max-error", "X", "abstain to keep the error on decided rows under X")
    add_number(parser, "--max-false-credit", "X", "abstain to credit under X of the bad rows")
    add_number(parser, "--confidence", "P", "that a bound holds", 0.95)
    add = parser.add_argument
    add(
        "--after",
        metavar="SPEC",
        help="fit and test only on the rows that this earlier judge leaves",
    )
    add(
        "--latest",
        type=float,
        metavar="SHARE",
        help="sample this share of a cascade's log, from its end (default: half, or more if that "
        "gives under 300 questions)",
    )
    add(
        "--part",
        metavar="NAME",
        help="the part, route or served judge with the cascade, if a log has several",
    )
