"""A file or standard input as bytes, and those bytes as text."""

import codecs
import gzip
import io
import logging
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._support.warn import warn_once
from ..errors import DataError
from .record import MAX_ROW_CHARS

log = logging.getLogger("fairturn.data")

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
# UTF-8 stands for ASCII and Windows-1252 too: see `_as_windows_1252`.
_ENCODINGS = (
    "utf-8 utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be gb18030 big5hkscs cp932 "
    "euc_jis_2004 cp949 cp874 cp1251 koi8-r koi8-u cp1253 cp1255 cp1256"
).split()
_MIN_CONFIDENCE = 0.15
_UNREAD_FORMATS = {
    b"PK\x03\x04": "a zip archive or a spreadsheet; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it through zstdcat",
    b"\xfd7zX": "compressed with xz; pipe it through xzcat",
    b"BZh9": "compressed with bzip2; pipe it through bzcat",
}


def place_name(place: Place) -> str:
    return "<stdin>" if place == STDIN else os.fspath(place)


@contextmanager
def open_bytes(source: Place) -> Iterator[Any]:
    """A stream with `peek`, unpacked if it is gzip, whatever the file is called."""
    with ExitStack() as stack:
        target = 0 if source == STDIN else os.path.expanduser(source)
        stream: Any = stack.enter_context(open(target, "rb", _PIECE, closefd=source != STDIN))
        try:
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            if what := _UNREAD_FORMATS.get(stream.peek(4)[:4]):
                raise DataError(f"this is {what}")
            yield stream
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise DataError(f"the gzip data is damaged or cut short: {error}") from None


def text_pieces(stream: Any, encoding: str | None, name: str = "the text") -> Iterator[str]:
    """The text line by line, a long line in several pieces."""
    encoding = encoding or _detect(stream.peek(_PIECE))
    handler = f"fairturn:{name!a}"
    codecs.register_error(handler, partial(_as_windows_1252, name))
    try:
        text = io.TextIOWrapper(stream, encoding, handler, newline="")
    except LookupError:
        raise DataError(f"unknown encoding {encoding!r}") from None
    try:
        yield text.readline(_PIECE).removeprefix("\ufeff")
        yield from iter(partial(text.readline, _PIECE), "")
    except UnicodeError as error:
        raise DataError(f"not valid {encoding} text: {error}") from None


def _detect(start: bytes) -> str:
    import chardet

    found = chardet.detect(
        start.replace(b"<", b" "),  # A completion's `<meta charset>` says nothing about the file.
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    return (
        found["encoding"]
        if found["encoding"] and found["confidence"] > _MIN_CONFIDENCE
        else "utf-8"
    )


def _as_windows_1252(name: str, error: Any) -> tuple[str, int]:
    """A codec error handler. A file's start cannot show a late accent, or a file joined to it."""
    warn_once(f"{name}: some bytes are not {error.encoding}; read as Windows-1252")
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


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
