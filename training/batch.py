"""A trainer's call, with a list for each column, as rows, rollouts and groups."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import groupby
from typing import Any

from .._support.warn import warn_once
from ..judge.groups import group_indices
from ..parsers import DataError, Rollout, read_rollout
from ..parsers.data.cells import label, rollout_arguments
from ..parsers.data.columns import column_names, column_value, find_column
from ..parsers.data.record import Record
from ..parsers.rollouts.inputs import is_missing

Row = dict[str, Any]

_TRAINER_EXTRAS = {"trainer_state", "log_metric", "log_extra", "completion_ids", "environments"}


def read_columns(prompts: Any, completions: Any, given: Mapping[str, Any]) -> list[Row]:
    """One row for each completion, named as in a data file."""
    if _is_list(completions):  # None is what providers give for a message with no content.
        completions = ["" if is_missing(completion) else completion for completion in completions]
    columns = {"prompt": prompts, "completion": completions}
    for name, values in given.items():
        # Text is a column that was not put in a list; other objects are the trainer's own.
        is_data = isinstance(values, str) or _is_list(values)
        if is_data and name not in _TRAINER_EXTRAS and name not in columns:
            columns[name] = values
    if (ids := given.get("completion_ids")) is not None:
        columns["completion_tokens"] = [len(tokens) for tokens in ids]
    for name, values in columns.items():
        if not _is_list(values):
            got = type(values).__name__
            raise DataError(f"column {name!r} must be a list with a value per rollout, got {got}")
    for name, values in columns.items():
        if len(values) != len(completions):
            raise DataError(
                f"column {name!r} has {len(values)} values for {len(completions)} completions: "
                "repeat a question's value for each of its rollouts"
            )
    lists = [
        values.tolist() if hasattr(values, "tolist") else values for values in columns.values()
    ]
    return [dict(zip(columns, values, strict=True)) for values in zip(*lists, strict=True)]


def _is_list(values: Any) -> bool:
    if isinstance(values, str | bytes):
        return False
    return isinstance(values, Sequence) or getattr(values, "ndim", 0) > 0


def assign_roles(
    rows: list[Row],
    *,
    needs_reference: bool,
    reference: str | None,
    group: str | None,
    messages: str | None,
) -> None:
    """Copy each named or found column to the name of its role."""
    names = list(dict.fromkeys(name for row in rows for name in column_names(row)))
    sources = {
        "reference": find_column("reference", names, reference),
        "group": group and find_column("group", names, group),
        "completion": messages and find_column("messages", names, messages),
    }
    if needs_reference and sources["reference"] is None:
        raise DataError(
            f"no reference column among {', '.join(map(repr, names))}: name it with "
            "reward_function(reference_column=...), and check that the trainer keeps the "
            "data set's columns (remove_unused_columns=False)"
        )
    if needs_reference and reference is None:
        chosen = sources["reference"]
        if rivals := [n for n in names if n != chosen and find_column("reference", [n])]:
            warn_once(
                f"The reference is taken from column {chosen!r}, not {rivals[0]!r}. "
                "Give reference_column to say which."
            )
    for index, row in enumerate(rows):
        found = {role: column_value(row, name) for role, name in sources.items() if name}
        for role in found.keys() - {"reference"}:
            if found[role] is None:
                raise DataError(f"rollout {index}: column {sources[role]!r} is empty")
        row.update(found)


def read_row(row: Row, *, trust_inline: bool, grouped: bool) -> Rollout:
    """Read a row as a file's row is read, so that a log scores the same again."""
    roles = ("prompt", "completion", "reference", "id", *(["group"] if grouped else []))
    layout = {role: role for role in roles if role in row}
    arguments = rollout_arguments(Record("", row), layout)
    return read_rollout(**arguments, id=label(row.get("id")), trust_inline=trust_inline)


def find_groups(
    rollouts: Sequence[Rollout], *, size: int | None, by_column: bool, must_be_whole: bool
) -> list[list[int]]:
    """The positions of each group's rollouts."""
    positions = range(len(rollouts))
    if by_column:
        groups = group_indices(rollouts)
        for group in groups:
            if size is not None and len(group) != size:
                name = rollouts[group[0]].group
                raise DataError(f"group {name!r} has {len(group)} rollouts; group_size is {size}")
        return groups
    if size is None:
        return [list(run) for _, run in groupby(positions, lambda i: _question(rollouts[i]))]
    if len(rollouts) % size:
        raise DataError(
            f"{len(rollouts)} rollouts do not make whole groups of {size}. In TRL, make "
            "per_device_train_batch_size * steps_per_generation and per_device_eval_batch_size "
            "multiples of num_generations, so that no group is cut across processes"
        )
    groups = [list(positions[start : start + size]) for start in positions[::size]]
    for group in groups:
        if must_be_whole and len({_question(rollouts[index]) for index in group}) > 1:
            raise DataError(
                f"rollouts {group[0]} to {group[-1]} differ in prompt or reference, so they are "
                f"not one group of {size}: correct group_size, or give a group_column as well"
            )
    return groups


def _question(rollout: Rollout) -> Hashable:
    # The reference tells apart questions whose text is the same, as when images were left out.
    return rollout.prompt, rollout.references
