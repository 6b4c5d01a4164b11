"""Watches whether a cascade's early judges still agree with its last one."""

import logging
import math
import threading
from collections import deque

_REMEMBERED = 1000
_WARNING_EXPONENT = math.log(1000)
"""Disagreement at the bound itself reaches this in under one sample in a thousand."""

_log = logging.getLogger("fairturn")


class Drift:
    def __init__(self) -> None:
        self._recent: deque[bool] = deque(maxlen=_REMEMBERED)
        self._lock = threading.Lock()
        self._warned = False

    def record(self, name: str, disagreements: list[bool], bound: float | None) -> None:
        with self._lock:
            self._recent.extend(disagreements)
            count, differing = len(self._recent), sum(self._recent)
            message = f"{name} disagrees with the last judge on {differing} of {count} spot checks"
            _log.info("%s", message)
            if bound is None or differing <= bound * count:
                self._warned = False
            elif (
                not self._warned and _chernoff_exponent(differing, count, bound) > _WARNING_EXPONENT
            ):
                self._warned = True
                _log.warning(
                    "%s, over its bound of %g. Calibrate it on recent rollouts.", message, bound
                )


def _chernoff_exponent(differing: int, count: int, bound: float) -> float:
    """If the bound holds, the chance of this many disagreements is under exp(-result)."""
    sides = ((differing, bound), (count - differing, 1 - bound))
    return sum(seen * math.log(seen / (count * share)) for seen, share in sides if seen)
