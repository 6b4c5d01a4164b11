"""`re.search` within a limit: in linear time if that can be done, or else in a worker process."""

import json
import os
import sys
from pathlib import Path

from ...._support.errors import FairturnError
from ...._support.workers import Pool
from . import limits, linear_patterns
from .limits import LimitError, Reserve

_WALL_SECONDS = 60
"""The worker keeps its own deadline. This is for one that is stuck."""

_pool = Pool(
    "pattern",
    [sys.executable, "-P", "-S", str(Path(__file__).with_name("pattern_worker.py"))],
    size=min(4, os.cpu_count() or 1),
)


class WorkerError(FairturnError):
    """The worker cannot do even a harmless search, so the text is not to blame."""


def search(pattern: str, text: str, reserve: Reserve) -> bool:
    """Whether the pattern matches anywhere. Raises `LimitError` or `WorkerError`."""
    if (found := linear_patterns.search(pattern, text)) is not None:
        return found
    share = limits.SEARCH_SECONDS + limits.SEARCH_SECONDS_PER_CHARACTER * len(text)
    reply = _ask(pattern, text, share + reserve.seconds)
    if not reply and not _ask("", "", 1):
        raise WorkerError("the process that matches patterns does not run")
    found, used = json.loads(reply) if reply else (None, share + reserve.seconds)
    reserve.seconds = max(0, reserve.seconds - max(0, used - share))
    if found is None:
        raise LimitError(f"matching {pattern!r} takes too long")
    return found


def _ask(pattern: str, text: str, seconds: float) -> bytes:
    request = json.dumps([pattern, text, seconds]).encode() + b"\n"
    try:
        return _pool.ask(request, _WALL_SECONDS + seconds)
    except OSError:  # No process could be started.
        return b""
