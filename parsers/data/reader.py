"""Data files to rollouts."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..errors import DataError
from ..rollouts.reader import read_rollout
from ..rollouts.records import Rollout
from .cells import cell, label, rollout_arguments
from .columns import find_column
from .formats import log, read_records
from .layout import Layout, Layouts
from .record import Record
from .source import Source, source_name

LOOK_AHEAD = 10_000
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

    def spoilt(self, cause: object) -> "Row":
        return replace(self, rollout=None, error=f"{self.place}: {cause}")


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
    announced: list[Layout] = []
    held: list[Row] = []
    number = 0
    for number, record in enumerate(
        read_records(source, encoding=encoding, expected=given.values()), 1
    ):
        row = Row(id=number, place=f"{name}: {record.place}")
        try:
            if record.error:
                raise DataError(record.error)
            row = replace(row, id=_own_id(record, given.get("id"), number))
            layout = layouts.find(record.values)
            _announce(name, record, layout, announced)
            row = _read(row, rollout_arguments(record, layout), trust_inline)
        except DataError as error:
            row = row.spoilt(error)
        held.append(row)
        if number == LOOK_AHEAD:
            _check_columns(f"{name}: in the first {LOOK_AHEAD:,} rows", layouts)
        if layouts.usable or number >= LOOK_AHEAD:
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


def _read(row: Row, arguments: dict[str, Any], trust_inline: bool) -> Row:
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
