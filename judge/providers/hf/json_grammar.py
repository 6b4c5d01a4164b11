"""JSON that fits a schema: we write the braces and keys, and the model the values."""

import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ...._support.errors import FairturnError
from ....parsers.json_values import encodable
from .writer import Writer, Writing

Schema = Mapping[str, Any]

_MOST_ITEMS, _DEEPEST, _KEY_TOKENS = 16, 8, 24
_QUOTE = re.compile(r'(?<!\\)(?:\\\\)*(?P<end>")')
_QUOTE_OR_LINE = re.compile(r'(?<!\\)(?:\\\\)*(?P<end>["\n])')
_ESCAPE = re.compile(r'(\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])|\\')
_STARTS = {
    "string": [' "'],
    "number": [f" {start}" for start in "-0123456789"],
    "boolean": [" true", " false"],
    "null": [" null"],
    "array": [" ["],
    "object": [" {"],
}
_STARTS["integer"] = _STARTS["number"]


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


class UnwritableError(FairturnError):
    """`Filler` could never write this."""


class _Shapes:
    """What a schema allows."""

    def __init__(self, schema: Schema) -> None:
        self._root = schema

    def _starts(self, given: Any, depth: int = 0) -> dict[str, Schema]:
        """How a value may start, each with the schema of a single type that then holds."""
        schema = self._resolve(given)
        starts: dict[str, Schema] = {}
        if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
            for choice in choices if depth < _DEEPEST else [{}]:
                starts = self._starts(choice, depth + 1) | starts
            return starts
        if labels := [schema["const"]] if "const" in schema else schema.get("enum"):
            return {f" {to_json(label)[0]}": {"enum": labels} for label in labels}
        kinds = schema.get("type") or ("object" if "properties" in schema else list(_STARTS))
        for kind in [kinds] if isinstance(kinds, str) else kinds:
            labels = {"boolean": [True, False], "null": [None]}.get(kind)
            single = {"enum": labels} if labels else {**schema, "type": kind}
            for start in _STARTS.get(kind, ()):
                starts.setdefault(start, single)
        return starts or self._starts({})

    def _resolve(self, schema: Any) -> Schema:
        if isinstance(schema, Mapping) and "$ref" in schema:
            path, schema = schema["$ref"].split("/")[1:], self._root
            for key in path:
                schema = schema.get(key, {})
        return schema if isinstance(schema, Mapping) else {}


class Filler(_Shapes):
    """Fills in one object. Each value is written with the space that comes before it."""

    def __init__(self, writer: Writer, schema: Schema, budget: int, one_line: bool) -> None:
        super().__init__(schema)
        self._writer, self._budget = writer, budget
        self._end = _QUOTE_OR_LINE if one_line else _QUOTE
        self.probabilities: dict[str, dict[str, float]] = {}
        self.cut = False
        """Whether a string ran out of tokens, or the nesting out of levels."""

    def fill(self) -> Writing[dict[str, Any]]:
        return (yield from self._object(self._resolve(self._root), 0))

    def _pick(self, options: list[str]) -> Writing[int]:
        return (yield from self._writer.choose(options))[0]

    def _object(self, schema: Schema, depth: int) -> Writing[dict[str, Any]]:
        self._writer.text += "{"
        fields, filled = dict(schema.get("properties") or {}), {}
        required = schema.get("required") or ()
        others = schema.get("additionalProperties", "properties" not in schema)
        while fields:
            names = list(fields)
            due = next((i for i, name in enumerate(names) if name in required), len(names))
            keys = [f"{', ' if filled else ''}{to_json(name)}:" for name in names]
            if (chosen := (yield from self._pick([*keys, "}"][: due + 1]))) == len(names):
                break
            name, field = names[chosen], fields[names[chosen]]
            fields = {later: fields[later] for later in names[chosen + 1 :]}
            self._writer.text += keys[chosen]
            filled[name] = yield from self._value(field, depth, "," if fields else "}", name)
        for _ in range(_MOST_ITEMS if others and not schema.get("properties") else 0):
            comma = ", " if filled else ""
            if (yield from self._pick([f'{comma}"a', "}"])):
                break
            self._writer.text += comma
            name = yield from self._string(_KEY_TOKENS)
            self._writer.text += ":"
            filled[name] = yield from self._value(others, depth, "}")
        self._writer.text += "}"
        return filled

    def _array(self, schema: Schema, depth: int) -> Writing[list[Any]]:
        self._writer.text += "["
        fixed, items = schema.get("prefixItems", []), []
        while len(items) < min(schema.get("maxItems", _MOST_ITEMS), _MOST_ITEMS) and not self.cut:
            item = fixed[len(items)] if len(items) < len(fixed) else schema.get("items", {})
            if len(items) >= schema.get("minItems", 0):
                # A student was taught `[ 1`, and any other model would write `[1`.
                starts = [text for start in self._starts(item) for text in (start, start.strip())]
                more = [","] if items else starts
                if (yield from self._pick([*more, "]"])) == len(more):
                    break
            self._writer.text += "," if items else ""
            items.append((yield from self._value(item, depth, "]")))
        self._writer.text += "]"
        return items

    def _value(self, given: Any, depth: int, closing: str, name: str = "") -> Writing[Any]:
        if depth >= _DEEPEST:
            self.cut = True
        if depth and self.cut:
            return None
        starts = self._starts(given)
        schema = next(iter(starts.values()))
        if any(other != schema for other in starts.values()):
            schema = list(starts.values())[(yield from self._pick(list(starts)))]
        if "enum" in schema:
            labels = list({to_json(label): label for label in schema["enum"]}.values())
            options = [f" {to_json(label)}{closing}" for label in labels]
            chosen, shares = yield from self._writer.choose(options)
            if not depth:
                self.probabilities[name] = dict(zip(map(str, labels), shares, strict=True))
            self._writer.text += f" {to_json(labels[chosen])}"
            return labels[chosen]
        if schema["type"] in ("integer", "number"):
            number = yield from self._writer.number(schema["type"] == "integer")
            self._writer.text += f" {number}"
            return json.loads(number)
        self._writer.text += " "
        if schema["type"] == "string":
            return (yield from self._string(self._budget))
        nested = self._array if schema["type"] == "array" else self._object
        return (yield from nested(schema, depth + 1))

    def _string(self, budget: int) -> Writing[str]:
        before = self._writer.text
        self._writer.text += '"'
        raw, ended = yield from self._writer.write(self._end, budget)
        self.cut |= not ended
        # A backslash that starts no JSON escape, as in \sqrt, stands for itself.
        text = json.loads('"' + _ESCAPE.sub(lambda m: m[1] or "\\\\", raw) + '"', strict=False)
        text = encodable(text)
        self._writer.text = before + to_json(text)
        return text


def spell(value: Mapping[str, Any], schema: Schema) -> tuple[dict[str, Any], str]:
    """The object as `Filler` would give it, and the text that it would write for that."""
    return _Speller(schema).spell(value)


class _Speller(_Shapes):
    def spell(self, value: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
        return self._object(value, self._resolve(self._root), 0)

    def _object(
        self, given: Mapping[str, Any], schema: Schema, depth: int
    ) -> tuple[dict[str, Any], str]:
        fields = schema.get("properties") or {}
        others = schema.get("additionalProperties", "properties" not in schema)
        if not fields and others and len(given) <= _MOST_ITEMS:
            fields = dict.fromkeys(given, others)
        due = fields.keys() & set(schema.get("required") or ())
        if not due <= given.keys() <= fields.keys():
            raise UnwritableError
        spelt = {
            n: self._value(given[n], field, depth) for n, field in fields.items() if n in given
        }
        text = ", ".join(f"{to_json(name)}: {text}" for name, (_, text) in spelt.items())
        return {name: value for name, (value, _) in spelt.items()}, f"{{{text}}}"

    def _value(self, value: Any, given: Any, depth: int) -> tuple[Any, str]:
        text = to_json(value)
        starts = self._starts(given).items()
        schema = next((s for start, s in starts if f" {text}".startswith(start)), None)
        if schema is None or depth >= _DEEPEST:
            raise UnwritableError
        if "enum" in schema:
            if text not in map(to_json, schema["enum"]):
                raise UnwritableError
        elif isinstance(value, float):
            if not math.isfinite(value) or (schema["type"] == "integer" and value % 1):
                raise UnwritableError
            text = str(int(value)) if schema["type"] == "integer" else f"{Decimal(text):f}"
            return json.loads(text), text
        elif isinstance(value, Mapping):
            return self._object(value, schema, depth + 1)
        elif isinstance(value, list):
            most = min(schema.get("maxItems", _MOST_ITEMS), _MOST_ITEMS)
            if not schema.get("minItems", 0) <= len(value) <= most:
                raise UnwritableError
            kinds = [*schema.get("prefixItems", []), *[schema.get("items", {})] * len(value)]
            spelt = [self._value(x, kind, depth + 1) for x, kind in zip(value, kinds, strict=False)]
            return [item for item, _ in spelt], f"[{','.join(f' {text}' for _, text in spelt)}]"
        return value, text
