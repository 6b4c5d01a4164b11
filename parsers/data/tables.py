"""CSV and TSV as people and spreadsheets save them. Every cell stays text."""

import csv
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from ..errors import DataError
from .columns import plain_name
from .record import MAX_ROW_CHARS, TOO_LONG, Record
from .source import mend

MAX_TITLE_LINES = 50

_DELIMITERS = ",\t;|"
_MAX_HEADER_CHARS = 100_000
_REREAD_LINES = 1_000_000  # Keeps a file full of stray quotes from taking quadratic time.


@dataclass(frozen=True)
class _Header:
    line: int
    cells: list[str]
    delimiter: str
    padded: bool
    """Whether a space follows each delimiter."""


def table(lines: Iterator[str], expected: Collection[str]) -> Iterator[Record]:
    """The rows under the header, the first line with two `expected` names, or else with one."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    header, read_ahead = _find_header(lines, expected)
    names = _names(header, expected)
    for line, cells in _split(chain(read_ahead, lines), header):
        if isinstance(cells, str):
            yield Record(f"line {line}", error=cells)
        elif not _is_filler(cells, header):
            yield _record(f"line {line}", cells, names)


def _find_header(lines: Iterator[str], expected: Collection[str]) -> tuple[_Header, list[str]]:
    seen: list[str] = []
    best, best_rank = None, (-1, False)
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES + 1), 1):
        seen.append(line)
        if best_rank >= (1, True) and line.count('"') % 2:
            break  # A cell of several lines opens here, and a table inside it is not our header.
        if len(line) > _MAX_HEADER_CHARS or not line.strip():
            continue
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            known = {plain_name(cell) for cell in cells if plain_name(cell) in expected}
            rank = (len(known), sum(map(bool, cells)) > 1)
            if rank > best_rank:
                padded = delimiter != "\t" and 0 < line.count(f"{delimiter} ") == len(cells) - 1
                best, best_rank = _Header(number, cells, delimiter, padded), rank
        if best_rank[0] >= 2:  # No title looks this much like a header.
            break
    if best is None or any("\0" in cell for cell in best.cells):
        raise DataError("not JSON Lines, JSON, Parquet, or CSV with a header")
    return best, seen[best.line :]


def _names(header: _Header, expected: Collection[str]) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header.cells, 1):
        name = mend(cell).strip()
        if name and name in names:
            if plain_name(name) in expected:
                raise DataError(f"line {header.line}: two columns are called {name!r}")
            name = f"{name}_{position}"
        names.append(name)
    return names


def _is_filler(cells: list[str], header: _Header) -> bool:
    """A blank row, a Markdown fence, or the header again, as in files joined end to end."""
    if not any(cell.strip(" \t\xa0\x1a") for cell in cells):
        return True
    bare = [cell.lstrip("\ufeff ") for cell in cells]
    return len(header.cells) > 1 and bare in (["```"], header.cells)


def _split(lines: Iterator[str], header: _Header) -> Iterator[tuple[int, list[str] | str]]:
    """Each row's first line number, with its cells or with what is wrong with it."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        while (line := again.popleft() if again else next(lines, None)) is not None:
            size = len(line) + (size if taken else 0)
            taken.append(line)
            if size > MAX_ROW_CHARS:
                raise csv.Error(TOO_LONG)
            yield line

    number, reread = header.line + 1, 0
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=header.delimiter, skipinitialspace=header.padded, strict=True
            ):
                yield from enumerate(_as_plain_rows(taken, cells, header) or [cells], number)
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            # A stray quote swallows the lines after it: give those another chance.
            reread += len(taken) - 1
            if reread > _REREAD_LINES + 10 * number:
                raise DataError(f"line {number}: too many unbalanced quotes to go on") from None
            yield number, _without_quoting(taken[0], header, error)
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _as_plain_rows(lines: list[str], cells: list[str], header: _Header) -> list[list[str]]:
    """Stray quotes in two rows of a TSV pair up, and would merge all the rows between them."""
    if len(lines) < 2 or header.delimiter != "\t" or sum("\t" in cell for cell in cells) != 1:
        return []
    rows = [line.rstrip("\r\n").split("\t") for line in lines]
    filled = all(len(row) == len(header.cells) and row[0].strip('"') and row[-1] for row in rows)
    return rows if filled else []


def _without_quoting(line: str, header: _Header, error: csv.Error) -> list[str] | str:
    if str(error) == TOO_LONG:
        return TOO_LONG
    cells = line.rstrip("\r\n").split("\t")
    if header.delimiter == "\t" and len(cells) == len(header.cells):
        return cells  # Many programs write TSV with quotes as ordinary characters.
    return 'a quoted cell is not closed, or has a quote inside it that is not doubled ("")'


def _record(place: str, cells: list[str], names: list[str]) -> Record:
    if any(cell.strip() for cell in cells[len(names) :]):
        problem = f"{len(cells)} cells under {len(names)} column names"
        return Record(place, error=f"{problem}; quote any cell that holds the delimiter")
    try:
        texts = [mend(cell) for cell in cells]
    except DataError as error:
        return Record(place, error=str(error))
    # A short row keeps every name, so that no other column takes over a missing cell's role.
    values = {name: text for name, text in zip_longest(names, texts) if name}
    return Record(place, values, all_text=True, mended=texts != cells)
