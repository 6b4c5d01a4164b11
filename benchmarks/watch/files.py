"""The records of logs that may still be growing."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO

from ...parsers import DataError
from ...parsers.data.files import data_files, is_file
from ...parsers.data.formats import read_records
from ...parsers.data.json_files import json_lines
from ...parsers.data.record import MAX_ROW_CHARS, TOO_LONG, Record
from ...parsers.data.source import STDIN, Files, Source, log

_PIECE = 1 << 20
_NOT_LINES = (".gz", ".csv", ".tsv", ".parquet", ".arrow")


def records_so_far(files: Files, encoding: str | None, expected: list[str]) -> Iterator[Record]:
    """A file's last line may be half written, which is no fault."""
    for path in files.paths:
        torn = None
        for record in read_records(
            replace(files, paths=(path,)), encoding=encoding, expected=expected
        ):
            if torn is not None:
                yield torn
            torn = record if (record.error or "").startswith("not valid JSON") else None
            if torn is None:
                yield record
        if torn is not None and _ends_a_line(path):
            yield torn
        elif torn is not None:
            log.info("%s: %s is not finished, and is left out", torn.file, torn.place)


def _ends_a_line(path: str) -> bool:
    if not is_file(path):
        return False
    with open(os.path.expanduser(path), "rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read(1) == b"\n"


@dataclass
class _Position:
    inode: int
    offset: int = 0
    line: int = 0


class Tail:
    """Each call gives the whole lines that JSON Lines files have gained since the last."""

    def __init__(self, source: Source, encoding: str | None) -> None:
        self._source, self._encoding = source, encoding or "utf-8"
        self._positions: dict[str, _Position] = {}
        try:
            is_like_ascii = b"{\n".decode(self._encoding, "replace") == "{\n"
        except LookupError:
            raise DataError(f"unknown encoding {encoding!r}") from None
        if not is_like_ascii:
            raise DataError(f"a file in {encoding} cannot be followed")

    def new_records(self) -> Iterator[Record]:
        for files in self._files():
            for path in files.paths:
                real = os.path.expanduser(path)
                if path == STDIN or (os.path.exists(real) and not is_file(path)):
                    raise DataError("a pipe cannot be followed: name the log's file")
                if path.lower().endswith(_NOT_LINES):
                    raise DataError(f"{path}: only plain JSON Lines can be followed")
                try:
                    file = open(real, "rb")  # noqa: SIM115
                except FileNotFoundError:
                    log.info("%s: waiting for the file", path)
                    continue
                with file:
                    for record in self._read(path, file):
                        yield replace(record, file=path, values=record.values | dict(files.columns))

    def _files(self) -> Iterator[Files]:
        """Listed each time, since a run may not have written a file yet."""
        source = self._source
        whole = source if isinstance(source, Files) else Files("", ())
        places = [source] if isinstance(source, str | os.PathLike) else source
        for place in places.paths if isinstance(places, Files) else places:
            try:
                yield replace(whole, paths=data_files(place).paths)
            except (FileNotFoundError, DataError):
                log.info("%s: waiting for a file", place)

    def _read(self, path: str, file: BinaryIO) -> Iterator[Record]:
        status, at = os.fstat(file.fileno()), self._positions.get(path)
        if at is None or at.inode != status.st_ino or status.st_size < at.offset:
            if at is not None:
                log.warning("%s was replaced, and its new rows are added to the old ones", path)
            at = self._positions[path] = _Position(status.st_ino)
        file.seek(at.offset)
        while at.offset < status.st_size:  # A fast writer must not keep us from the other files.
            last = line = file.readline(MAX_ROW_CHARS)
            is_too_long = len(line) == MAX_ROW_CHARS
            while is_too_long and last and not last.endswith(b"\n"):
                last = file.readline(_PIECE)
            if not last.endswith(b"\n"):
                return
            at.offset, at.line = file.tell(), at.line + 1
            place = f"line {at.line}"
            if is_too_long:
                yield Record(place, error=TOO_LONG)
                continue
            for record in json_lines([line.decode(self._encoding, "replace")]):
                yield replace(record, place=place)
