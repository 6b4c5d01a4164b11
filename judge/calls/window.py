"""How many tries may be under way: one fewer for each 429, regained by successes."""

import asyncio
import time

_GAIN = 0.25
"""For each success. So 429s that come at random, to under a fifth of tries, cost no speed."""
_CALM = 20
"""After this many successes in a row, each adds a whole try."""


class Window:
    """Used on the I/O loop only."""

    def __init__(self, most: int) -> None:
        self._most, self._size, self._busy = most, float(most), 0
        self.successes = 0
        self._peak = self._in_a_row = 0
        self._shut_until = 0.0
        self._queue, self._freed = asyncio.Lock(), asyncio.Event()

    async def __aenter__(self) -> None:
        async with self._queue:
            while True:
                if (wait := self._shut_until - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                elif self._busy >= int(self._size):
                    self._freed.clear()
                    await self._freed.wait()
                else:
                    break
            self._busy += 1
            self._peak = max(self._peak, self._busy)

    async def __aexit__(self, *_: object) -> None:
        self._busy -= 1
        self._freed.set()

    def widen(self) -> None:
        self.successes += 1
        self._in_a_row += 1
        self._size = min(self._size + (1 if self._in_a_row > _CALM else _GAIN), self._most)

    def narrow(self, pause: float) -> None:
        """A try was throttled. Room that was never used does not count."""
        self._shut_until = max(self._shut_until, time.monotonic() + pause)
        self._size, self._in_a_row = max(min(self._size, self._peak) - 1, 1), 0
