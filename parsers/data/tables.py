"""CSV and TSV as people and spreadsheets save them. Every cell stays text."""

import csv
from collections import deque
from collections.abc import Collection, Iterator
from itertools import chain, zip_longest

from ..._support.errors import FairturnError
from ..errors import DataError
from .columns import plain_name
from .headers import Header, find_header, joined_header, later_header
from .record import MAX_ROW_CHARS, TOO_LONG, Record

_REREAD_LINES = 1_000_000  # Keeps a file full of stray quotes from taking quadratic time.


class _RowTooLongError(FairturnError, csv.Error):
    """Raised while `csv.reader` is being fed, and handled with its own errors."""


def table(lines: Iterator[str], expected: Collection[str]) -> Iterator[Record]:
    """The rows under the header, the first line with two `expected` names, or else with one."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    header, read_ahead = find_header(lines, expected)
    names = _names(header, expected)
    for line, found in _split(chain(read_ahead, lines), header, expected):
        if isinstance(found, Header):
            names = _names(found, expected)
        elif isinstance(found, str):
            yield Record(f"line {line}", error=found)
        elif not _is_filler(found, names):
            yield _record(f"line {line}", found, names)


def _names(header: Header, expected: Collection[str]) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header.cells, 1):
        name = cell.strip()
        if name and name in names:
            if plain_name(name) in expected:
                raise DataError(f"line {header.line}: two columns are called {name!r}")
            name = f"{name}_{position}"
        names.append(name)
    return names


def _is_filler(cells: list[str], names: list[str]) -> bool:
    """A blank row, or a Markdown fence."""
    if not any(cell.strip(" \t\xa0\x1a\ufeff") for cell in cells):
        return True
    return len(names) > 1 and [cell.lstrip("\ufeff ") for cell in cells] == ["```"]


def _split(
    lines: Iterator[str], header: Header, expected: Collection[str]
) -> Iterator[tuple[int, list[str] | str | Header]]:
    """Each row's first line number, with its cells or with what is wrong with it.

    Files that were joined end to end bring further headers, and the rows after one follow it.
    """
    again: deque[str] = deque()
    taken: list[str] = []
    following: Header | None = None

    def feed() -> Iterator[str]:
        nonlocal following
        size = 0
        while (line := again.popleft() if again else next(lines, None)) is not None:
            if not taken and (following := later_header(number, line, header, expected)):
                return
            size = len(line) + (size if taken else 0)
            taken.append(line)
            if size > MAX_ROW_CHARS:
                raise _RowTooLongError
            yield line

    number, reread = header.line + 1, 0
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=header.delimiter, skipinitialspace=header.padded, strict=True
            ):
                cells, joined = joined_header(cells, header)
                yield from enumerate(_as_plain_rows(taken, cells, header) or [cells], number)
                number += len(taken)
                taken.clear()
                if joined:
                    yield number, (header := joined)
            if following is None:
                return
            yield number, (header := following)
            number, following = number + 1, None
        except csv.Error as error:
            # A stray quote swallows the lines after it: give those another chance.
            reread += len(taken) - 1
            if reread > _REREAD_LINES + 10 * number:
                raise DataError(f"line {number}: too many unbalanced quotes to go on") from None
            yield number, _without_quoting(taken[0], header, error)
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _as_plain_rows(lines: list[str], cells: list[str], header: Header) -> list[list[str]]:
    """Stray quotes in two rows of a TSV pair up, and would merge all the rows between them."""
    if len(lines) < 2 or header.delimiter != "\t" or sum("\t" in cell for cell in cells) != 1:
        return []
    rows = [line.rstrip("\r\n").split("\t") for line in lines]
    filled = all(len(row) == len(header.cells) and row[0].strip('"') and row[-1] for row in rows)
    return rows if filled else []


def _without_quoting(line: str, header: Header, error: csv.Error) -> list[str] | str:
    if isinstance(error, _RowTooLongError):
        return TOO_LONG
    cells = line.rstrip("\r\n").split("\t")
    if header.delimiter == "\t" and len(cells) == len(header.cells):
        return cells  # Many programs write TSV with quotes as ordinary characters.
    return 'a quoted cell is not closed, or has a quote inside it that is not doubled ("")'


def _record(place: str, cells: list[str], names: list[str]) -> Record:
    if any(cell.strip() for cell in cells[len(names) :]):
        problem = f"{len(cells)} cells under {len(names)} column names"
        return Record(place, error=f"{problem}; quote any cell that holds the delimiter")
    # A short row keeps every name, so that no other column takes over a missing cell's role.
    values = {name: text for name, text in zip_longest(names, cells) if name}
    return Record(place, values, all_text=True)
