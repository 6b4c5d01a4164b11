"""Whether a user's function is still finishing rollouts."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Progress:
    """The rollouts that wait for a function in this process. `fairturn serve` reads it."""

    def __init__(self) -> None:
        self._waiting: set[object] = set()
        self._since = 0.0

    @property
    def seconds(self) -> float:
        """For how long rollouts have waited, and none has been finished."""
        return time.monotonic() - self._since if self._waiting else 0.0

    @contextmanager
    def waiting_for_one(self) -> Iterator[None]:
        if not self._waiting:
            self._since = time.monotonic()
        self._waiting.add(token := object())
        try:
            yield
        finally:
            self._since = time.monotonic()
            self._waiting.remove(token)
