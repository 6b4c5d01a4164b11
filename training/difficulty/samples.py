"""Sampled rollouts, each with the columns that belong to its question."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...parsers import DataError, read_rollout
from ...parsers.data.cells import is_logged, label, own_columns, rollout_arguments
from ...parsers.data.columns import find_column, plain_name
from ...parsers.data.layout import Layout
from ...parsers.data.reader import Row, walk_rows
from ...parsers.data.record import Record
from ..log import LOG_FIELDS, READABLE_VERSIONS, as_written

_LOG_COLUMNS = {"turn_tokens", *LOG_FIELDS, *(f"log_{name}" for name in LOG_FIELDS)}
_ROLLOUT_COLUMNS = {"completiontokens", "thinkingtokens", "finishreason", "truncated"}
_ROLLOUT_COLUMNS |= {"environmentspans", "turnlabels", "completionids"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample(Row):
    columns: dict[str, Any] = field(default_factory=dict)
    """The row without the completion and what is known to describe it."""
    essential: tuple[str, ...] = ()
    """The columns that hold the prompt and the reference."""
    logged: Mapping[str, Any] | None = None
    """The score, if the row comes from a reward function's log."""


def as_records(rows: Iterable[Any]) -> Iterator[Record]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise DataError(f"row {number} is a {type(row).__name__}, not a mapping of columns")
        yield Record(f"row {number}", dict(row))


def read_samples(
    records: Iterable[Record],
    name: str,
    given: Mapping[str, str],
    required: Collection[str],
    trust_inline: bool,
) -> Iterator[Sample]:
    read = partial(_read, trust_inline=trust_inline)
    return walk_rows(map(as_written, records), name, given, required, Sample, read)


def _read(sample: Sample, record: Record, layout: Layout, trust_inline: bool) -> Sample:
    values = record.values
    is_log = "reward" in values and is_logged(values)
    if is_log and values["version"] not in READABLE_VERSIONS:
        known = " or ".join(map(str, READABLE_VERSIONS))
        raise DataError(f"the log has format version {values['version']!r:.20}, not {known}")
    arguments = rollout_arguments(record, layout)
    rollout = read_rollout(**arguments, id=str(sample.id), trust_inline=trust_inline)
    columns = _without(values, layout.get("messages") or layout["completion"])
    if "messages" in layout:
        columns["prompt"] = arguments["prompt"]
    roles = (layout.get("prompt", "prompt"), layout.get("reference", ""))
    essential = tuple(name if name in columns else name.partition(".")[0] for name in roles)
    completion = arguments["completion"]
    own = {
        name: value
        for name, value in columns.items()
        if name in essential
        or not (
            (is_log and _is_the_logs(name, values))
            or plain_name(name) in _ROLLOUT_COLUMNS
            or find_column("completion", [name])
            or (isinstance(value, list) and value and value == completion)
        )
    }
    for name in own_columns(values):
        if f"own_{name}" in own.keys() - essential:
            own[name] = own.pop(f"own_{name}")
    logged = values["score"] if is_log else None
    return replace(sample, rollout=rollout, columns=own, essential=essential, logged=logged)


def _is_the_logs(name: str, values: Mapping[str, Any]) -> bool:
    if name == "id" or (name.startswith("own_") and name.removeprefix("own_") in LOG_FIELDS):
        return label(values[name]) is None  # A table's padding.
    return name in _LOG_COLUMNS and f"log_{name}" not in values


def _without(values: Mapping[str, Any], name: str) -> dict[str, Any]:
    """A copy without a plain or dotted column."""
    parent, _, rest = name.partition(".")
    if name not in values and isinstance(values.get(parent), Mapping):
        return {**values, parent: _without(values[parent], rest)}
    return {key: value for key, value in values.items() if key != name}


def differ(one: Any, other: Any) -> bool:
    """Unlike `!=`, this takes NaN as equal to itself."""
    return one != other and json.dumps(one, default=repr) != json.dumps(other, default=repr)
