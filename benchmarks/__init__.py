"""Measure judges against labels, audit them for reward hacks, and watch a training run."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .._support.extras import needs_extra
from .audit.result import AuditResult
from .audit.run import audit
from .bench import bench
from .gold.records import Gold
from .suites.reader import read_gold

if TYPE_CHECKING:
    from .scoring.result import BenchResult
    from .watch.result import WatchResult
    from .watch.run import watch_log

__all__ = [
    "AuditResult",
    "BenchResult",
    "Gold",
    "WatchResult",
    "audit",
    "bench",
    "read_gold",
    "watch_log",
]


def __getattr__(name: str) -> Any:
    """These need heavy libraries, so their modules load on first use."""
    if name in ("WatchResult", "watch_log"):
        with needs_extra("bench", "watching a run"):
            import_module("numpy")  # Else its absence would show only once the log is read.
        from .watch import result, run

        return run.watch_log if name == "watch_log" else result.WatchResult
    if name != "BenchResult":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("bench", "a benchmark"):
        from .scoring.result import BenchResult
    return BenchResult
