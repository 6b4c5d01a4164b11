"""The columns in which a row says what kind of model wrote it."""

from collections.abc import Mapping
from typing import Any

from ..._support.warn import warn_once
from ..errors import DataError
from ..rollouts.families.choose import FamilySpec, family_named, find_family
from ..rollouts.inputs import is_missing, read_flag


def model_columns(family: FamilySpec | None, starts_in_thinking: bool | None) -> dict[str, Any]:
    """With these, a logged row is read the same again without the trainer's tokenizer."""
    name = None if family is None else find_family(family).name
    given = {"model_family": name, "starts_in_thinking": starts_in_thinking}
    return {column: value for column, value in given.items() if value is not None}


def model_arguments(meta: Mapping[str, Any]) -> dict[str, Any]:
    """What those columns give `read_rollout`. A row never names a file to open."""
    arguments: dict[str, Any] = {}
    try:
        if (opened := meta.get("starts_in_thinking")) is not None:
            arguments["starts_in_thinking"] = read_flag(opened, "starts_in_thinking")
        if not is_missing(family := meta.get("model_family")) and family != "":
            arguments["family"] = family_named(family).name
    except DataError as error:  # A data set may have such a column for another purpose.
        warn_once(f"A row's word on its model is ignored: {error}")
    return arguments
