"""How many tries may be under way: halved on a 429, and regained by successes."""

import asyncio
import time

_GAIN = 0.2


class Window:
    """Used on the I/O loop only."""

    def __init__(self, most: int) -> None:
        self._most, self._size, self._busy = most, float(most), 0
        self.successes = 0
        self._narrowed = self._shut_until = 0.0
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

    async def __aexit__(self, *_: object) -> None:
        self._busy -= 1
        self._freed.set()

    def widen(self) -> None:
        self.successes += 1
        self._size = min(self._size + _GAIN, self._most)

    def narrow(self, started: float, pause: float) -> None:
        """A try that began at `started` was throttled. Those sent together count as one."""
        now = time.monotonic()
        self._shut_until = max(self._shut_until, now + pause)
        if started >= self._narrowed:
            self._size, self._narrowed = max(min(self._size, self._busy) / 2, 1), now
