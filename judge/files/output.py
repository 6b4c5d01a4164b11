"""Opening the score file without harm to what is there, and resuming an unfinished one."""

import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from ...parsers import DataError
from ...parsers.data.files import is_among
from ...parsers.data.source import Files
from ..llm.prompt_changes import OLD_WORDING
from ..score import Score, has_failed
from .lines import LINE_START, read_line, wording_of
from .units import Unit

log = logging.getLogger("fairturn.score")


def check_output(out: Path, files: Files, may_exist: bool) -> None:
    if out.suffix.lower() in (".gz", ".csv", ".tsv", ".parquet", ".xlsx"):
        raise DataError(f"{out}: scores are written as plain JSON Lines; name the file .jsonl")
    if not out.is_file():
        return
    if is_among(out, files):
        raise DataError(f"{out} is the input; write the scores to another file")
    if out.stat().st_size and not may_exist:
        raise DataError(f"{out} exists: finish it with --resume, or replace it with --overwrite")


@contextmanager
def open_output(out: Path | None) -> Iterator[BinaryIO]:
    """A stream that appends. No other run can have the same file open."""
    if out is None:
        yield sys.stdout.buffer
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("ab") as file:
        if out.is_file():
            _lock(file, out)
        yield file


def draft_of(out: Path) -> Path:
    """Where new scores gather while `out` keeps the old ones."""
    real = out.resolve()
    return real.with_name(f".{real.name}.new")


@contextmanager
def open_scores(
    out: Path | None, resume: bool, overwrite: bool, is_usable: Callable[[], bool]
) -> Iterator[tuple[Path | None, BinaryIO]]:
    """Where the lines go, and a stream that appends there.

    Old scores stay until the new ones are whole and `is_usable`. Until then the new ones are in a
    draft, which a stopped run leaves for `resume`.
    """
    with open_output(out) as file:
        if out is None or not out.is_file():
            yield out, file
            return
        draft = draft_of(out)
        if overwrite or not resume:
            draft.unlink(missing_ok=True)
        if not (draft.exists() or (overwrite and out.stat().st_size)):
            yield out, file
            return
        if draft.exists():
            log.info("Finishing %s, which will then replace %s.", draft, out)
        try:
            with open_output(draft) as new:
                shutil.copymode(out, draft)
                yield draft, new
                if is_usable():
                    with draft.open("ab") as whole:  # Resuming may have swapped the file.
                        os.fsync(whole.fileno())
                    draft.replace(out.resolve())
                else:
                    log.warning("Every row failed, so %s is kept. The new lines: %s", out, draft)
        finally:
            if draft.exists() and not draft.stat().st_size:
                draft.unlink()


def _lock(file: BinaryIO, out: Path) -> None:
    with suppress(ImportError, OSError):  # Windows and some network disks have no such locks.
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DataError(f"{out} is being written by another run") from None


def check_finished_lines(
    out: Path,
    units: Iterator[Unit],
    judge: str,
    count: Callable[[Score], None],
    wording: str | None,
) -> tuple[Iterator[Unit], dict[int, Unit]]:
    """Check the finished lines against the input, then drop a torn line or a part of a group.

    Returns the units that have no lines, and those that failed on our side, by first line.
    """
    unit: Unit = []
    scores: list[Score] = []
    failed: dict[int, Unit] = {}
    end = otherwise_worded = 0
    with out.open("rb") as file:
        for index, line in enumerate(file):
            if not line.endswith(b"\n") and _is_torn(line):
                break
            if not (unit := unit or next(units, [])):
                raise DataError(f"cannot resume {out}: it has more lines than the input has rows")
            try:
                scores.append(read_line(line, unit[len(scores)], judge))
            except DataError as error:
                raise DataError(f"cannot resume {out}: line {index + 1}: {error}") from None
            otherwise_worded += wording_of(line) != wording
            if len(scores) < len(unit):
                continue
            if any(has_failed(s) and not row.error for row, s in zip(unit, scores, strict=True)):
                failed[index + 1 - len(unit)] = unit
            else:
                for score in scores:
                    count(score)
            unit, scores, end = [], [], file.tell()
    if otherwise_worded:
        message = (
            "%s: %s lines were scored under another wording of the turns judge's prompt, so the "
            "file will mix the two. --overwrite scores them again. %s"
        )
        log.warning(message, out, f"{otherwise_worded:,}", OLD_WORDING)
    os.truncate(out, end)
    return chain([unit] if unit else [], units), failed


@contextmanager
def replace_lines(out: Path, lines: Mapping[int, bytes]) -> Iterator[BinaryIO]:
    """Swap in a copy with these lines changed, and give a stream that appends to it."""
    real = out.resolve()
    copy = real.with_name(f".{real.name}.partial")
    try:
        with copy.open("wb") as new:
            _lock(new, out)
            with real.open("rb") as old:
                new.writelines(lines.get(index, line) for index, line in enumerate(old))
            new.flush()
            os.fsync(new.fileno())
            shutil.copymode(real, copy)
            copy.replace(real)
            yield new
    finally:
        copy.unlink(missing_ok=True)


def _is_torn(line: bytes) -> bool:
    start = line.rstrip(b"\0")[: len(LINE_START)]  # A power cut can leave zeros.
    return LINE_START.startswith(start)
