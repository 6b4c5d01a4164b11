"""Data files to rollouts."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from ..errors import DataError
from ..rollouts.reader import read_rollout
from ..rollouts.records import Rollout
from .cells import cell, label, rollout_arguments
from .columns import find_column
from .formats import log, read_records
from .layout import Layout, Layouts
from .record import Record
from .source import Source, source_name

_LOOK_AHEAD = 10_000
"""If none of this many first rows has the columns needed, the fault is the file's."""

_MAX_ANNOUNCED = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """A row's rollout, or why it has none."""

    id: str | int
    """The row's own, else its number from 1."""
    place: str
    """The file and the line."""
    rollout: Rollout | None = None
    error: str | None = None
    digest: str = ""
    """Changes with anything in the row that a judge could see. Empty if it could not be read."""

    def spoilt(self, cause: object) -> Self:
        return replace(self, rollout=None, error=f"{self.place}: {cause}")


_R = TypeVar("_R", bound=Row)


def read_rollouts(
    path: Source,
    *,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    on_bad_row: Callable[[DataError], object] | None = None,
) -> Iterator[Rollout]:
    """Stream the rollouts of a JSON Lines, JSON, CSV, TSV or Parquet file; `-` is standard input.

    `columns` names columns by role, as in `{"reference": "gold"}`; the others are found by their
    usual names. A bad row raises `DataError`, or goes to `on_bad_row` and is left out.
    """
    for row in read_rows(path, columns=columns, trust_inline=trust_inline, encoding=encoding):
        if row.rollout is not None:
            yield row.rollout
        elif on_bad_row is None:
            raise DataError(row.error)
        else:
            on_bad_row(DataError(row.error))


def read_rows(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    required: Collection[str] = (),
    questions_only: bool = False,
    trust_inline: bool = False,
    encoding: str | None = None,
) -> Iterator[Row]:
    """Every row, good or bad. `required` lists the roles needed besides the completion.

    With `questions_only`, a row needs no completion either.
    """
    name, given = source_name(source), columns or {}
    layouts = Layouts(given, required if questions_only else ["completion", *required])
    yield from walk_rows(
        read_records(source, encoding=encoding, expected=given.values()),
        name,
        layouts,
        blank=lambda number, place, record: Row(
            id=_own_id(record, given.get("id"), number), place=place
        ),
        read=lambda row, record, layout: _read(row, record, layout, trust_inline),
    )


def walk_rows(
    records: Iterable[Record],
    name: str,
    layouts: Layouts,
    *,
    blank: Callable[[int, str, Record], _R],
    read: Callable[[_R, Record, Layout], _R],
) -> Iterator[_R]:
    """Make each row with `blank`, and fill it in with `read`, whose `DataError` spoils it alone.

    Raises if the source as a whole lacks rows or columns.
    """
    announced: list[Layout] = []
    held: list[_R] = []
    number = 0
    for number, record in enumerate(records, 1):
        row = blank(number, f"{name}: {record.place}", record)
        try:
            if record.error:
                raise DataError(record.error)
            layout = layouts.find(record.values)
            _announce(name, record, layout, announced)
            row = read(row, record, layout)
        except DataError as error:
            row = row.spoilt(error)
        held.append(row)
        if number == _LOOK_AHEAD:
            _check_columns(f"{name}: in the first {_LOOK_AHEAD:,} rows", layouts)
        if layouts.usable or number >= _LOOK_AHEAD:
            yield from held
            held.clear()
    if number == 0:
        raise DataError(f"{name}: there are no rows")
    _check_columns(name, layouts)
    yield from held


def _check_columns(where: str, layouts: Layouts) -> None:
    if layouts.problem and not layouts.usable:
        raise DataError(f"{where}: {layouts.problem}")


def _own_id(record: Record, given: str | None, number: int) -> str | int:
    """Found apart from the layout, so that a row that lacks other columns keeps its id."""
    try:
        column = find_column("id", record.values, given)
    except DataError:
        return number  # The layout reports it.
    value = cell(record, {"id": column}, "id") if column else None
    return value if type(value) is int else label(value) or number


def _read(row: Row, record: Record, layout: Layout, trust_inline: bool) -> Row:
    arguments = rollout_arguments(record, layout)
    rollout = read_rollout(**arguments, id=str(row.id), trust_inline=trust_inline)
    seen = arguments | {"truncated": rollout.truncated}
    content = ascii([row.id, trust_inline, *seen.values()])
    return replace(row, rollout=rollout, digest=short_hash(content))


def short_hash(ascii_text: str) -> str:
    return hashlib.blake2b(ascii_text.encode(), digest_size=6).hexdigest()


def _announce(name: str, record: Record, layout: Layout, announced: list[Layout]) -> None:
    """Say which columns were chosen, and again whenever a row brings in another."""
    if len(announced) < _MAX_ANNOUNCED and not any(layout.items() <= a.items() for a in announced):
        since = f" from {record.place}" if announced else ""
        roles = ", ".join(f"{role}={column}" for role, column in layout.items())
        log.info("%s: columns%s: %s", name, since, roles)
        announced.append(layout)
