"""Which column of a data set plays which role."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from ..._support.errors import suggest
from ..errors import ColumnError, DataError

# The first line of a role that matches decides. Two matches on one line are ambiguous.
USUAL_NAMES = {
    "prompt": (
        "prompt",
        "question problem query instruction input prompts",
    ),
    "completion": (
        "completion",
        "response output generation completions model_output model_response generated_text"
        " generated_solution solution_str",
        # Beside a full response, these hold an answer that was extracted from it.
        "prediction predicted_answer model_answer",
    ),
    "reference": (
        "reference",
        "ground_truth reward_model.ground_truth references reference_answer gold gold_answer"
        " golden_answer golden_answers correct_answer expected expected_answer expected_output"
        " gt gts gt_answer",
        # Beside a name that can only mean the truth, `answer` may be the model's.
        "answer answers final_answer target",
        # Beside an answer, as in MATH, this is the working.
        "solution",
    ),
    "id": ("id", "rollout_id", "sample_id", "unique_id"),
    "group": ("group", "group_id"),
    "messages": ("messages", "conversation conversations"),
}

_FILLER = re.compile(r"[\s_\-\ufeff\u200b]+")


def plain_name(name: str) -> str:
    """One spelling for `Ground Truth`, `groundTruth` and `ground_truth`."""
    return _FILLER.sub("", name).casefold()


def as_spelt(row: Mapping[str, Any], name: str) -> str:
    """The row's own spelling of a column's name, or the name itself if it has no such column."""
    return name if name in row else _spelling(tuple(row), name)


@lru_cache(maxsize=256)
def _spelling(names: tuple[str, ...], name: str) -> str:
    return next((one for one in names if plain_name(str(one)) == plain_name(name)), name)


_RIVALS = {
    role: [frozenset(map(plain_name, line.split())) for line in lines]
    for role, lines in USUAL_NAMES.items()
}
RESPONSE_LISTS = ("responses", "modelresponses", "generations", "outputs")
"""The plain names of a column with several completions. The first that a row has is used."""
COMPLETION_NAMES = frozenset(RESPONSE_LISTS).union(*_RIVALS["completion"], *_RIVALS["messages"])
KNOWN_NAMES = COMPLETION_NAMES.union(*(line for lines in _RIVALS.values() for line in lines))


def find_column(role: str, names: Iterable[str], given: str | None = None) -> str | None:
    """The column for a role: the `given` one, else one with a usual name, else None.

    Pass `column_names(row)` to find nested columns too, and read them with `column_value`.

    >>> find_column("reference", ["problem", "solution", "Answer"])
    'Answer'
    """
    names = list(names)
    if given is not None:
        return _find_given(role, names, given)
    if role in names:
        return role
    for rivals in _RIVALS[role]:
        if found := [name for name in names if plain_name(name) in rivals]:
            return _only(role, found)
    return None


def _find_given(role: str, names: list[str], given: str) -> str:
    if given in names:
        return given
    if found := [name for name in names if plain_name(name) == plain_name(given)]:
        return _only(role, found)
    parent = given.rpartition(".")[0]
    while parent and parent not in names:
        parent = parent.rpartition(".")[0]
    if parent and not any(name.startswith(f"{parent}.") for name in names):
        return given  # `names` has only two levels, so this cannot be checked yet.
    raise DataError(f"no column {given!r} for the {role}; {suggest(given, names)}")


def _only(role: str, found: list[str]) -> str:
    if len(found) > 1:
        raise ColumnError(role, found, ambiguous=True)
    return found[0]


def column_names(row: Mapping[str, Any]) -> list[str]:
    """A row's names, and those one level down, such as `reward_model.ground_truth`."""
    nested = [
        f"{name}.{inner}"
        for name, value in row.items()
        if isinstance(value, Mapping)
        for inner in value
    ]
    return [*row, *nested]


def column_value(row: Mapping[str, Any], name: str) -> Any:
    """The value of a plain or dotted column, or None if the row has none."""
    if name in row:
        return row[name]
    value: Any = row
    for key in name.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value
