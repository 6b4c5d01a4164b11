"""JSON values in forms that are cheap to compare and to print."""

from collections.abc import Mapping
from typing import Any

_LONG = 200


def canonical(value: Any) -> str:
    """The same text for equal values: 1 is 1.0 but not true, and keys have no order.

    It is text because numbers can be chosen so that their hashes collide.
    """
    if isinstance(value, Mapping):
        return "{" + ",".join(sorted(f"{k!r}:{canonical(v)}" for k, v in value.items())) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(canonical, value)) + "]"
    if isinstance(value, str):
        return str.__repr__(value)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def identity(value: Any) -> tuple[type, object]:
    """A key under which to remember a value that stays alive. Equal scalars share theirs."""
    if isinstance(value, int | float):
        return type(value), repr(value)
    return type(value), value if isinstance(value, str) else id(value)


class _LongText(str):
    def __repr__(self) -> str:
        return f"{self[:40]!r}..."


class _LongArray(list[Any]):
    def __repr__(self) -> str:
        return "[...]"


class _LongObject(dict[Any, Any]):
    def __repr__(self) -> str:
        return "{...}"


def with_short_repr(value: Any) -> Any:
    """An equal value. jsonschema prints it into an error for every branch that it fails."""
    return _shortened(value)[0]


def _shortened(value: Any) -> tuple[Any, int]:
    """With it, about how long it would have printed."""
    if isinstance(value, str):
        return _LongText(value) if len(value) > _LONG else value, len(value) + 2
    if not isinstance(value, dict | list):
        return value, 4
    parts = [_shortened(item) for item in (value.values() if isinstance(value, dict) else value)]
    items, length = [item for item, _ in parts], sum(length + 2 for _, length in parts)
    if isinstance(value, list):
        return _LongArray(items) if length > _LONG else items, length
    length += sum(len(str(key)) for key in value)
    return (_LongObject if length > _LONG else dict)(zip(value, items, strict=True)), length
