"""Equal requests that are under way at once share one call."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from .retries import Sent


@dataclass(slots=True)
class _Flight:
    task: asyncio.Task[Sent]
    waiting: int = 0
    """How many batches want it."""


class Flights:
    """Used on the I/O loop only."""

    def __init__(self) -> None:
        self._flights: dict[str, _Flight] = {}

    async def join(
        self, keys: Iterable[str], start: Callable[[str], Coroutine[Any, Any, Sent]]
    ) -> dict[str, Sent]:
        """Wait for each key's call, and start those that nobody has."""
        flights = {key: self._flights.get(key) or self._take_off(key, start(key)) for key in keys}
        for flight in flights.values():
            flight.waiting += 1
        try:
            if tasks := [flight.task for flight in flights.values()]:
                # Unlike `gather`, `wait` cancels nothing that another batch may still want.
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
                for task in done:
                    task.result()
            return {key: flight.task.result() for key, flight in flights.items()}
        finally:
            for key, flight in flights.items():
                flight.waiting -= 1
                if not flight.waiting:
                    flight.task.cancel()
                    self._land(key, flight.task)

    def _take_off(self, key: str, call: Coroutine[Any, Any, Sent]) -> _Flight:
        flight = self._flights[key] = _Flight(asyncio.create_task(call))
        flight.task.add_done_callback(partial(self._land, key))
        return flight

    def _land(self, key: str, task: asyncio.Task[Sent]) -> None:
        if key in self._flights and self._flights[key].task is task:
            del self._flights[key]
        if task.done() and not task.cancelled():
            task.exception()  # One error is raised for the batch; do not log the others.
