"""The little that must be known of a query's text. SQLite does the parsing."""

import re
from collections.abc import Iterator
from itertools import pairwise

_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))"""
    r"""|'(?:[^']|'')*+'?|"(?:[^"]|"")*+"?|`[^`]*+`?|\[[^\]]*+\]?|[\w$]++|\S"""
)
_ENDS_SELECTION = frozenset({"from", "where", "union", "except", "intersect", "order", "limit"})
_CONSTANT_WORDS = frozenset({"null", "true", "false", "distinct", "all", "as"})


def tokens(query: str) -> Iterator[tuple[str, int, int]]:
    """Each token in lower case, where it starts, and how many brackets are around it."""
    depth = 0
    for found in _TOKEN.finditer(query):
        if not found["comment"]:
            depth -= found[0] == ")"
            yield found[0].lower(), found.start(), depth
            depth += found[0] == "("


def is_query(text: str) -> bool:
    return next(tokens(text), ("",))[0] in ("select", "with", "values")


def is_ordered(query: str) -> bool:
    """An ORDER BY in a subquery, a window, a string or a comment does not order the result."""
    return ("order", "by") in pairwise(token for token, _, depth in tokens(query) if not depth)


def with_ties_broken(query: str, width: int, direction: str) -> str | None:
    """An ordered query that then sorts by each column. None if an offset may cut into a tie."""
    outer = [(token, start) for token, start, depth in tokens(query) if not depth]
    end = next((start for token, start in outer if token in ("limit", ";")), len(query))
    if any(token in ("offset", ",") and start > end for token, start in outer):
        return None
    keys = "".join(f", {number + 1} COLLATE BINARY {direction}" for number in range(width))
    return f"{query[:end]}\n{keys} {query[end:]}"


def selects_only_literals(query: str) -> bool:
    """As `SELECT 6 AS total FROM singer LIMIT 1` does."""
    selecting = selects = False
    for (before, _, _), (token, _, depth) in pairwise([("", 0, 0), *tokens(query)]):
        if not depth and (token == "select" or token in _ENDS_SELECTION):
            selecting, selects = token == "select", selects or token == "select"
        elif selecting and before != "as" and token not in _CONSTANT_WORDS:
            is_star = token == "*" and before in ("select", "distinct", "all", ",")
            if is_star or token[0].isalpha() or token[0] in '_"`[':
                return False
    return selects
