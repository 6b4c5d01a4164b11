"""The result of a reference query, kept for the rollouts that share it."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ...._support.runtime import shared
from .database import Database, QueryError, Result, Row
from .syntax import is_ordered, selects_only_literals, with_ties_broken

MAX_ROWS = 1_000_000
_CACHED_CELLS = 5_000_000
_CELLS_PER_ENTRY = 100
"""What an entry costs beside its rows."""


class Expected(NamedTuple):
    result: Result
    ranks: Sequence[int]
    """A number for each row. Rows with the same one may come in any order."""
    is_constant: bool

    @property
    def cells(self) -> int:
        return len(self.ranks) * self.result.width + _CELLS_PER_ENTRY


class _Cache:
    def __init__(self) -> None:
        self.entries: OrderedDict[object, Expected] = OrderedDict()
        self.faults: dict[object, str] = {}
        self.cells, self.lock = 0, threading.Lock()

    def get(self, key: object) -> Expected | None:
        with self.lock:
            if key in self.entries:
                self.entries.move_to_end(key)
            return self.entries.get(key)

    def add(self, key: object, expected: Expected) -> None:
        with self.lock:
            self.cells += 0 if key in self.entries else expected.cells
            self.entries[key] = expected
            while self.cells > _CACHED_CELLS and len(self.entries) > 1:
                self.cells -= self.entries.popitem(last=False)[1].cells


def expected_result(database: Database, query: str, seconds: float, as_set: bool) -> Expected:
    """Raises `QueryError` or `RunnerError`."""
    cache, key = shared("SQL references", _Cache), (database, query, as_set)
    if (expected := cache.get(key)) is None:
        if isinstance(result := _result_or_fault(database, query, seconds, as_set, cache), str):
            raise QueryError(result)
        in_order = not as_set and len(result.rows) > 1 and is_ordered(query)
        ranks = _ranks(database, query, seconds, result) if in_order else [0] * len(result.rows)
        cache.add(key, expected := Expected(result, ranks, is_constant(query, result)))
    return expected


def _result_or_fault(
    database: Database, query: str, seconds: float, as_set: bool, cache: _Cache
) -> Result | str:
    """A fault is kept too, or each rollout of a group would wait for the same time-out."""
    key = database, query, seconds, as_set
    if (fault := cache.faults.get(key)) is None:
        try:
            if len((result := database.run(query, seconds, MAX_ROWS, as_set)).rows) <= MAX_ROWS:
                return result
            fault = f"it returns more than {MAX_ROWS:,} rows"
        except QueryError as error:
            fault = str(error)
        cache.faults[key] = fault
    return fault


def is_constant(query: str, result: Result) -> bool:
    """Whether the values in the result come from the query's own text."""
    uses_data = any(name or result.counts for _, name in result.reads)
    return not uses_data or selects_only_literals(query)


def _ranks(database: Database, query: str, seconds: float, result: Result) -> Sequence[int]:
    """Ties are found by breaking them both ways, since the sort keys may not be in the result."""
    rows = result.rows
    rising, falling = (with_ties_broken(query, result.width, way) for way in ("ASC", "DESC"))
    with suppress(QueryError):
        if rising and falling:
            up, down = (database.run(q, seconds, len(rows), False).rows for q in (rising, falling))
            if len(up) == len(down) == len(rows):
                return _tied_runs(up, down)
    return range(len(rows))


def _tied_runs(up: list[Row], down: list[Row]) -> list[int]:
    """A run of ties ends wherever both orders have given the same rows so far."""
    ranks: list[int] = []
    balance: Counter[Row] = Counter()
    rank = 0
    for first, second in zip(up, down, strict=True):
        ranks.append(rank)
        for row, change in ((first, 1), (second, -1)):
            balance[row] += change
            if not balance[row]:
                del balance[row]
        rank += not balance
    return ranks
