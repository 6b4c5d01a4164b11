"""Whether two results hold the same rows, with their columns in any order."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...._support.errors import FairturnError
from .database import Row

MAX_WRONG_TURNS = 1_000
"""Pairings of columns that the search may try in vain, and fewer on a large result."""
_MAX_WASTED_CELLS = 5_000_000

Column = tuple[Any, ...]


class SearchLimitError(FairturnError):
    """Too many columns look alike."""


def same_rows(wanted: list[Row], given: list[Row], ranks: Sequence[int]) -> bool:
    """As bags, within each run of equal `ranks`. The results have the same shape."""
    if _bag(ranks, wanted) == _bag(ranks, given):
        return True
    columns: list[Column] = list(zip(*wanted, strict=True))
    unused = Counter(zip(*given, strict=True))
    alike: dict[frozenset[Any], list[Column]] = {}
    for column in unused:
        alike.setdefault(frozenset(_bag(ranks, column).items()), []).append(column)
    options = [alike.get(frozenset(_bag(ranks, column).items()), []) for column in columns]
    return all(options) and _search(columns, options, unused, ranks)


def _bag(labels: Sequence[int], values: Sequence[Any]) -> Counter[Any]:
    return Counter(zip(labels, values, strict=True))


def _search(
    columns: list[Column],
    options: list[list[Column]],
    unused: Counter[Column],
    ranks: Sequence[int],
) -> bool:
    """Pairs the columns one by one. Rows that are equal so far share a label."""
    tries = len(columns) + min(MAX_WRONG_TURNS, _MAX_WASTED_CELLS // len(ranks))
    stack = [(ranks, ranks, iter(options[0]))]
    taken: list[Column] = []
    while stack:
        wanted, given, candidates = stack[-1]
        if (column := next((one for one in candidates if unused[one]), None)) is None:
            stack.pop()
            if taken:
                unused[taken.pop()] += 1
            continue
        if (tries := tries - 1) < 0:
            raise SearchLimitError("too many orders of its columns would have to be tried")
        labels: dict[Any, int] = {}
        wanted, given = (
            [labels.setdefault(pair, len(labels)) for pair in zip(*side, strict=True)]
            for side in ((wanted, columns[len(taken)]), (given, column))
        )
        if Counter(wanted) == Counter(given):
            taken.append(column)
            unused[column] -= 1
            if len(taken) == len(columns):
                return True
            stack.append((wanted, given, iter(options[len(taken)])))
    return False
