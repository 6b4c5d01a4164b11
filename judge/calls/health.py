"""A model's recent record, from which a dead or useless one is told."""

from collections import deque
from collections.abc import Sequence


class Record:
    """What went wrong with the latest requests. A batch counts whole, however large."""

    def __init__(self, longest: int) -> None:
        self._batches: deque[tuple[int, int]] = deque(maxlen=longest)
        self.last = ""
        """The latest thing that went wrong."""

    def add(self, problems: Sequence[str | None]) -> None:
        """One item for each request: None if it went well."""
        bad = [problem for problem in problems if problem is not None]
        if problems:
            self._batches.appendleft((len(bad), len(problems)))
        if bad:
            self.last = bad[-1]

    def latest(self, count: int) -> tuple[int, int]:
        """How many went wrong, and of how many, in the fewest batches that hold `count`."""
        bad = total = 0
        for batch_bad, size in self._batches:
            bad, total = bad + batch_bad, total + size
            if total >= count:
                break
        return bad, total

    def nearly_all_bad(self, count: int) -> bool:
        bad, total = self.latest(count)
        return total >= count and bad >= 0.9 * total

    def clear(self) -> None:
        self._batches.clear()
