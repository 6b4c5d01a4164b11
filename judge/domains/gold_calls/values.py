"""The values that an argument may have."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ....parsers.rollouts.argument_types import properties

# A sign stays wherever it changes a number, a formula or a path.
_IGNORED = re.compile(
    r"(?P<thousands>(?<=\d),(?=\d{3}(?!\d)))|(?P<gap>(?<=\d)[\s,_]++(?=\d))"
    r"|(?P<kept>\A[./-]++|(?<![^\W\d_]{2})-(?=\s?(?:[\d.(]|[a-z]\b))|(?<![^\W\d_]{2})\.(?=\d)"
    r"|(?<=[\d)])[/-]|/(?=\s?[\d(])|(?<=\b[a-z])/|(?<=\d)\*(?=\d))|[\s,./_*-]"
)
_SPACED_SIGN = re.compile(r" ?([*/]) ?|(?<=[\d)]) (-) ?")
_INTEGERS = ("integer", "int")
_LISTS = ("array", "list", "tuple")


@dataclass(frozen=True, slots=True)
class Accepted:
    values: tuple[Any, ...]
    """In a mapping among them, each key has an `Accepted` of its own."""
    optional: bool = False


Arguments = Mapping[str, Accepted]


def loose_form(text: str) -> str:
    """Without case, spaces, and the punctuation between words."""
    plain = " ".join(text.casefold().replace("**", "^").replace("'", '"').split())
    kept = _IGNORED.sub(
        lambda found: " " if found["gap"] else found["kept"] or "", _SPACED_SIGN.sub(r"\1\2", plain)
    )
    return kept or text


def accepts(accepted: Accepted, value: Any, schema: Any, loose: bool) -> bool:
    """A null stands for an argument that is left out, as it must in OpenAI's strict mode."""
    if value is None:
        return accepted.optional or None in accepted.values
    if accepted.optional and "" in accepted.values and value in ("", []):
        return _type(schema) in (_LISTS if value == [] else ("string", "str", "any", ""))
    return any(_equal(wanted, value, schema, loose) for wanted in accepted.values)


def _equal(wanted: Any, value: Any, schema: Any, loose: bool) -> bool:
    if isinstance(wanted, Mapping):
        return (
            isinstance(value, Mapping)
            and all(key in wanted or item is None for key, item in value.items())
            and all(
                accepts(inner, value.get(key), properties(schema).get(key), loose)
                for key, inner in wanted.items()
            )
        )
    if isinstance(wanted, list):
        items = schema.get("items") if isinstance(schema, Mapping) else None
        return (
            isinstance(value, list | tuple)
            and len(value) == len(wanted)
            and all(_equal(*pair, items, loose) for pair in zip(wanted, value, strict=True))
        )
    if isinstance(wanted, str) and isinstance(value, str):
        is_near = loose and len(value) <= 4 * len(wanted) + 20
        return wanted == value or (is_near and loose_form(wanted) == loose_form(value))
    if isinstance(value, float) and value.is_integer() and _type(schema) in _INTEGERS:
        return False
    return isinstance(wanted, bool) == isinstance(value, bool) and wanted == value


def _type(schema: Any) -> str:
    """xLAM writes types such as `List[int], optional`."""
    name = schema.get("type") if isinstance(schema, Mapping) else None
    return re.split(r"[\[,]", name)[0].lower() if isinstance(name, str) else ""
