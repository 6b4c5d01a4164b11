"""Finds or changes the settings inside a judge, at every depth."""

from collections.abc import Callable
from typing import Any, TypeVar

from ..settings import Settings

Kind = TypeVar("Kind", bound=Settings)


def rewrite(value: Any, change: Callable[[Settings], Settings]) -> Any:
    if isinstance(value, Settings):
        inner = {name: rewrite(getattr(value, name), change) for name in type(value).model_fields}
        return change(value.model_copy(update=inner))
    if type(value) in (list, tuple):
        return type(value)(rewrite(item, change) for item in value)
    if type(value) is dict:
        return {key: rewrite(item, change) for key, item in value.items()}
    return value


def settings_in(value: Any, kind: type[Kind]) -> list[Kind]:
    """The judges, models or tools of one kind in a judge, or in a list or dict of judges."""
    found: list[Settings] = []
    rewrite(value, lambda settings: found.append(settings) or settings)
    return [settings for settings in found if isinstance(settings, kind)]
