"""Tells a data file's format from its content, and reads its rows."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ..errors import DataError
from .columns import KNOWN_NAMES, plain_name
from .json_files import REMARK, json_document, json_lines
from .parquet import parquet
from .record import Record
from .source import Source, open_bytes, source_name, text_pieces, whole_lines
from .tables import MAX_TITLE_LINES, table

log = logging.getLogger("fairturn.data")

_ARRAY = re.compile(r"\[\s*(?:[{\]]|$)")


def read_records(
    source: Source, *, encoding: str | None = None, expected: Iterable[str] = ()
) -> Iterator[Record]:
    """Stream a file's rows. A bad row is a record with an `error`; a bad file raises.

    `expected` adds to the usual column names by which a table's header is told from its title.
    """
    name, warned = source_name(source), False
    try:
        with open_bytes(source) as stream:
            for record in _records(stream, name, encoding, expected):
                if record.mended and not warned:
                    log.warning("%s: %s is not UTF-8; read as Windows-1252", name, record.place)
                    warned = True
                yield record
    except DataError as error:
        raise DataError(f"{name}: {error}") from None


def _records(
    stream: Any, name: str, encoding: str | None, expected: Iterable[str]
) -> Iterator[Record]:
    if stream.peek(4).startswith(b"PAR1"):
        return parquet(stream)
    rest = text_pieces(stream, encoding)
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
    return table(whole_lines(pieces), KNOWN_NAMES | set(map(plain_name, expected)))
