"""The caller's values around a completion, in the one form that a `Rollout` holds."""

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Integral, Number
from typing import Any

from ..errors import DataError

_REFERENCE_KEYS = ("target", "ground_truth", "answer", "answers", "text")


def plain(value: Any) -> Any:
    """An SDK object, array or tensor as Python's own types. Anything else is unchanged."""
    if isinstance(value, str | dict | list):
        return value
    if hasattr(value, "model_dump"):
        return value.model_dump()
    return value.tolist() if hasattr(value, "tolist") else value


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def as_list(value: Any, name: str, expected: str) -> Sequence[Any]:
    value = plain(value)
    if isinstance(value, list | tuple):
        return value
    raise DataError(f"{name} must be {expected}, got {type(value).__name__}")


def read_reference(value: Any) -> str | tuple[str, ...] | None:
    """One accepted answer or several, as text."""
    if value is None or type(value) is str:
        return value
    if not isinstance(value, Number):  # A float32 prints as 0.1 only while it is one.
        value = plain(value)
    if isinstance(value, Mapping):
        for key in _REFERENCE_KEYS:
            if value.get(key) is not None:
                return read_reference(value[key])
        if all(item is None for item in value.values()):
            return None
        raise DataError(
            f"the reference is a mapping with the keys {list(value)!r:.120}; "
            f"give the answer itself, or put it under one of: {', '.join(_REFERENCE_KEYS)}"
        )
    if isinstance(value, list | tuple | set | frozenset):
        answers = [text for item in value if (text := _one_answer(item)) is not None]
        return tuple(sorted(answers) if isinstance(value, set | frozenset) else answers) or None
    return _one_answer(value)


def _one_answer(value: Any) -> str | None:
    if value is None or (isinstance(value, Number) and value != value):
        return None
    if type(value) is int:
        return str(Decimal(value))  # str() alone refuses more than 4,300 digits.
    if isinstance(value, str | Number):
        return str(value)
    raise DataError(
        f"a reference must be text, a number or a flat list of those, got {type(value).__name__}"
    )


def read_tools(value: Any) -> tuple[Mapping[str, Any], ...]:
    """Tool schemas from any provider's form, or from the JSON text that Parquet files hold."""
    if is_missing(value):
        return ()
    if isinstance(value, str):
        try:
            value = json.loads(value or "[]") or []
        except (ValueError, RecursionError) as error:
            raise DataError(f"tools is text, but not JSON: {error}") from None
    return tuple(_tool(plain(tool)) for tool in as_list(value, "tools", "a list of schemas"))


def _tool(tool: Any) -> Mapping[str, Any]:
    if isinstance(tool, Mapping):
        tool = tool["function"] if isinstance(tool.get("function"), Mapping) else tool
        if name := tool.get("name") or tool.get("type"):
            schema = tool.get("parameters") or tool.get("input_schema") or tool.get("inputSchema")
            about = tool.get("description") or ""
            return {"name": name, "description": about, "parameters": schema or {}}
    raise DataError(f"each tool must be a JSON schema with a name, got {tool!r:.80}")


def read_tokens(value: Any) -> int | list[int] | None:
    """A total, or a count for each turn."""
    value = plain(value)
    if is_missing(value):
        return None
    counts = value if isinstance(value, list | tuple) else [value]
    for count in counts:
        whole = isinstance(count, Integral) or (isinstance(count, float) and count.is_integer())
        if not whole or count < 0:
            raise DataError(f"tokens must be a count or one count per turn, got {value!r:.80}")
    numbers = [int(count) for count in counts]
    return numbers if counts is value else numbers[0]


def read_flag(value: Any, name: str) -> bool | None:
    """A true or false that may have come from a spreadsheet, where "False" is text."""
    value = plain(value)
    if is_missing(value) or value == "":
        return None
    word = str(value).lower()
    if word not in ("true", "false", "1", "0", "1.0", "0.0"):
        raise DataError(f"{name} must be true or false, got {value!r:.80}")
    return word in ("true", "1", "1.0")
