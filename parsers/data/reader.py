"""Data files to rollouts."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice
from typing import Self, TypeVar

from ..errors import DataError, located
from ..rollouts.families.choose import FamilySpec
from ..rollouts.reader import read_rollout
from ..rollouts.rollout import Rollout
from .cells import cell, label, rollout_arguments
from .columns import find_column
from .files import data_files, in_steps, is_file, written_by
from .formats import read_records
from .layout import Layout, Layouts
from .record import Record
from .responses import each_response, response_id
from .source import Files, Source, log

_LOOK_AHEAD = 10_000
"""If none of this many first rows has the columns needed, the fault is the file's."""

_MAX_ANNOUNCED = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """A row's rollout, or why it has none."""

    id: str | int
    """The row's own, else its number. The second of a row's responses adds `/2`."""
    number: int
    """From 1, and on through all the files."""
    place: str
    """The file and the line."""
    file: str | None = None
    """Its file, if that is not the whole source."""
    rollout: Rollout | None = None
    error: str | None = None
    digest: str = ""
    """Changes with what a judge could see, but for `reference_cell`. Empty for an unread row."""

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
    family: FamilySpec | None = None,
    starts_in_thinking: bool | None = None,
    steps: bool | str | None = None,
) -> Iterator[Rollout]:
    """Stream the rollouts of JSON Lines, JSON, CSV, TSV, Parquet or Arrow files.

    Args:
        path: A file, a folder, a pattern, `-` for standard input, or a list of those.
        columns: Column names by role, as in `{"reference": "gold"}`. The roles are "prompt",
            "completion", "reference", "id" and "group". Columns that you do not name are found by
            their usual names.
        trust_inline: Trust the tool results inside plain-text completions. Set it only if the
            policy cannot have written them.
        encoding: The text encoding of the files. Without it, the encoding is detected.
        on_bad_row: Called with the `DataError` of each row that cannot be read, which is then left
            out. Without it, the error is raised.
        family: The policy's model family, as in `read_rollout`, for every row.
        starts_in_thinking: Whether each completion starts inside its thinking, as in
            `read_rollout`.
        steps: Cut each reply into steps, which are then its turns. A string is a separator. True
            follows the list in a row's `steps` column, or else cuts at blank lines.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "rows.csv").write_text("response,answer\\nIt is 4.,4")
    ...     [(rollout.final_text, rollout.reference) for rollout in read_rollouts(folder)]
    [('It is 4.', '4')]
    """
    path = in_steps(written_by(path, family, starts_in_thinking), steps)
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
    files, given = data_files(source), columns or {}
    needed = required if questions_only else ["completion", *required]
    read = partial(_read, trust_inline=trust_inline)
    records = checked_records(files, given, needed, encoding)
    yield from walk_rows(records, files.name, given, needed, Row, read)


def checked_records(
    files: Files, given: Mapping[str, str], required: Collection[str], encoding: str | None
) -> Iterator[Record]:
    """The rows of the files, once it is known that no later file lacks the columns needed."""
    for path in filter(is_file, files.paths[1:]):
        layouts = Layouts(given, required)
        records = read_records(path, encoding=encoding, expected=given.values())
        for record in islice(records, _LOOK_AHEAD):
            with suppress(DataError):
                if not record.error and layouts.find(record.values) is not None:
                    break
        _check_columns(path, layouts)
    yield from read_records(files, encoding=encoding, expected=given.values())


def walk_rows(
    records: Iterable[Record],
    name: str,
    given: Mapping[str, str],
    required: Collection[str],
    kind: type[_R],
    read: Callable[[_R, Record, Layout], _R],
) -> Iterator[_R]:
    """A row for each response, filled in by `read`, whose `DataError` fails only that row.

    Each file has its own columns. Raises if one lacks them, or if there are no rows at all.
    """
    announced: list[Layout] = []
    number = 0
    for file, own in groupby(records, lambda record: record.file or name):
        layouts, held = Layouts(given, required), []
        for count, record in enumerate(own, 1):
            number += 1
            row = kind(
                id=_own_id(record, given.get("id"), number),
                number=number,
                place=f"{file}: {record.place}",
                file=None if file == name else file,
            )
            try:
                if record.error:
                    raise DataError(record.error)
                layout = layouts.find(record.values)
                _announce(file, record, layout, announced, is_first=count == 1)
                held += _responses(row, file, each_response(record, layout, given), read)
            except DataError as error:
                held.append(row.spoilt(error))
            if count == _LOOK_AHEAD:
                _check_columns(f"{file}: in the first {_LOOK_AHEAD:,} rows", layouts)
            if layouts.usable or count >= _LOOK_AHEAD:
                yield from held
                held.clear()
        _check_columns(file, layouts)
        yield from held
    if number == 0:
        raise DataError(f"{name}: there are no rows")


def _responses(
    whole: _R,
    file: str,
    responses: list[tuple[Record, Layout]],
    read: Callable[[_R, Record, Layout], _R],
) -> Iterator[_R]:
    for index, (record, layout) in enumerate(responses):
        row = whole
        if len(responses) > 1:
            own_id = response_id(whole.id, index, len(responses))
            row = replace(whole, id=own_id, place=f"{file}: {record.place}")
        try:
            yield read(row, record, layout)
        except DataError as error:
            yield row.spoilt(error)


def count_responses(files: Files, given: Mapping[str, str], encoding: str | None) -> Iterator[int]:
    """How many rollouts each row holds, for a progress bar."""
    for path in files.paths:
        layouts = Layouts(given, ["completion"])
        for record in read_records(path, encoding=encoding, expected=given.values()):
            try:
                yield len(each_response(record, layouts.find(record.values), given))
            except DataError:
                yield 1


def _check_columns(where: str, layouts: Layouts) -> None:
    if layouts.problem and not layouts.usable:
        raise located(layouts.problem, where)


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
    for name in ("family", "starts_in_thinking"):  # These are in `meta` too.
        seen.pop(name, None)
    del seen["reference_cell"]  # Stored digests were made without it.
    content = ascii([row.id, trust_inline, *seen.values()])
    return replace(row, rollout=rollout, digest=short_hash(content))


def short_hash(ascii_text: str) -> str:
    return hashlib.blake2b(ascii_text.encode(), digest_size=6).hexdigest()


def _announce(
    name: str, record: Record, layout: Layout, announced: list[Layout], is_first: bool
) -> None:
    """Say which columns were chosen, and again whenever a row brings in another."""
    if len(announced) < _MAX_ANNOUNCED and not any(layout.items() <= a.items() for a in announced):
        since = f" from {record.place}" if announced and not is_first else ""
        roles = ", ".join(f"{role}={column}" for role, column in layout.items())
        log.info("%s: columns%s: %s", name, since, roles)
        announced.append(layout)
