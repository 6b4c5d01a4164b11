"""One walk of a value against a schema, which counts its steps and stops at the first fault."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

from . import patterns, references
from .limits import LimitError, Reserve
from .references import References
from .values import canonical, identity

Fault = str | None
Keyword = Callable[["Check", Any, Any, Any], Fault]
"""From the keyword's setting, the value, and the schema that holds the keyword."""

PER_STEP = 10
"""How many members or characters can be passed over in the time of a step."""
_TYPES = {
    "any": object,
    "array": list,
    "boolean": bool,
    "integer": int,
    "null": type(None),
    "number": Number,
    "object": dict,
    "string": str,
}
_REMEMBERED = frozenset({"anyOf", "oneOf", *references.KEYWORDS})
"""Each branch of a recursive union comes back to the same value, at every level."""


@dataclass
class Check:
    """It also stands in for the validator that jsonschema's own keywords are handed."""

    keywords: Mapping[str, Keyword]
    whole_floats: bool
    """Whether 1.0 is an integer, as it is from draft 6 on."""
    references: References
    enums: dict[int, tuple[frozenset[str], str]]
    """The members of each enum and how they print, kept from check to check."""
    reserve: Reserve
    steps: float
    unchecked: int = 0
    """Goes up whenever a value is let through by a reference that does not resolve."""
    _known: dict[tuple[object, ...], tuple[Fault, bool]] = field(default_factory=dict)

    def fault(self, value: Any, schema: Any) -> Fault:
        self.spend(1)
        if isinstance(schema, bool):
            return None if schema else f"False schema does not allow {value!r}"
        key = None if _REMEMBERED.isdisjoint(schema) else (id(schema), *identity(value))
        if key in self._known:
            fault, unchecked = self._known[key]
            self.unchecked += unchecked
            return fault
        fault, before = None, self.unchecked
        # Before the draft of 2019, a reference hides the keywords beside it.
        hides = "$ref" in schema and "unevaluatedItems" not in self.keywords
        for name in ("$ref",) if hides else schema:
            keyword = self.keywords.get(name)
            if keyword and (fault := keyword(self, schema[name], value, schema)):
                break
        if key:
            self._known[key] = fault, self.unchecked > before
        return fault

    def spend(self, steps: float) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise LimitError("they take too many steps")

    def canonical(self, value: Any) -> str:
        text = canonical(value)
        self.spend(len(text) / PER_STEP)
        return text

    def matches(self, pattern: str, text: str) -> bool:
        self.spend(1)
        return patterns.search(pattern, text, self.reserve)

    def is_type(self, instance: Any, name: str) -> bool:
        """jsonschema's looks the name up in Rust, where a `RecursionError` becomes a panic."""
        if isinstance(instance, bool):
            return name in ("boolean", "any")
        if name == "integer" and isinstance(instance, float):
            return self.whole_floats and instance.is_integer()
        return isinstance(instance, _TYPES[name])

    def descend(self, instance: Any, schema: Any, **_: Any) -> Any:
        if fault := self.fault(instance, schema):
            from jsonschema import ValidationError

            yield ValidationError(fault)

    def evolve(self, schema: Any) -> "_Inner":
        return _Inner(self, schema)


@dataclass
class _Inner:
    check: Check
    schema: Any

    def is_valid(self, instance: Any) -> bool:
        return not self.check.fault(instance, self.schema)
