"""Bounds the work in flight, so that overload is refused at once and nothing piles up."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .options import ServerOptions
from .refusals import RefusalError

_RETRY_SECONDS = 1


@dataclass
class Share:
    """What one request holds."""

    rows: int = 0
    size: int = 0


class Capacity:
    def __init__(self, options: ServerOptions) -> None:
        self._options, self._lock = options, threading.Lock()
        self.used = Share()

    @contextmanager
    def share(self) -> Iterator[Share]:
        share = Share()
        try:
            self.grow(share, rows=1)
            yield share
        finally:
            self.grow(share, rows=-share.rows, size=-share.size)

    def grow(self, share: Share, *, rows: int = 0, size: int = 0) -> None:
        """Rows are refused only once the limit is met, or small requests would starve big ones."""
        with self._lock:
            used, options = self.used, self._options
            if (rows > 0 and used.rows - share.rows >= options.max_pending_rows) or (
                size > 0 and used.size + size > options.max_pending_bytes
            ):
                raise RefusalError("overloaded", "the server is at its capacity", _RETRY_SECONDS)
            for one in (share, used):
                one.rows += rows
                one.size += size
