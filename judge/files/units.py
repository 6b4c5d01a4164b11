"""The runs of rows that must reach a judge together."""

from collections.abc import Iterable, Iterator

from ...parsers import DataError
from ...parsers.data.reader import Row
from ..base import Judge
from ..groups import group_key

MAX_GROUP_ROWS = 10_000

Unit = list[Row]


def units(rows: Iterable[Row], judge: Judge) -> Iterator[Unit]:
    """Whole groups if the judge needs them, else single rows. Rows that it refuses turn bad."""
    checked = (_checked(row, judge) for row in rows)
    return _groups(checked, judge.name) if judge.needs_groups else ([row] for row in checked)


def _checked(row: Row, judge: Judge) -> Row:
    try:
        if row.rollout is not None:
            judge.check(row.rollout)
    except DataError as error:
        return row.spoilt(error)
    return row


def _groups(rows: Iterable[Row], judge: str) -> Iterator[Unit]:
    seen: set[int] = set()
    group: Unit = []
    current = None
    for row in rows:
        if row.rollout is not None and (key := group_key(row.rollout)) != current:
            if hash(key) in seen:
                which = "prompt" if row.rollout.group is None else f"group {key!r:.80}"
                raise DataError(
                    f"{row.place}: this row's {which} also came earlier, with other rows between. "
                    f"The {judge} judge needs whole groups: sort the file by group"
                )
            seen.add(hash(key))
            if group:
                yield group
            group, current = [], key
        group.append(row)
        if len(group) > MAX_GROUP_ROWS:
            raise DataError(f"{row.place}: a group may have at most {MAX_GROUP_ROWS:,} rows")
    if group:
        yield group
