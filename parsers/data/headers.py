"""Which lines of a table name its columns."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from ..errors import DataError
from .columns import COMPLETION_NAMES, find_column, plain_name

MAX_TITLE_LINES = 50

_DELIMITERS = ",\t;|"
_MAX_HEADER_CHARS = 100_000
_BOM = "\ufeff"
_AS_PLAIN_WORDS = str.maketrans(_DELIMITERS, "," * len(_DELIMITERS), f'"_- \r\n\xa0{_BOM}')
_NAME = re.compile(r"(?:[^\W\d][\w .:()/%@#-]{0,64})?")


@dataclass(frozen=True)
class Header:
    line: int
    cells: list[str]
    delimiter: str
    padded: bool
    """Whether a space follows each delimiter."""

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(map(plain_name, self.cells)) - {""}


def find_header(lines: Iterator[str], expected: Collection[str]) -> tuple[Header, list[str]]:
    """The first line with two `expected` names, or else with one, and the lines read past it."""
    seen: list[str] = []
    best, best_rank = None, (-1, False)
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES + 1), 1):
        seen.append(line)
        if best_rank >= (1, True) and line.count('"') % 2:
            break  # A cell of several lines opens here, and a table inside it is not our header.
        if len(line) > _MAX_HEADER_CHARS or not line.strip():
            continue
        for delimiter in _DELIMITERS:
            header = _read(number, line, delimiter)
            known = sum(name in expected for name in header.names)
            if (rank := (known, sum(map(bool, header.cells)) > 1)) > best_rank:
                best, best_rank = header, rank
        if best_rank[0] >= 2:  # No title looks this much like a header.
            break
    if best is None or any("\0" in cell for cell in best.cells):
        raise DataError("not JSON Lines, JSON, Parquet, or CSV with a header")
    return best, seen[best.line :]


def _read(number: int, line: str, delimiter: str) -> Header:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    padded = delimiter != "\t" and 0 < line.count(f"{delimiter} ") == len(cells) - 1
    return Header(number, cells, delimiter, padded)


def later_header(number: int, line: str, last: Header, expected: Collection[str]) -> Header | None:
    """The header that this line is, if it is no row under `last`."""
    if len(line) > _MAX_HEADER_CHARS or line.count('"') % 2:
        return None
    # Every row passes here, so this stands in for `plain_name` on each cell.
    words = set(line.casefold().translate(_AS_PLAIN_WORDS).split(","))
    if words.isdisjoint(expected) and words.isdisjoint(last.names):
        return None
    # In a row, other delimiters are the policy's text, such as a table in Markdown.
    is_row = last.delimiter in line or len(last.cells) == 1
    is_marked = line.startswith(_BOM)
    for delimiter in last.delimiter if is_row and not is_marked else _DELIMITERS:
        header = _read(number, line.removeprefix(_BOM), delimiter)
        if _names_columns(header, last, expected, is_marked):
            return None if joined_header(header.cells, last)[1] else header
    return None


def _names_columns(
    header: Header, last: Header, expected: Collection[str], is_marked: bool
) -> bool:
    """One or two cells of a row may be words such as `answer`, so it takes more than that."""
    names = header.names
    if sorted(map(plain_name, header.cells)) == sorted(map(plain_name, last.cells)):
        return len(header.cells) > 1 or is_marked
    filled = [cell.strip() for cell in header.cells if cell.strip()]
    if len(names) < len(filled) or not all(map(_NAME.fullmatch, filled)):
        return False
    usual = [name for name in names if name in expected]
    if len(usual) < 2:
        return len(last.names) > 1 and last.names < names
    if len(usual) > 2 or is_marked or last.names < names:
        return True
    has_prompt = any(find_column("prompt", [name]) for name in usual)
    return not COMPLETION_NAMES.isdisjoint(usual) and (has_prompt or names <= {*usual, *last.names})


def joined_header(cells: list[str], last: Header) -> tuple[list[str], Header | None]:
    """A row's own cells, and the header on its end if its file lacked a last line break."""
    width = len(last.cells)
    if width > 1 and len(cells) == 2 * width - 1:
        missing = last.names - set(map(plain_name, cells[width:]))
        names = [cell.strip() for cell in last.cells if plain_name(cell) in missing]
        ending = len(names) == 1 and rf'{_BOM}?("?){re.escape(names[0])}\1\Z'
        if ending and (found := re.search(ending, cells[width - 1], re.I)):
            row = [*cells[: width - 1], cells[width - 1][: found.start()]]
            return row, replace(last, cells=[*names, *cells[width:]])
    return cells, None
