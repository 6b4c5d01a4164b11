"""A rubric's criteria, from a spec or from a row."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError, field_validator, model_validator

from ...parsers import DataError, Rollout
from ..settings import Settings

MOST_CRITERIA = 200

_QUESTION, _WANTED = "target_question", "pass_criteria"  # As MultiChallenge names them.
_SIGNS = {"yes": 1, "true": 1, "1": 1, "1.0": 1, "no": -1, "false": -1, "0": -1, "0.0": -1}
_STATEMENT_KEYS = ("criterion", "text", "description")
_TEXT_KEYS = (*_STATEMENT_KEYS, "question", _QUESTION)
_WEIGHT_KEYS = ("weight", "points")
_ID_KEY = re.compile(r"(.*[_ ])?(id|idx|index)", re.IGNORECASE)
_LIKE_A_WEIGHT = re.compile(r"weight|point|score|importance|severity|priority", re.IGNORECASE)
_LIKE_A_PENALTY = re.compile(
    r"penal|negat|deduct|pitfall|polarity|positive|desir|(\b|_)sign\b", re.IGNORECASE
)
_PENALTY_WORD = re.compile(r"penalty|penali[sz]e|negative|deduct(ion)?|pitfall|bad", re.IGNORECASE)
_NUMBER = re.compile(
    r"[-+\u2212]?\s*\d*[.,]?\d+(e[-+]?\d+)?\s*(%|pts?|points?)?|true|false", re.IGNORECASE
)


class Criterion(Settings):
    """One criterion of a rubric."""

    criterion: str = Field(pattern=r"\S")
    """A statement that is either true or false of a response."""
    weight: float = Field(default=1.0, ge=-1e9, le=1e9)
    """The points earned if the statement is true. A negative weight is a penalty."""

    @model_validator(mode="before")
    @classmethod
    def _plain_text_weighs_one(cls, given: Any) -> Any:
        return {"criterion": given} if isinstance(given, str) else given

    @field_validator("criterion")
    @classmethod
    def _on_one_line(cls, text: str) -> str:
        return " ".join(text.split())


_CRITERIA = TypeAdapter(list[Criterion])


def row_criteria(
    rollout: Rollout, column: str, answer_column: str | None = None
) -> list[Criterion]:
    """The criteria in a column: a list, its JSON text, one plain criterion, or one question."""
    if column not in rollout.meta:
        raise DataError(f"there is no {column!r} column of criteria, only {list(rollout.meta)}")
    cell = rollout.meta[column]
    if answer_column is None and column == _QUESTION and _WANTED in rollout.meta:
        answer_column = _WANTED
    if answer_column is not None and isinstance(cell, str) and cell.strip():
        if answer_column not in rollout.meta:
            known = list(rollout.meta)
            raise DataError(f"there is no {answer_column!r} column of answers, only {known}")
        return [Criterion(criterion=cell, weight=_sign(rollout.meta[answer_column], answer_column))]
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError) as error:
            raise DataError(f"the {column!r} column is not valid JSON: {error}") from None
    if hasattr(cell, "tolist"):
        cell = cell.tolist()  # pyright: ignore[reportAttributeAccessIssue]
    if cell is None or cell == "":
        return []
    if answer_column is not None:
        raise DataError(f"with {answer_column!r}, the {column!r} column must hold one question")
    items = cell if isinstance(cell, list | tuple) else [cell]
    if len(items) > MOST_CRITERIA:
        raise DataError(f"the {column!r} column has over {MOST_CRITERIA} criteria")
    try:
        return _CRITERIA.validate_python([_in_our_words(item) for item in items])
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise DataError(f"the {column!r} column, item {place}: {first['msg']}") from None


def _sign(wanted: Any, name: str) -> int:
    """A question that should be answered no is a penalty."""
    if (sign := _SIGNS.get(str(wanted).strip().lower())) is None:
        raise DataError(f"{name!r} must be yes or no, got {wanted!r:.40}")
    return sign


def _in_our_words(item: Any) -> Any:
    """Data sets name the two fields variously, and add others such as tags."""
    if not isinstance(item, Mapping):
        return item
    found, wanted = {}, item.get(_WANTED)
    is_question = all(item.get(key) is None for key in _STATEMENT_KEYS)
    for name, keys in (("criterion", _TEXT_KEYS), ("weight", _WEIGHT_KEYS)):
        if values := [item[key] for key in keys if item.get(key) is not None]:
            found[name] = values[0]
    if "criterion" in found and (is_question or str(wanted).strip().lower() == "no"):
        sign = _sign(wanted, _WANTED)
        if "weight" not in found:
            return found | {"weight": sign}
        if is_question:
            raise DataError(f"a question with {_WANTED} takes no weight: write it as a criterion")
    # A weight under another name may be a penalty, which a default of 1 would turn into a reward.
    weighed, negative = "weight" in found, str(found.get("weight")).lstrip().startswith("-")
    for key, value in item.items():
        if key in _TEXT_KEYS + _WEIGHT_KEYS or value is None or _ID_KEY.fullmatch(str(key)):
            continue
        text = str(value).strip()
        if (not weighed and (_LIKE_A_WEIGHT.search(str(key)) or _NUMBER.fullmatch(text))) or (
            not negative and _marks_a_penalty(str(key), text)
        ):
            raise DataError(
                f"a criterion has {key!r}: {value!r:.40}, which may be a weight or a penalty: "
                "give a number named weight or points, negative for a penalty, or drop the field"
            )
    return found


def _marks_a_penalty(key: str, value: str) -> bool:
    value = value.lower()
    if re.search(r"positive|(?<!un)desir|polarity|sign", key, re.IGNORECASE):
        harmless = ("true", "yes", "1", "+", "+1", "positive")
    else:
        harmless = ("false", "no", "0", "")
    return bool(
        _PENALTY_WORD.fullmatch(value) or (_LIKE_A_PENALTY.search(key) and value not in harmless)
    )
