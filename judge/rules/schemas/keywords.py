"""jsonschema's keywords, with our own for those that a value can make slow, or make raise."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

from . import references
from .check import Check, Fault, Keyword
from .leftovers import additional_properties, unevaluated
from .values import canonical

_NEGATING = ("not", "if", "contains", "disallow")
"""Keywords under which a value can fail for having fitted."""


@cache
def keywords_of(kind: Any) -> dict[str, Keyword]:
    """Those of one of jsonschema's validator classes. A `format` is only a note, as it is there."""
    return {
        name: _OURS.get(name) or _borrowed(original, name in _NEGATING)
        for name, original in kind.VALIDATORS.items()
        if name != "format"
    }


def _borrowed(original: Callable[..., Any], negates: bool) -> Keyword:
    def keyword(check: Check, setting: Any, value: Any, schema: Any) -> Fault:
        before = check.unchecked
        for error in original(check, setting, value, schema) or ():
            return None if negates and check.unchecked > before else error.message
        return None

    return keyword


def _reference(name: str) -> Keyword:
    def keyword(check: Check, _: Any, value: Any, schema: Any) -> Fault:
        if (target := check.references.target(schema, name)) is None:
            check.unchecked += 1
            return None
        return check.fault(value, target)

    return keyword


def _any_of(check: Check, branches: Any, value: Any, _: Any) -> Fault:
    for branch in branches:
        if not check.fault(value, branch):
            return None
    return f"{value!r} is not valid under any of the given schemas"


def _one_of(check: Check, branches: Any, value: Any, _: Any) -> Fault:
    fitting = certain = 0
    for branch in branches:
        before = check.unchecked
        if not check.fault(value, branch):
            fitting += 1
            certain += check.unchecked == before
    if not fitting:
        return f"{value!r} is not valid under any of the given schemas"
    return f"{value!r} is valid under more than one of the given schemas" if certain > 1 else None


def _const(check: Check, wanted: Any, value: Any, _: Any) -> Fault:
    if value == wanted and canonical(value) == canonical(wanted):
        return None
    return f"{wanted!r} was expected"


def _enum(check: Check, members: Any, value: Any, _: Any) -> Fault:
    if id(members) not in check.enums:
        check.enums[id(members)] = frozenset(map(canonical, members)), f"{members!r:.200}"
    known, shown = check.enums[id(members)]
    return None if check.canonical(value) in known else f"{value!r} is not one of {shown}"


def _unique_items(check: Check, wanted: Any, value: Any, _: Any) -> Fault:
    if wanted and isinstance(value, list) and len(set(map(check.canonical, value))) < len(value):
        return f"{value!r} has non-unique elements"
    return None


def _multiple_of(check: Check, divisor: Any, value: Any, _: Any) -> Fault:
    if not check.is_type(value, "number"):
        return None
    # Exactly, and as the numbers are written: in floats, 0.3 is no multiple of 0.1.
    is_finite = all(abs(number) < math.inf for number in (value, divisor))
    if is_finite and Fraction(str(value)) % Fraction(str(divisor)) == 0:
        return None
    return f"{value!r} is not a multiple of {divisor}"


def _pattern(check: Check, pattern: Any, value: Any, _: Any) -> Fault:
    if isinstance(value, str) and not check.matches(pattern, value):
        return f"{value!r} does not match {pattern!r}"
    return None


def _pattern_properties(check: Check, schemas: Any, value: Any, _: Any) -> Fault:
    for key in value if isinstance(value, dict) else ():
        for pattern, inner in schemas.items():
            if check.matches(pattern, key) and (fault := check.fault(value[key], inner)):
                return fault
    return None


_OURS: dict[str, Keyword] = {name: _reference(name) for name in references.KEYWORDS} | {
    "additionalProperties": additional_properties,
    "anyOf": _any_of,
    "const": _const,
    "divisibleBy": _multiple_of,
    "enum": _enum,
    "multipleOf": _multiple_of,
    "oneOf": _one_of,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "unevaluatedItems": unevaluated("unevaluatedItems", list),
    "unevaluatedProperties": unevaluated("unevaluatedProperties", dict),
    "uniqueItems": _unique_items,
}
