"""A row's constraints, read from either layout of columns and validated."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ...._support.errors import suggest
from ....parsers import DataError, Rollout
from ....parsers.data.cells import spelt_list, structured
from ....parsers.rollouts.inputs import is_missing, plain
from ..columns import column, given_reference
from .kinds.arguments import Check
from .kinds.table import KINDS

_ID_COLUMNS = ("instruction_id_list", "instruction_id")
_NUMBERS_AS_TEXT = ConfigDict(coerce_numbers_to_str=True)


class OwnKindError(Exception):
    """A user's function raised on a reply."""


@dataclass(frozen=True)
class Constraint:
    kind: str
    check: Check
    arguments: Mapping[str, Any]

    def met_by(self, text: str) -> bool:
        try:
            return bool(text.strip() and self.check(text, **self.arguments))
        except Exception as error:
            if self.check is KINDS.get(self.kind) or isinstance(error, DataError | ImportError):
                raise
            raise OwnKindError(f"the kind {self.kind} raised {type(error).__name__}") from error

    def __str__(self) -> str:
        given = ", ".join(f"{name}={value!r:.60}" for name, value in self.arguments.items())
        return f"{self.kind} ({given})" if given else self.kind


def read_constraints(rollout: Rollout, kinds: Mapping[str, Check]) -> list[Constraint]:
    """Raises `DataError` if the row has none, or one that cannot be checked."""
    constraints = []
    for kind, given in _pairs(rollout):
        if not isinstance(kind, str) or kind not in kinds:
            raise DataError(
                f"unknown kind of instruction {kind!r:.80} (the judge's `kinds` can add it); "
                + _hint(kind, kinds)
            )
        constraints.append(Constraint(kind, kinds[kind], _arguments(kind, kinds[kind], given)))
    if not constraints:
        raise DataError(
            "the instructions judge needs constraints: the columns 'instruction_id_list' and "
            "'kwargs', or a 'ground_truth' such as [{'instruction_id': [...], 'kwargs': [...]}]"
        )
    return constraints


def _hint(kind: Any, kinds: Mapping[str, Check]) -> str:
    same_ending = [name for name in kinds if name.partition(":")[2] == kind]
    return f"did you mean {same_ending[0]!r}?" if same_ending else suggest(kind, kinds)


def _pairs(rollout: Rollout) -> list[tuple[Any, Any]]:
    if names := _as_list(column(rollout, *_ID_COLUMNS)):
        return _in_parallel(names, column(rollout, "kwargs"))
    pairs = []
    truth = column(rollout, "ground_truth") or given_reference(rollout)
    for entry in _entries(truth):
        names = next((entry[name] for name in _ID_COLUMNS if name in entry), None)
        pairs += _in_parallel(_as_list(names), entry.get("kwargs"))
    return pairs


def _entries(truth: Any) -> list[Mapping[str, Any]]:
    """open-instruct's mappings. Each may be spelt as text, and so may their list."""
    items = [inner for item in _as_list(truth) for inner in _as_list(item)]
    return [entry for entry in map(structured, items) if isinstance(entry, Mapping)]


def _in_parallel(names: list[Any], kwargs: Any) -> list[tuple[Any, Any]]:
    arguments = _as_list(kwargs) or [None] * len(names)
    if names and len(arguments) != len(names):
        raise DataError(f"there are {len(names)} instruction ids, but {len(arguments)} kwargs")
    return list(zip(names, arguments, strict=False))


def _as_list(value: Any) -> list[Any]:
    value = structured(spelt_list(plain(value)))
    if isinstance(value, list | tuple):
        return list(value)
    return [] if _is_padding(value) else [value]


def _is_padding(value: Any) -> bool:
    return is_missing(value) or (isinstance(value, str | list | tuple) and not value)


def _arguments(kind: str, check: Check, given: Any) -> dict[str, Any]:
    given = {} if _is_padding(given) else structured(given)
    if not isinstance(given, Mapping):
        raise DataError(f"the kwargs of {kind} must be a mapping, got {given!r:.60}")
    filled = {name: plain(value) for name, value in given.items()}
    filled = {name: value for name, value in filled.items() if not _is_padding(value)}
    types, required, takes_any = signature_of(check)
    for name in filled:
        if name not in types and not takes_any:
            raise DataError(f"{kind} has no argument {name!r}; {suggest(name, types)}")
    if missing := [name for name in required if name not in filled]:
        raise DataError(f"{kind} needs the argument {missing[0]!r} in its kwargs")
    for name in filled.keys() & types.keys():
        try:
            filled[name] = types[name].validate_python(filled[name])
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise DataError(f"{kind} cannot take {name}={filled[name]!r:.60}: {problem}") from None
    return filled


@lru_cache(maxsize=1024)
def signature_of(check: Check) -> tuple[dict[str, TypeAdapter[Any]], list[str], bool]:
    """The types of the arguments after the reply, the required ones, and if it takes any other."""
    signature = inspect.signature(check, eval_str=True)
    signature.bind_partial("the reply")
    rest = list(signature.parameters.values())[1:]
    named = [p for p in rest if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    types = {
        p.name: TypeAdapter(
            Any if p.annotation is p.empty else p.annotation, config=_NUMBERS_AS_TEXT
        )
        for p in named
    }
    required = [p.name for p in named if p.default is p.empty]
    return types, required, any(p.kind is p.VAR_KEYWORD for p in rest)
