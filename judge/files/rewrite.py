"""A copy of a judge with a change made at every depth."""

from collections.abc import Callable
from typing import Any

from ..settings import Settings


def rewrite(value: Any, change: Callable[[Settings], Settings]) -> Any:
    if isinstance(value, Settings):
        inner = {name: rewrite(getattr(value, name), change) for name in type(value).model_fields}
        return change(value.model_copy(update=inner))
    if type(value) in (list, tuple):
        return type(value)(rewrite(item, change) for item in value)
    if type(value) is dict:
        return {key: rewrite(item, change) for key, item in value.items()}
    return value
