"""The fields of a JSON Schema's definitions, in words."""

import json
import re
from collections.abc import Iterable

from fairturn.judge.spec_shorthands import Schema

from .page import Page, anchor, item, listed, markdown

# One of a kind, and several.
_NOUNS = {
    "string": ("text", "texts"),
    "integer": ("integer", "integers"),
    "number": ("number", "numbers"),
    "boolean": ("boolean", "booleans"),
    "object": ("mapping", "mappings"),
    "array": ("list", "lists"),
}
_BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}
_ANY = ("any value", "any values")


def field_list(page: Page, owner: str, definition: Schema, names: Iterable[str]) -> str:
    """The required fields come first."""
    spellings = [choice for rule in definition.get("allOf", ()) for choice in rule["anyOf"]]
    required = {name for rule in [definition, *spellings] for name in rule.get("required", ())}
    items = []
    for name in sorted(names, key=lambda name: name not in required):
        field = definition["properties"][name]
        about = page.required(f"{owner}.{name}", field.get("description"))
        facts = [_kind(field), "required" if name in required else _default(field)]
        items.append(item(name, facts, markdown(about)))
    return "\n\n".join(items)


def own_fields(definition: Schema) -> list[str]:
    """Without those that every judge has, second spellings, and those that are shared."""
    return [
        name
        for name, field in definition["properties"].items()
        if name not in ("type", "version") and not field.get("doNotSuggest")
        if "/properties/" not in field.get("$ref", "")
    ]


def title_of(key: str) -> str:
    """The heading for a definition that is neither a judge nor a tool."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|-", " ", key.strip("_")).capitalize()
    return words.replace("Llm", "LLM")


def _kind(field: Schema, several: bool = False) -> str:
    if "allOf" in field:
        return _kind(field["allOf"][0], several)
    if "$ref" in field:
        return _named(field["$ref"].split("/")[-1], several)
    if "anyOf" in field or isinstance(field.get("type"), list):
        choices = field.get("anyOf") or [{"type": name} for name in field["type"]]
        choices = [choice for choice in choices if choice.get("type") != "null"]
        if all("enum" in choice for choice in choices):
            return listed(_value(value) for choice in choices for value in choice["enum"])
        kinds = list(dict.fromkeys(_kind(choice, several) for choice in choices))
        return ", or ".join(kinds) if any(" " in kind for kind in kinds) else listed(kinds)
    if "enum" in field or "const" in field:
        return listed(map(_value, field.get("enum") or [field["const"]]))
    noun = _NOUNS.get(field.get("type", ""), _ANY)[several]
    items, values = field.get("items"), field.get("additionalProperties")
    if isinstance(items, list):
        return f"{noun} of {len(items)} {_kind(items[0], True)}"
    if items:
        return f"{noun} of {_kind(items, True)}"
    if isinstance(values, dict) and (inner := _kind(values, True)) != _ANY[True]:
        return f"{noun} to {inner}"
    if field.get("format") == "path":
        return "paths" if several else "path"
    return noun + _range(field)


def _named(key: str, several: bool) -> str:
    if key == "JsonValue":
        return _ANY[several]
    title = title_of(key)
    word = title if title.startswith("LLM") else title.lower()
    plural = "criteria" if word == "criterion" else f"{word}s"
    target = plural if key in ("judge", "tool") else anchor(title)
    return f"[{plural if several else word}](#{target})"


def _range(field: Schema) -> str:
    # A bound of a billion only keeps sums finite.
    bounds = {k: f"{field[k]:,.10g}" for k in _BOUNDS if k in field and abs(field[k]) < 1e9}
    if bounds.keys() == {"minimum", "maximum"}:
        return f" from {bounds['minimum']} to {bounds['maximum']}"
    return ", " * bool(bounds) + " and ".join(f"{_BOUNDS[k]} {v}" for k, v in bounds.items())


def _default(field: Schema) -> str:
    value = field.get("default")
    return "" if value in (None, "", [], {}) else f"default {_value(value)}"


def _value(value: object) -> str:
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"
