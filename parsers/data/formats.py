"""Tells a data file's format from its content, and reads its rows."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from ..errors import DataError
from .arrow import arrow_records
from .columns import KNOWN_NAMES, plain_name
from .files import data_files
from .headers import MAX_TITLE_LINES
from .json_files import REMARK, json_document, json_lines
from .record import Record
from .source import Source, open_bytes, place_name, text_pieces, whole_lines
from .tables import table

_ARRAY = re.compile(r"\[\s*(?:[{\]]|$)")


def read_records(
    source: Source, *, encoding: str | None = None, expected: Iterable[str] = ()
) -> Iterator[Record]:
    """Stream the rows of each file in turn. A bad row has an `error`; a bad file raises.

    `expected` adds to the usual column names by which a table's header is told from its title.
    """
    known = KNOWN_NAMES | set(map(plain_name, expected))
    files = data_files(source)
    added = dict(files.columns)
    for path in files.paths:
        name = place_name(path)
        try:
            with open_bytes(path) as stream:
                for record in arrow_records(stream) or _text_records(stream, name, encoding, known):
                    values = record.values | added if added else record.values
                    yield replace(record, file=name, values=values)
        except DataError as error:
            raise DataError(f"{name}: {error}") from None


def _text_records(
    stream: Any, name: str, encoding: str | None, expected: Collection[str]
) -> Iterator[Record]:
    rest = text_pieces(stream, encoding, name)
    head: list[str] = []

    def next_line() -> str:
        for piece in rest:
            head.append(piece)
            if piece.strip() and (len(head) > MAX_TITLE_LINES or not REMARK.match(piece)):
                return piece.rstrip()
        return ""

    first = next_line().lstrip()
    if not any(map(str.strip, head)):
        return iter(())
    pieces = chain(head, rest)
    suffix = name.lower().removesuffix(".gz").rpartition(".")[2]
    if suffix not in ("csv", "tsv") or first.startswith(('{"', '[{"')):
        if _ARRAY.match(first) or (first.startswith("[") and suffix == "json"):
            return json_document(pieces)
        if first.startswith("{") and first.endswith(("{", "[", ",")) and next_line()[:1] != "{":
            return json_document(pieces)
        if first.startswith("{") or suffix in ("json", "jsonl", "ndjson"):
            return json_lines(whole_lines(pieces))
        if suffix not in ("csv", "tsv") and next_line().startswith('{"'):
            return json_lines(whole_lines(pieces))  # Only its first line is bad.
    return table(whole_lines(pieces), expected)
