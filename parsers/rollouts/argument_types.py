"""Types for arguments that were written without any: in XML, `12` may be a number or a text."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .families.values import json_value, literal

_JSON_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
    type(None): "null",
}
_PYTHON_NAMES = {
    **{kind.__name__: name for kind, name in _JSON_TYPES.items()},
    "tuple": "array",
}
_NUMBERS = {"integer", "number"}
_MOST_PARTS = 256


def properties(schema: Any) -> Mapping[str, Any]:
    own = schema.get("properties") if isinstance(schema, Mapping) else None
    return own if isinstance(own, Mapping) else {}


def typed(value: Any, schema: Any, key: str) -> Any:
    """The value as the type that the tool's schema gives `key`. What does not fit is unchanged."""
    if key not in properties(schema):
        return value
    allowed = _types(properties(schema)[key], schema)
    if not isinstance(value, str):
        is_number = type(value) in (int, float)
        return str(value) if is_number and allowed - {"null"} == {"string"} else value
    for read in (json_value, literal):
        with suppress(ValueError):
            found = read(value.strip())
            kind = _JSON_TYPES[type(found)]
            if "string" in allowed:  # Only a null is told from the text that spells it.
                return None if kind == "null" and kind in allowed else value
            fits = kind in allowed or (kind in _NUMBERS and _NUMBERS & allowed)
            return found if fits or (not allowed and kind != "string") else value
    return value


def _types(part: Any, root: Mapping[str, Any]) -> set[str]:
    """The JSON types that a part of a schema names, through its unions and local references."""
    found: set[str] = set()
    waiting = [part]
    for _ in range(_MOST_PARTS):  # A reference may lead in a circle.
        if not waiting:
            break
        if not isinstance(part := waiting.pop(), Mapping):
            continue
        named = part.get("type")
        names = named if isinstance(named, list) else [named]
        found |= {_PYTHON_NAMES.get(name, name) for name in names if isinstance(name, str)}
        options = part.get("enum") or ([part["const"]] if "const" in part else [])
        if named is None and isinstance(options, list):
            found |= {_JSON_TYPES.get(type(option), "string") for option in options[:_MOST_PARTS]}
        if part.get("nullable") is True:
            found.add("null")
        for key in ("anyOf", "oneOf", "allOf"):
            waiting += part[key] if isinstance(part.get(key), list) else []
        if isinstance(reference := part.get("$ref"), str) and reference.startswith("#/"):
            target: Any = root
            for step in reference[2:].split("/"):
                target = target.get(step) if isinstance(target, Mapping) else None
            waiting.append(target)
    return found
