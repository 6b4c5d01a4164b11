"""Opening the score file without harm to what is there, and taking up an unfinished one."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from ...parsers import DataError
from ...parsers.data.source import STDIN, Source
from ..score import Score
from .lines import LINE_START, read_line
from .units import Unit


def check_output(out: Path, source: Source, may_exist: bool) -> None:
    if out.suffix.lower() in (".gz", ".csv", ".tsv", ".parquet", ".xlsx"):
        raise DataError(f"{out}: scores are written as plain JSON Lines; name the file .jsonl")
    if not out.is_file():
        return
    if os.path.samestat(out.stat(), os.stat(0 if source == STDIN else Path(source).expanduser())):
        raise DataError(f"{out} is the input; write the scores to another file")
    if out.stat().st_size and not may_exist:
        raise DataError(f"{out} exists: finish it with --resume, or replace it with --overwrite")


@contextmanager
def open_output(out: Path | None, overwrite: bool) -> Iterator[BinaryIO]:
    """A stream that appends. No other run can have the same file open."""
    if out is None:
        yield sys.stdout.buffer
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("ab") as file:
        if out.is_file():
            _lock(file, out)
            if overwrite:
                file.truncate(0)
        yield file


def _lock(file: BinaryIO, out: Path) -> None:
    with suppress(ImportError, OSError):  # Windows and some network disks have no such locks.
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DataError(f"{out} is being written by another run") from None


def take_up(
    out: Path, units: Iterator[Unit], judge: str, count: Callable[[Score], None]
) -> tuple[Iterator[Unit], int]:
    """Check the finished lines against the input, then drop a torn last line.

    Returns the units left to score, and how many of their first rows are written already:
    a group that was cut in two goes to the judge whole again.
    """
    unit: Unit = []
    done, end = 0, 0
    with out.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n") and _is_torn(line):
                break
            if done == len(unit):
                unit, done = next(units, []), 0
            if not unit:
                raise DataError(f"cannot resume {out}: it has more lines than the input has rows")
            try:
                count(read_line(line, unit[done], judge))
            except DataError as error:
                raise DataError(f"cannot resume {out}: line {number}: {error}") from None
            done, end = done + 1, end + len(line)
    os.truncate(out, end)
    return (chain([unit], units), done) if done < len(unit) else (units, 0)


def _is_torn(line: bytes) -> bool:
    start = line.rstrip(b"\0")[: len(LINE_START)]  # A power cut can leave zeros.
    return LINE_START.startswith(start)
