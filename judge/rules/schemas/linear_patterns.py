"""Searches in linear time, by the Rust engine that pydantic brings, where it agrees with `re`."""

import re
from functools import lru_cache
from typing import Annotated

from pydantic import StringConstraints, TypeAdapter
from pydantic_core import SchemaError

_ESCAPE = r"\\(?:[dDwWsSbnrtux]|[^\w<>])"
_TOKEN = re.compile(
    rf"""{_ESCAPE}
    | \[ \^?+ (?: {_ESCAPE} | (?!&&|--|~~) [^\\\[\]] )++ \]
    | \( (?: \?[:=!] | \?P< | (?!\?) )
    | (?: [*+?] | \{{\d+(?:,\d*)?\}} ) (?!\+)
    | [^\\\[(*+?{{]""",
    re.VERBOSE,
)
"""The syntax that means the same to both."""
_NAMED_CLASS = re.compile(r"\\[dDwWsSb]")
_CLASSED_DIFFERENTLY = re.compile(r"[^\0-\x1b -\x7f]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LONGEST_TEXT = 100_000  # The engine holds the interpreter's lock.


def search(pattern: str, text: str) -> bool | None:
    """Whether the pattern matches anywhere, or None if only `re` can tell."""
    if not (parts := _compiled(pattern)) or len(text) > _LONGEST_TEXT:
        return None
    if "$" in pattern and text.endswith("\n"):  # For `re`, the text also ends before it.
        return None
    if (_CLASSED_DIFFERENTLY if _NAMED_CLASS.search(pattern) else _SURROGATE).search(text):
        return None
    return all(part.validator.isinstance_python(text) == wanted for part, wanted in parts)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> list[tuple[TypeAdapter[str], bool]]:
    re.compile(pattern)  # A broken pattern raises here, and not in a worker.
    if "".join(tokens := _TOKEN.findall(pattern)) != pattern or _SURROGATE.search(pattern):
        return []
    try:
        return [
            (TypeAdapter(Annotated[str, StringConstraints(pattern=part)]), wanted)
            for part, wanted in _parts(tokens)
        ]
    except SchemaError:
        return []


def _parts(tokens: list[str]) -> list[tuple[str, bool]]:
    """Patterns, and whether each must match. The engine has no lookaheads, but most stand at
    the start, and `^(?=a)(?!b)c` holds where `^a` and `^c` match and `^b` does not.
    """
    items, depth = [], 0
    for token in tokens:
        items.append(items.pop() + token if depth else token)
        depth += token.startswith("(") - (token == ")")
    if items[:1] != ["^"] or "|" in items:
        return [("".join(items), True)]
    parts, rest = [], items[1:]
    while rest and rest[0].startswith(("(?=", "(?!")):
        lookahead = rest.pop(0)
        parts.append((f"^(?:{lookahead[3:]}", lookahead[2] == "="))
    # Within a group, a quantifier that belonged to a lookahead is refused.
    return [*parts, (f"^(?:{''.join(rest)})", True)]
