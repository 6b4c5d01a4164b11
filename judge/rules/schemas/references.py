"""Resolves all of a schema's references at once, before any value reaches one."""

from collections.abc import Iterator
from typing import Any

KEYWORDS = ("$ref", "$dynamicRef", "$recursiveRef")
_HOLD_SCHEMAS = (
    "additionalItems additionalProperties allOf anyOf contains disallow else extends if items not "
    "oneOf prefixItems propertyNames then type unevaluatedItems unevaluatedProperties".split()
)
_NAME_SCHEMAS = ("properties", "patternProperties", "dependentSchemas", "dependencies")


class References:
    """Where each reference leads. Nothing is fetched."""

    def __init__(self, root: dict[str, Any], kind: Any) -> None:
        from jsonschema_specifications import REGISTRY  # The metaschemas.
        from referencing.jsonschema import specification_with

        self.unresolved: list[str] = []
        self._targets: dict[tuple[int, str], Any] = {}
        dialect = specification_with(kind.ID_OF(kind.META_SCHEMA))
        waiting = [(root, REGISTRY.resolver_with_root(dialect.create_resource(root)))]
        reached: set[int] = set()
        while waiting:
            schema, resolver = waiting.pop()
            if not isinstance(schema, dict) or id(schema) in reached:
                continue
            reached.add(id(schema))
            for child in _children(schema):
                waiting.append((child, _inside(resolver, dialect.create_resource(child))))
            for keyword in KEYWORDS:
                if keyword not in schema or keyword not in kind.VALIDATORS:
                    continue
                if found := _look_up(resolver, keyword, schema[keyword]):
                    self._targets[id(schema), keyword] = found.contents
                    waiting.append((found.contents, found.resolver))
                else:
                    self.unresolved.append(str(schema[keyword]))

    def target(self, schema: dict[str, Any], keyword: str) -> Any:
        """The schema that it refers to, or None."""
        return self._targets.get((id(schema), keyword))


def _children(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    held = [schema.get(keyword) for keyword in _HOLD_SCHEMAS]
    for keyword in _NAME_SCHEMAS:
        if isinstance(named := schema.get(keyword), dict):
            held += named.values()
    for value in held:
        items = value if isinstance(value, list) else [value]
        yield from (item for item in items if isinstance(item, dict))


def _inside(resolver: Any, resource: Any) -> Any:
    try:
        return resolver.in_subresource(resource)
    except (AttributeError, ValueError):  # Its id is no URI.
        return resolver


def _look_up(resolver: Any, keyword: str, reference: Any) -> Any:
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import lookup_recursive_ref

    try:
        is_recursive = keyword == "$recursiveRef"
        found = lookup_recursive_ref(resolver) if is_recursive else resolver.lookup(reference)
    except (Unresolvable, AttributeError, TypeError, ValueError):  # As for `#/required/name`.
        return None
    return found if isinstance(found.contents, dict | bool) else None
