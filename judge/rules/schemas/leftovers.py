"""The keywords for the properties and items that a schema's other keywords leave over.

jsonschema's own match patterns with `re`, and look items up in a list.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from . import references
from .check import PER_STEP, Check, Fault, Keyword


def additional_properties(check: Check, inner: Any, value: Any, schema: Any) -> Fault:
    if not isinstance(value, dict) or inner is True:
        return None
    for key in value:
        if not _is_listed(check, key, schema):
            if inner is False:
                return f"Additional properties are not allowed ({key!r:.80} was unexpected)"
            if fault := check.fault(value[key], inner):
                return fault
    return None


def _is_listed(check: Check, key: str, schema: Any) -> bool:
    return key in schema.get("properties", ()) or any(
        check.matches(pattern, key) for pattern in schema.get("patternProperties", ())
    )


def unevaluated(name: str, container: type) -> Keyword:
    def keyword(check: Check, inner: Any, value: Any, schema: Any) -> Fault:
        if not isinstance(value, container):
            return None
        left = value if container is dict else range(len(value))
        for part in _applied(check, value, schema):
            if part is None or (part is not schema and name in part):
                return None
            check.spend(1 + len(left) / PER_STEP)
            left = _left_by(check, value, left, part)
        for key in left:
            if check.fault(value[key], inner):
                return f"{name} does not allow {key!r:.80}"
        return None

    return keyword


def _applied(check: Check, value: Any, schema: Any) -> Iterator[Any]:
    """A schema and those that apply through it to the same value. None is one that is missing."""
    waiting, seen = [schema], set()
    while waiting:
        if isinstance(part := waiting.pop(), bool) or id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        if part is None:
            return
        names = (name for name in references.KEYWORDS if name in part and name in check.keywords)
        waiting += (check.references.target(part, name) for name in names)
        waiting += part.get("allOf", ())
        branches = (*part.get("anyOf", ()), *part.get("oneOf", ()))
        waiting += (branch for branch in branches if not check.fault(value, branch))
        if isinstance(value, dict):
            waiting += (v for key, v in part.get("dependentSchemas", {}).items() if key in value)
        if "if" in part:
            taken = ("else",) if check.fault(value, part["if"]) else ("if", "then")
            waiting += (part[name] for name in taken if name in part)


def _left_by(check: Check, value: Any, keys: Iterable[Any], schema: Any) -> list[Any]:
    """Those of the keys or indexes that the schema's own keywords do not deal with."""
    if isinstance(value, dict):
        takes_all = "additionalProperties" in schema
        return [] if takes_all else [key for key in keys if not _is_listed(check, key, schema)]
    leading, rest = schema.get("prefixItems", ()), "items"
    if isinstance(schema.get("items"), list):  # As drafts before 2020 spell it.
        leading, rest = schema["items"], "additionalItems"
    later = [] if rest in schema else [index for index in keys if index >= len(leading)]
    return [index for index in later if check.fault(value[index], schema.get("contains", False))]
