"""A scored rollout as a row of the log: its own columns, and its place in the run."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import fmean, stdev
from typing import Any
from uuid import uuid4

from ..parsers import DataError
from ..parsers.data.columns import find_column
from .batch import Row
from .group_rewards import Groups
from .log import LOG_VERSION

_UNKNOWN = {"log_group": None, "advantage": None, "evaluation": None}
_TRL_EPSILON = 1e-4


def unique_name() -> str:
    """Random, since processes and resumed runs share a log. Seeds do not affect it."""
    return uuid4().hex[-16:]


def log_row(row: Row, result: Mapping[str, Any], place: Mapping[str, Any]) -> Row:
    """No column of the user's is lost, and none gives way to a field of `place`.

    Readers know a log by the names in `result`, so a column of such a name is renamed.
    """
    result = {"version": LOG_VERSION, **result}
    line = {"id": _own_id(row), **row, **result}
    line |= {f"own_{name}": row[name] for name in result if name in row}
    for name, value in {"rollout_id": unique_name(), **_UNKNOWN, **place}.items():
        other = f"log_{name}"
        value = row.get(other) if value is None else value
        if name not in row:
            line[name] = value
        if name in row or other in row:
            line[other] = value
    return line


def _own_id(row: Row) -> Any:
    """As the reader finds it, which would otherwise take `rollout_id` for the id."""
    with suppress(DataError):
        if column := find_column("id", [name for name in row if isinstance(name, str)]):
            return row[column]
    return None


def places_in(groups: Groups, count: int) -> list[Row]:
    """A name for each group. A rollout that came alone has none."""
    places: list[Row] = [{} for _ in range(count)]
    for group in groups:
        name = unique_name() if len(group) > 1 else None
        for index in group:
            places[index]["log_group"] = name
    return places


def compared(rewards: Sequence[float | None], groups: Groups, trainer: Any = None) -> list[Row]:
    """Each rollout's group, and the advantage that GRPO makes of these rewards alone.

    TRL's trainer, if there is one, tells the size of a group and how advantages are scaled.
    """
    training = getattr(getattr(trainer, "model", None), "training", None)
    size = getattr(trainer, "num_generations" if training else "num_generations_eval", None)
    if size:  # Two groups in a row may have the same question.
        groups = [group[at : at + size] for group in groups for at in range(0, len(group), size)]
    scale = getattr(trainer, "scale_rewards", "group")
    places = places_in(groups, len(rewards))
    in_call = [reward for reward in rewards if reward is not None]
    for group in groups:
        known = {i: reward for i in group if (reward := rewards[i]) is not None}
        if len(known) < 2 or len(group) < (size or 0):  # The rest is in another process.
            continue
        mean, is_tie = fmean(known.values()), len(set(known.values())) == 1
        spread = stdev(in_call if scale == "batch" else known.values()) + _TRL_EPSILON
        for index, reward in known.items():
            gain = 0.0 if is_tie else reward - mean
            places[index]["advantage"] = gain if scale == "none" else gain / spread
    return [place | {"evaluation": None if training is None else not training} for place in places]
