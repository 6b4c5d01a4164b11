"""The user's documents as passages."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...parsers import DataError
from ...parsers.data.formats import read_records
from ...parsers.data.source import open_bytes, text_pieces

PASSAGE_CHARS = 1000

_TEXT_FILES = ("txt", "md", "rst", "tex")
_DATA_FILES = ("jsonl", "ndjson", "json", "csv", "tsv", "parquet")
_TEXT_COLUMNS = ("text", "contents", "content", "passage", "body", "document")


class Passage(NamedTuple):
    source: str
    """Its row's title, or else where it is. Never a full path, which would enter the cache key."""
    text: str


def read_passages(corpus: Path, column: str | None) -> list[Passage]:
    """Raises `DataError` or `OSError`."""
    passages = []
    for file in _files(corpus):
        name = file.name if file == corpus else file.relative_to(corpus).as_posix()
        is_text = _suffix(file) in _TEXT_FILES
        for source, text in [(name, _text(file))] if is_text else _rows(file, name, column):
            passages += [Passage(source, piece) for piece in _pieces(text)]
    return passages


def _suffix(file: Path) -> str:
    return file.name.lower().removesuffix(".gz").rpartition(".")[2]


def _files(corpus: Path) -> list[Path]:
    if not corpus.is_dir():
        return [corpus]
    return sorted(
        file
        for file in corpus.rglob("*")
        if _suffix(file) in _TEXT_FILES + _DATA_FILES
        and not any(part.startswith(".") for part in file.relative_to(corpus).parts)
        and file.is_file()
    )


def _text(file: Path) -> str:
    try:
        with open_bytes(file) as stream:
            return "".join(text_pieces(stream, None, str(file)))
    except DataError as error:
        raise DataError(f"{file}: {error}") from None


def _rows(file: Path, name: str, column: str | None) -> Iterator[tuple[str, str]]:
    wanted = (column,) if column else _TEXT_COLUMNS
    for record in read_records(file, expected=wanted):
        where = f"{file}: {record.place}"
        if record.error:
            raise DataError(f"{where}: {record.error}")
        row = {key.lower(): value for key, value in record.values.items()} | record.values
        if (found := next((key for key in wanted if key in row), None)) is None:
            raise DataError(
                f"{where}: no {' or '.join(wanted)} column; "
                f"set column to one of: {', '.join(record.values)}"
            )
        if not isinstance(text := row[found], str | None):
            raise DataError(f"{where}: {found} is not text")
        yield str(row.get("title") or f"{name}, {record.place}"), text or ""


def _pieces(text: str) -> Iterator[str]:
    """Whole paragraphs where they fit."""
    piece = ""
    for paragraph in filter(None, map(str.strip, re.split(r"\n[ \t\r]*\n", text))):
        fits = len(paragraph) <= PASSAGE_CHARS
        for part in [paragraph] if fits else textwrap.wrap(paragraph, PASSAGE_CHARS):
            if piece and len(piece) + len(part) + 2 > PASSAGE_CHARS:
                yield piece
                piece = ""
            piece = f"{piece}\n\n{part}" if piece else part
    if piece:
        yield piece
