"""A file or standard input as bytes, and those bytes as text."""

import gzip
import io
import logging
import os
import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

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
_UNICODE = "utf-8 utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be".split()
_UNREAD_FORMATS = {
    b"PK\x03\x04": "a zip archive or a spreadsheet; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it through zstdcat",
    b"\xfd7zX": "compressed with xz; pipe it through xzcat",
    b"BZh9": "compressed with bzip2; pipe it through bzcat",
}
_UNDECODED = re.compile("[\udc80-\udcff]+")
# Western text has a byte over 127 here and there, too few for chardet to go by: it takes `10÷2`
# for Cyrillic. Other scripts have runs of such bytes, of which some may pass for UTF-8.
_OTHER_SCRIPT = re.compile("[\udc80-\udcff]{4}|[^\0-\x7f\udc80-\udcff][\udc80-\udcff]")
_WESTERN = "cp1252"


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


def text_pieces(stream: Any, encoding: str | None, name: str = "the text") -> Iterator[str]:
    """The text line by line, a long line in several pieces.

    Files that were joined end to end can mix encodings, so a line that does not fit the file's
    encoding is given its own.
    """
    encoding = encoding or _detect(stream.peek(64)[:64], _UNICODE) or "utf-8"
    encoding = re.sub("(?i)[-_]sig$", "", encoding)  # The byte-order mark is removed below.
    try:
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
    except LookupError:
        raise DataError(f"unknown encoding {encoding!r}") from None
    misfits: deque[str] = deque(maxlen=8)  # One short line is too little to tell by.
    announced: set[str] = set()
    try:
        piece, line = text.readline(_PIECE).removeprefix("\ufeff"), 1
        while piece:
            if not piece.isascii() and _UNDECODED.search(piece):
                misfits.appendleft(piece)
                sample, own = "".join(misfits), _WESTERN
                if _OTHER_SCRIPT.search(sample):
                    own = _detect(sample.encode(encoding, "surrogateescape")) or own
                piece = mend(piece, encoding, own)
                if own not in announced:
                    announced.add(own)
                    log.warning("%s: line %s is not %s; read as %s", name, line, encoding, own)
            yield piece
            line += piece.endswith(("\n", "\r"))
            piece = text.readline(_PIECE)
    except UnicodeError as error:
        raise DataError(f"not valid {encoding} text: {error}") from None


def _detect(sample: bytes, candidates: Sequence[str] | None = None) -> str | None:
    import chardet

    return chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        include_encodings=candidates,
        no_match_encoding=candidates[0] if candidates else _WESTERN,
        compat_names=False,
    )["encoding"]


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


def mend(text: str, tried: str = "utf-8", own: str = _WESTERN) -> str:
    """Read as `own` the bytes that the encoding `tried` left undecoded."""

    def decode(part: str) -> str:
        return part.encode(tried, "surrogateescape").decode(own, "replace")

    if own == _WESTERN:  # Each byte is a character, so the rest of the line can stay as it is.
        return _UNDECODED.sub(lambda run: decode(run[0]), text)
    return decode(text)
