"""Picks the command, and turns its outcome into an exit status.

Commands import the library inside `run`, so that `--help` and usage errors are instant.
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
}

CANNOT_RUN = 2
INTERRUPTED = 130
PIPE_CLOSED = 141

_WITHOUT_THE_COLUMN = {
    "completion": "\nIf the file holds only questions, add a model's completions to it first.",
    "reference": "\nIf the file has no references, pick a judge that needs none, "
    "such as --judge format.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0 if all is well, 1 if it found something, 2 if it could not run."""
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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fairturn", description="Rewards for RL on language models.", allow_abbrev=False
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        about = module.__doc__
        module.add_arguments(
            commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        )
    return parser
