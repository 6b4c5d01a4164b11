"""Options that several commands share."""

import argparse
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..parsers.data.source import Files, Source

LABEL_KINDS = ("answers", "scores", "pairs", "turns")
_COLUMNS = {
    "prompt": "the question or prompt",
    "completion": "the policy's output",
    "reference": "the reference answer",
    "id": "the row's id",
    "group": "the name that the rollouts of one question share",
}
_USUAL_COLUMNS = {
    "prompt": "prompt, question or the like",
    "completion": "completion, response, messages or the like",
    "reference": "reference, ground_truth, answer or the like",
    "id": "id or the like, or else the row's number",
    "group": "group or group_id",
    "label": "label, is_correct, rating or the like",
    "subset": "subset or category",
    "step": "step or global_step",
    "reward": "reward, or else score",
}


def add_judge(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--judge",
        default="answer",
        metavar="SPEC",
        help="the judge: a type name such as format, a spec file, inline YAML or JSON, or "
        "recorded:NAME for the verdicts in the column NAME (default: answer)",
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
        help="the worst and the best possible grade, such as 1 5, if the labels are grades "
        "(default: 0 1 if all labels fit in that, or else the lowest and the highest label)",
    )


def add_data(parser: argparse.ArgumentParser, **more: str) -> None:
    """`more` describes the command's own columns, by role."""
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a data file in JSON Lines, JSON, CSV, TSV, Parquet or Arrow, which may be gzipped; "
        "a folder or a quoted pattern of such files; or - for standard input",
    )
    group = parser.add_argument_group(
        "reading FILE",
        "Columns with common names are found automatically. In a column's NAME, a.b means the key "
        "b inside the column a.",
    )
    columns = _COLUMNS | more
    for role, content in columns.items():
        usual = _USUAL_COLUMNS.get(role, "found by its name")
        about = f"the column with {content} (default: {usual})"
        group.add_argument(f"--{role}-column", metavar="NAME", help=about)
    group.add_argument(
        "--trust-inline",
        action="store_true",
        help="trust the tool results inside plain-text completions; use this only if the policy "
        "cannot have written them (default: they are not trusted)",
    )
    group.add_argument(
        "--family",
        metavar="NAME",
        help="the policy's model family, which says how it writes thinking and tool calls: a name "
        "such as gpt-oss, or a file that describes it (default: detected in each row)",
    )
    group.add_argument(
        "--starts-in-thinking",
        action="store_true",
        default=None,
        help="read each completion as starting inside its thinking; use this if the chat template "
        "opens the thinking and the stored prompts do not show it (default: decided for each row)",
    )
    group.add_argument(
        "--steps",
        nargs="?",
        const=True,
        type=_separator,
        metavar="SEPARATOR",
        help="cut each reply into reasoning steps, and treat each step as a turn. It cuts at "
        "SEPARATOR, in which \\n is a newline; without one, it follows the row's steps column, or "
        "else cuts at blank lines (default: cut only the rows that ask for it)",
    )
    group.add_argument(
        "--encoding",
        metavar="NAME",
        help="the text encoding of the files, such as windows-1250 (default: detected)",
    )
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
    add_number(
        parser,
        "--max-error",
        "X",
        "make the judge abstain where it is unsure, so that at most this share of the rows that "
        "it decides is wrong, such as 0.05 (default: no bound)",
    )
    add_number(
        parser,
        "--max-false-credit",
        "X",
        "make the judge abstain where it is unsure, so that at most this share of the bad "
        "rollouts gets credit (default: no bound)",
    )
    holds = "the probability with which --max-error and --max-false-credit must hold"
    add_number(parser, "--confidence", "P", holds, 0.95)
    add = parser.add_argument
    add(
        "--after",
        metavar="SPEC",
        help="the judge that comes before this one in a cascade; calibrate and test only on the "
        "rows that it does not decide (default: all rows)",
    )
    add(
        "--latest",
        type=float,
        metavar="SHARE",
        help="if FILE is a cascade's log, calibrate and test on a sample of this share of it, "
        "counted from its end (default: 0.5, or more if that gives under 300 questions)",
    )
    add(
        "--part",
        metavar="NAME",
        help="if FILE is a log with several cascades, the name of the part, route or served judge "
        "whose cascade to use (default: one that has a reward model)",
    )
