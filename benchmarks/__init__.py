"""Judges measured."""

from typing import TYPE_CHECKING, Any

from .._support.extras import needs_extra
from .audit.result import AuditResult
from .audit.run import audit
from .bench import bench
from .gold.records import Gold
from .suites.reader import read_gold

if TYPE_CHECKING:
    from .scoring.result import BenchResult

__all__ = ["AuditResult", "BenchResult", "Gold", "audit", "bench", "read_gold"]


def __getattr__(name: str) -> Any:
    """`BenchResult` needs scikit-learn, so its module loads on first use."""
    if name != "BenchResult":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("bench", "a benchmark"):
        from .scoring.result import BenchResult
    return BenchResult
