"""A `Rollout` that has been read already, as JSON, so that another process sees the very same."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from ..errors import DataError
from ..json_values import as_json
from .image import Image
from .rollout import Rollout

VERSION = 1
_MARK = "fairturn_rollout"


def as_completion(rollout: Rollout) -> dict[str, Any]:
    """What `read_rollout` takes as a completion, and turns into this rollout again."""
    return {_MARK: VERSION, **_written(rollout), "meta": as_json(rollout.meta)}


def is_parsed(completion: Any) -> bool:
    return isinstance(completion, dict) and _MARK in completion


def read_parsed(completion: Mapping[str, Any]) -> Rollout:
    from pydantic import ValidationError

    if (version := completion[_MARK]) != VERSION:
        raise DataError(f"this fairturn reads {_MARK} version {VERSION}, got {version!r:.20}")
    try:
        return _validator().validate_python(completion)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise DataError(f"{_MARK}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


@cache
def _validator() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(Rollout)


def _written(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_written(item) for item in value]
    if isinstance(value, Image):
        return value.as_json()
    if not is_dataclass(value):
        return dict(value) if isinstance(value, Mapping) else value
    return {
        field.name: _written(own)
        for field in fields(value)
        if not _is_default(own := getattr(value, field.name), field.default)
    }


def _is_default(value: Any, default: Any) -> bool:
    """By value, since pickling makes copies. The type tells 0 from False, and spares arrays."""
    return type(value) is type(default) and value == default
