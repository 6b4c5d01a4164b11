"""Picks the command, and turns its outcome into an exit status.

Commands import the library inside `run`, so that `--help` and usage errors are instant.
A command's module docstring is its description, and the first paragraph is its line in the list.
"""

import argparse
import os
import sys
from collections.abc import Sequence

from . import (
    audit,
    bench,
    cache,
    calibrate,
    difficulty,
    references,
    schema,
    score,
    serve,
    train,
    tune,
    watch,
)
from .terminal import library_messages, say

COMMANDS = {
    "score": score,
    "bench": bench,
    "audit": audit,
    "watch": watch,
    "train": train,
    "tune": tune,
    "calibrate": calibrate,
    "difficulty": difficulty,
    "serve": serve,
    "references": references,
    "cache": cache,
    "schema": schema,
}

CANNOT_RUN = 2
INTERRUPTED = 130
PIPE_CLOSED = 141

_ABOUT = """Build, measure and serve rewards for RL on language models.

Check a judge with bench and audit before you train, and follow the run with watch. For a command's
options and an example, run:

    fairturn COMMAND --help
"""
_EXIT_STATUS = (
    "A command exits with 0 if all is well, with 1 if it found a problem, such as a failed row or "
    "an alarm, and with 2 if it could not run."
)

_WITHOUT_THE_COLUMN = {
    "completion": "\nIf the file holds only questions, add a model's completions to it first.",
    "reference": "\nIf the file has no references, pick a judge that needs none, "
    "such as --judge format.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a `fairturn` command in this process, and return its exit status.

    The status is 0 if all is well, 1 if the command found a problem, and 2 if it could not run.

    Args:
        argv: The words after `fairturn`, such as `["score", "rollouts.jsonl"]`. Without it, they
            come from the command line.
    """
    args = _parser().parse_args(argv)
    try:
        with library_messages():
            return COMMANDS[args.command].run(args)
    except KeyboardInterrupt:
        say("fairturn: interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except Exception as error:
        say(_describe(error))
        return CANNOT_RUN


def _describe(error: Exception) -> str:
    import traceback

    from ..parsers import ColumnError, FairturnError

    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"fairturn: {error.filename}: {error.strerror}"
    if isinstance(error, ColumnError):
        option = "" if error.role == "messages" else f"--{error.role}-column"
        advice = "" if error.ambiguous else _WITHOUT_THE_COLUMN.get(error.role, "")
        return f"fairturn: {error.message(option)}{advice}"
    if isinstance(error, FairturnError | OSError):
        return f"fairturn: {error}"
    return "".join(traceback.format_exception(error))  # A bug, here or in the user's own judge.


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        from importlib.metadata import version

        print(f"fairturn {version('fairturn')}")
        parser.exit()


class _Paragraphs(argparse.HelpFormatter):
    """Keeps a description's paragraphs apart, and leaves an indented example as it is written."""

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        fill = super()._fill_text
        return "\n\n".join(
            part if part.startswith("  ") else fill(part, width, indent)
            for part in text.rstrip().split("\n\n")
        )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fairturn",
        description=_ABOUT,
        epilog=_EXIT_STATUS,
        formatter_class=_Paragraphs,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        about = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=about.partition("\n\n")[0],
            description=about,
            formatter_class=_Paragraphs,
            allow_abbrev=False,
        )
        module.add_arguments(command)
    return parser
