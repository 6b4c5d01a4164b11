"""The rows that a page holds, most worth a look first, within its limits."""

import heapq
import re
from collections.abc import Mapping
from itertools import product
from typing import Any

from ..disk_list import DiskList
from .gold_rows import Whole
from .page import Place, embedded, write_page

MAX_ROWS = 50_000
MAX_BYTES = 100_000_000
MAX_ROW_BYTES = 1_000_000
TEXT_LIMITS = (20_000, 2_000, 200)
"""Characters of one text. A row that is too large is tried with the next limit."""
_MAYBE_MATHS = re.compile(rb"[$^]|_\{|\\\\")


class Rows:
    """Past a limit the lowest ranks go, so memory is bounded however long the input is."""

    def __init__(self) -> None:
        self._lines: DiskList[bytes] = DiskList()
        self._kept: list[tuple[float, int, int]] = []
        """A heap of each row's rank, its place in `_lines` negated, and its size."""
        self._bytes = self._seen = 0
        self._has_maths = False

    def add(self, rank: float, row: Mapping[str, Any]) -> None:
        self._seen += 1
        tries = (embedded(_shortened(row, *how)) for how in product(TEXT_LIMITS, (True, False)))
        line = next((line for line in tries if len(line) <= MAX_ROW_BYTES), None)
        if line is None:
            return
        newest, is_kept = (rank, -len(self._lines), len(line)), True
        heapq.heappush(self._kept, newest)
        self._bytes += len(line)
        while len(self._kept) > MAX_ROWS or self._bytes > MAX_BYTES:
            dropped = heapq.heappop(self._kept)
            self._bytes -= dropped[-1]
            is_kept &= dropped is not newest
        if is_kept:
            self._lines.append(line)
            self._has_maths = self._has_maths or bool(_MAYBE_MATHS.search(line))

    def write(self, path: Place, kind: str, title: str, summary: Mapping[str, Any]) -> None:
        lines = (self._lines[-place] for _, place, _ in sorted(self._kept, reverse=True))
        report = {"kind": kind, "title": title, "rows": self._seen, "summary": summary}
        write_page(path, report, lines, has_maths=self._has_maths)


def _shortened(value: Any, limit: int, with_whole: bool) -> Any:
    """Long texts lose their middle, since the answer is at the end. Empty fields are dropped."""
    if isinstance(value, Whole):
        return value.packed if with_whole else None
    if isinstance(value, str) and len(value) > limit:
        gap = f"\n[… {len(value) - limit:,} characters left out of the report …]\n"
        return value[: limit // 2] + gap + value[-limit // 2 :]
    if isinstance(value, list | tuple):
        return [_shortened(item, limit, with_whole) for item in value]
    if isinstance(value, dict):
        filled = ((k, v) for k, v in value.items() if v not in (None, "", [], ()))
        return {key: _shortened(item, limit, with_whole) for key, item in filled}
    return value
