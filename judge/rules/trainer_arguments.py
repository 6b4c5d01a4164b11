"""The keywords with which TRL and verl call a reward function, made from rollouts."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter
from typing import Any, Literal, NoReturn

from ..._support.errors import suggest
from ..._support.warn import warn_once
from ...parsers import DataError, Rollout
from ...parsers.data.cells import decoded
from ...parsers.data.columns import USUAL_NAMES, column_value
from ...parsers.rollouts.inputs import plain
from ..errors import JudgeError
from .budget_tokens import token_ids
from .trainer_completions import as_text, completion_as, form_of, prompt_as

Style = Literal["rollout", "trl", "verl"]

_TRL = ("prompts", "completions", "completion_ids")
_VERL = ("data_source", "solution_str", "ground_truth", "extra_info")
_HOOKS = {"trainer_state": None} | dict.fromkeys(("log_extra", "log_metric"), lambda *_, **__: None)
_NAMES = {role: " ".join(lines).split() for role, lines in USUAL_NAMES.items()}


def style_of(function: Callable[..., Any]) -> Style:
    parameters = _parameters(function)
    # An optional parameter after the rollout may have any name.
    names = {n for at, (n, p) in enumerate(parameters.items()) if not at or p.default is p.empty}
    if "solution_str" in names or ("data_source" in names and "solution_str" in parameters):
        return "verl"
    return "rollout" if names.isdisjoint(_TRL) else "trl"


def _parameters(function: Callable[..., Any]) -> Mapping[str, Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # A compiled function may have no signature.
        return {}


class _NoIds:
    """Many functions name `completion_ids` and never read them, so only reading is an error."""

    def __len__(self, *_: Any) -> NoReturn:
        raise JudgeError("the function reads completion_ids: give its judge the policy's tokenizer")

    __iter__ = __getitem__ = __len__


@dataclass(frozen=True)
class Keywords:
    """What one function is given. It gets only the keywords that it takes."""

    function: Callable[..., Any]
    fixed: Mapping[str, Any]
    reference_as: str | None
    form: str | None
    tokenizer: str | None

    @cached_property
    def _parameters(self) -> Mapping[str, Parameter]:
        return _parameters(self.function)

    @cached_property
    def _required(self) -> list[str]:
        named = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
        needed = (p for p in self._parameters.values() if p.kind in named and p.default is p.empty)
        return [one.name for one in needed if one.name not in self.fixed]

    def check(self, rollout: Rollout, style: Style) -> None:
        known = [*_VERL] if style == "verl" else [*_TRL, *_HOOKS, *self._columns(rollout)]
        for name in self._required:
            if name == "ground_truth" and style == "verl" and _ground_truth(rollout) is None:
                raise DataError(
                    "the reference is missing, and the function takes ground_truth. If it needs "
                    "none, set arguments: {ground_truth: null}"
                )
            if name not in known and style == "verl":
                raise DataError(f"the function takes {name!r}: give it in the judge's arguments")
            if name not in known:
                raise DataError(
                    f"the function takes {name!r}, and there is no such column; "
                    f"{suggest(name, map(str, rollout.meta))}. If it is the reference, set "
                    f"reference_as: {name}"
                )

    def by_form(self, rollouts: Sequence[Rollout]) -> dict[str, list[int]]:
        """The places of the rollouts that are given as text, and of those given as messages."""
        stated = self.form or self._annotated_form()
        forms = [stated or form_of(rollout) for rollout in rollouts]
        usual = next(filter(None, forms), "messages")
        places: dict[str, list[int]] = {}
        for place, form in enumerate(forms):
            places.setdefault(form or usual, []).append(place)
        return places

    def _annotated_form(self) -> str | None:
        parameter = self._parameters.get("completions")
        hint = str(parameter.annotation).lower().replace("typing.", "") if parameter else ""
        if "|" not in hint and re.match(r"list\[list\[", hint):
            return "messages"
        return "text" if hint == "list[str]" else None

    def for_trl(self, rollouts: Sequence[Rollout], form: str) -> dict[str, Any]:
        for rollout in rollouts:
            self.check(rollout, "trl")
        rows = [_copied(self._columns(rollout), {}) for rollout in rollouts]
        names = dict.fromkeys(name for row in rows for name in row)
        given: dict[str, Any] = {name: [row.get(name) for row in rows] for name in names}
        given["prompts"] = [prompt_as(form, rollout) for rollout in rollouts]
        given["completions"] = [completion_as(form, rollout) for rollout in rollouts]
        given["completion_ids"] = [self._ids(rollout) for rollout in rollouts]
        return self._taken(given | _HOOKS)

    def _columns(self, rollout: Rollout) -> dict[str, Any]:
        """Reading a row took some columns for their roles, so those get each usual name."""
        reference = _reference(rollout)
        roles = {"prompt": rollout.question, "id": rollout.id, "group": rollout.group}
        columns = {n: v for role, v in roles.items() for n in _NAMES[role] if n in self._parameters}
        for name in _NAMES["reference"]:
            if name in self._required and reference is None and name not in rollout.meta:
                warn_once(f"A row has no reference, so its function gets None as {name}.")
            parameter = self._parameters.get(name)
            # A default such as `target=100` is a setting, which only a real column may replace.
            if name in self._required or (
                reference is not None and (parameter is None or parameter.default is None)
            ):
                columns[name] = reference
        columns |= {str(name): plain(value) for name, value in rollout.meta.items()}
        return columns | ({self.reference_as: reference} if self.reference_as else {})

    def _ids(self, rollout: Rollout) -> list[int] | _NoIds:
        return _NoIds() if self.tokenizer is None else token_ids(as_text(rollout), self.tokenizer)

    def for_verl(self, rollout: Rollout) -> dict[str, Any]:
        self.check(rollout, "verl")
        meta = rollout.meta
        if "data_source" in self._required and "data_source" not in meta:
            warn_once(
                "A row has no data_source column, so its function gets an empty one. To name "
                "one, set arguments: {data_source: NAME}."
            )
        # Our own function for verl makes each key of `extra_info` a column.
        if not isinstance(extra := decoded(meta.get("extra_info")), Mapping):
            extra = {"prompt": rollout.question, "question": rollout.question, **meta}
        values = (
            meta.get("data_source", ""),
            as_text(rollout),
            _ground_truth(rollout),
            dict(extra),
        )
        return self._taken(_copied(dict(zip(_VERL, values, strict=True)), {}))

    def _taken(self, given: dict[str, Any]) -> dict[str, Any]:
        if not any(p.kind is p.VAR_KEYWORD for p in self._parameters.values()):
            given = {name: value for name, value in given.items() if name in self._parameters}
        return {**given, **self.fixed}


def _copied(value: Any, copies: dict[int, Any]) -> Any:
    """A function may use up a list, which other calls need whole. Images need no copy."""
    if type(value) not in (list, dict):
        return value
    if id(value) not in copies:
        copy = copies[id(value)] = value.copy()
        for key in range(len(copy)) if isinstance(copy, list) else copy:
            copy[key] = _copied(copy[key], copies)
    return copies[id(value)]


def _reference(rollout: Rollout) -> Any:
    given = rollout.given_reference if rollout.reference_cell is None else rollout.reference_cell
    return list(given) if isinstance(given, tuple) else given


def _ground_truth(rollout: Rollout) -> Any:
    """verl's own column where the row still has it, even if another one is the reference."""
    for name in ("ground_truth", "reward_model.ground_truth"):
        if (value := column_value(rollout.meta, name)) is not None:
            return value
    return _reference(rollout)
