"""What a schema asks a value to hold, beyond being valid."""

from collections.abc import Iterator
from typing import Any

from .references import KEYWORDS, References


def is_hollow(value: Any) -> bool:
    """Whether it is nothing but nulls, blank text and empty containers."""
    if isinstance(value, dict | list):
        return all(map(is_hollow, value.values() if isinstance(value, dict) else value))
    return value is None or (isinstance(value, str) and not value.strip())


def root_parts(
    schema: dict[str, Any], references: References, through: tuple[str, ...]
) -> Iterator[dict[str, Any]]:
    """The schema, and those that its references and the keywords in `through` lead to."""
    waiting, seen = [schema], set()
    while waiting:
        if isinstance(part := waiting.pop(), dict) and id(part) not in seen:
            seen.add(id(part))
            yield part
            waiting += (references.target(part, keyword) for keyword in KEYWORDS)
            waiting += (branch for keyword in through for branch in part.get(keyword, ()))
