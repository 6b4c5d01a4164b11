"""A rubric's criteria, from a spec or from a row."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError, field_validator, model_validator

from ...parsers import DataError, Rollout
from ..settings import Settings

MOST_CRITERIA = 200

_TEXT_KEYS = ("criterion", "text", "description")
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
    criterion: str = Field(pattern=r"\S")
    """A statement that is true or false of a response."""
    weight: float = Field(default=1.0, ge=-1e9, le=1e9)
    """Earned if the statement is true, so a negative one is a penalty."""

    @model_validator(mode="before")
    @classmethod
    def _plain_text_weighs_one(cls, given: Any) -> Any:
        return {"criterion": given} if isinstance(given, str) else given

    @field_validator("criterion")
    @classmethod
    def _on_one_line(cls, text: str) -> str:
        return " ".join(text.split())


_CRITERIA = TypeAdapter(list[Criterion])


def row_criteria(rollout: Rollout, column: str) -> list[Criterion]:
    """The criteria in a column: a list, its JSON text, or one plain criterion."""
    if column not in rollout.meta:
        raise DataError(f"there is no {column!r} column of criteria, only {list(rollout.meta)}")
    cell = rollout.meta[column]
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError) as error:
            raise DataError(f"the {column!r} column is not valid JSON: {error}") from None
    if hasattr(cell, "tolist"):
        cell = cell.tolist()  # pyright: ignore[reportAttributeAccessIssue]
    if cell is None or cell == "":
        return []
    items = cell if isinstance(cell, list | tuple) else [cell]
    if len(items) > MOST_CRITERIA:
        raise DataError(f"the {column!r} column has over {MOST_CRITERIA} criteria")
    try:
        return _CRITERIA.validate_python([_in_our_words(item) for item in items])
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise DataError(f"the {column!r} column, item {place}: {first['msg']}") from None


def _in_our_words(item: Any) -> Any:
    """Data sets name the two fields variously, and add others such as tags."""
    if not isinstance(item, Mapping):
        return item
    found = {}
    for name, keys in (("criterion", _TEXT_KEYS), ("weight", _WEIGHT_KEYS)):
        if values := [item[key] for key in keys if item.get(key) is not None]:
            found[name] = values[0]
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
