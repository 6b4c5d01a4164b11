"""A file or standard input as bytes, and those bytes as text."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from ..errors import DataError
from .record import MAX_ROW_CHARS

STDIN = "-"
Place = str | os.PathLike[str]


@dataclass(frozen=True)
class Files:
    """A source's files, listed once, so that every pass reads the same ones."""

    name: str
    paths: tuple[str, ...]
    columns: tuple[tuple[str, str | bool], ...] = ()
    """What every row gets, by the column's name."""


Source = Place | Sequence[Place] | Files
"""A file, a folder, a pattern such as `runs/*.jsonl`, or a list of those."""

_PIECE = 1 << 16
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UNREAD_FORMATS = {
    b"PK\x03\x04": "a zip archive or a spreadsheet; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it through zstdcat",
    b"\xfd7zX": "compressed with xz; pipe it through xzcat",
    b"BZh9": "compressed with bzip2; pipe it through bzcat",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
# Western text has accents here and there. Other scripts, and damage, come in runs of bytes.
_NOT_WESTERN = re.compile("[\udc80-\udcff]{4}|[\udcfe\udcff]|[^\x00-\x7f\udc80-\udcff]")


def place_name(place: Place) -> str:
    return "<stdin>" if place == STDIN else os.fspath(place)


@contextmanager
def open_bytes(source: Place) -> Iterator[Any]:
    """A stream with `peek`, unpacked if it is gzip, whatever the file is called."""
    with ExitStack() as stack:
        target = 0 if source == STDIN else os.path.expanduser(source)
        stream: Any = stack.enter_context(open(target, "rb", closefd=source != STDIN))
        try:
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            if what := _UNREAD_FORMATS.get(stream.peek(4)[:4]):
                raise DataError(f"this is {what}")
            yield stream
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise DataError(f"the gzip data is damaged or cut short: {error}") from None


def text_pieces(stream: Any, encoding: str | None) -> Iterator[str]:
    """The text line by line, a long line in several pieces. Bad bytes are left for `mend`."""
    try:
        name = encoding or _detect_encoding(stream.peek(4)[:4])
        text = io.TextIOWrapper(stream, name, errors="surrogateescape", newline="")
    except LookupError:
        raise DataError(f"unknown encoding {encoding!r}") from None
    try:
        yield text.readline(_PIECE).removeprefix("\ufeff")
        while piece := text.readline(_PIECE):
            yield piece
    except UnicodeError as error:
        raise DataError(f"not valid {name} text: {error}") from None


def _detect_encoding(start: bytes) -> str:
    for bom, name in _BOMS.items():
        if start.startswith(bom):
            return name
    zeros = tuple(byte == 0 for byte in start)
    without_bom = {(False, True) * 2: "utf-16-le", (True, False) * 2: "utf-16-be"}
    return without_bom.get(zeros, "utf-8")


def whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Join pieces into lines. Of a line past the limit, only enough is kept to show that it is."""
    parts: list[str] = []
    size = 0
    for piece in pieces:
        if size <= MAX_ROW_CHARS:
            parts.append(piece)
            size += len(piece)
        if piece.endswith(("\n", "\r")):
            yield "".join(parts)
            parts, size = [], 0
    if size:
        yield "".join(parts)


def mend(text: str) -> str:
    """Read bytes that were not UTF-8 as Windows-1252, if they look like it; else refuse them."""
    if text.isascii() or not _UNDECODED.search(text):
        return text
    if not _NOT_WESTERN.search(text):
        try:
            return text.encode("ascii", "surrogateescape").decode("cp1252")
        except UnicodeError:
            pass
    raise DataError("not valid UTF-8; save the file as UTF-8, or give its encoding")
