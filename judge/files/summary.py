"""The totals of a score file."""

from collections import Counter
from dataclasses import dataclass, field
from typing import get_args

from ..._support.plural import counted
from ..score import NO_USAGE, Score, Status, Usage


@dataclass
class Summary:
    """How many rows had each status, their mean reward and what they cost.

    >>> summary = Summary()
    >>> summary.add(Score(value=0.5))
    >>> summary.rows, summary.mean
    (1, 0.5)
    """

    counts: Counter[str] = field(default_factory=Counter)
    """The number of rows with each status."""
    credit: float = 0.0
    """The sum of the rows' rewards."""
    usage: Usage = field(default_factory=lambda: NO_USAGE)
    """The model calls, tokens and cost of all the rows."""
    resumed: int = 0
    """How many of the rows an earlier run scored."""

    def add(self, score: Score) -> None:
        """Count one more row.

        Args:
            score: The row's score.
        """
        self.counts[score.status] += 1
        self.credit += score.credit or 0.0
        self.usage += score.usage

    @property
    def rows(self) -> int:
        """The number of rows, whatever their status."""
        return self.counts.total()

    @property
    def mean(self) -> float | None:
        """The mean reward: undecided counts 0, and failed and skipped are left out."""
        judged = self.counts["scored"] + self.counts["undecided"]
        return self.credit / judged if judged else None

    def __str__(self) -> str:
        earlier = f" ({self.resumed:,} from an earlier run)" if self.resumed else ""
        counts = ", ".join(f"{self.counts[status]:,} {status}" for status in get_args(Status))
        mean = "none" if self.mean is None else f"{self.mean:.4f}"
        cost = "unknown" if self.usage.cost is None else f"${self.usage.cost:,.4f}"
        return (
            f"{counted(self.rows, 'row')}{earlier}: {counts}\n"
            f"mean {mean}, model calls {self.usage.calls:,}, "
            f"cache hits {self.usage.cache_hits:,}, cost {cost}"
        )
