"""A row's tests, constraints or schema, wherever a data set or a trainer has put them."""

from collections.abc import Mapping
from typing import Any

from ...parsers import Rollout
from ...parsers.data.cells import structured
from ...parsers.data.columns import as_spelt, column_value
from ...parsers.rollouts.inputs import is_missing, plain

# verl keeps a row's own columns under `extra_info`.
_HOLDERS = ("extra_info", "metadata")


def column(rollout: Rollout, *names: str) -> Any:
    """The first of these columns that the row fills, or None. Text stays text.

    In a file that mixes domains, each row has the others' columns, blank.
    """
    holders = (structured(rollout.meta.get(name)) for name in _HOLDERS)
    found = _first(rollout.meta, names)
    if found is None:
        inner = (_first(holder, names) for holder in holders if isinstance(holder, Mapping))
        found = next((value for value in inner if value is not None), None)
    return found


def given_reference(rollout: Rollout) -> Any:
    """The reference as the row has it, before it was read as answers, or None."""
    given = rollout.given_reference
    return list(given) if isinstance(given, tuple) else given


def _first(row: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    for name in names:
        value = plain(column_value(row, as_spelt(row, name)))
        if not (is_missing(value) or (isinstance(value, str) and not value.strip())):
            return value
    return None
