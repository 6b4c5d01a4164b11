"""Keeps a judge busy with overlapping batches, and hands back their scores in order."""

import asyncio
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from ..._support.runtime import run_sync
from ...parsers.data.reader import Row
from ..base import Judge, checked_scores
from ..calls.context import calling
from ..score import Score
from .units import Unit

MAX_BATCH_ROWS = 32
MAX_ROWS_IN_FLIGHT = 1024

Scored = list[tuple[Row, Score]]
Scorer = Callable[[Judge, Iterator[Unit], Callable[[Scored], None]], None]
"""Scores every unit, somewhere, and delivers the scores in order."""

_SLOW_SECONDS = 0.2
_POLL_SECONDS = 0.01
_LOOP_TURNS = 30  # Enough for nested judges that never wait to finish a batch.


def score_here(judge: Judge, units: Iterator[Unit], deliver: Callable[[Scored], None]) -> None:
    run_sync(score_in_order(judge, units, deliver))


async def score_in_order(
    judge: Judge, units: Iterator[Unit], deliver: Callable[[Scored], None]
) -> None:
    """Score every unit. An empty one means that the input has nothing more just now."""
    running: deque[asyncio.Task[Scored]] = deque()
    in_flight, size, more = 0, 1, True
    input_error: Exception | None = None
    try:
        while more or running:
            batch: Unit = []
            if more and (in_flight < MAX_ROWS_IN_FLIGHT or len(running) < 2):
                try:
                    more = _fill(batch, units, size)
                except Exception as error:  # The rows before it are still worth their scores.
                    more, input_error = False, error
            if batch:
                in_flight += len(batch)
                with calling(streaming=True):
                    running.append(asyncio.create_task(_score(judge, batch)))
                # A slow judge that blocks the loop gets small batches, so that output keeps coming.
                blocked = await _let_run(running[-1]) > _SLOW_SECONDS
                size = max(size // 2, 1) if blocked else min(size * 2, MAX_BATCH_ROWS)
            elif running:
                await asyncio.wait([running[0]], timeout=_POLL_SECONDS if more else None)
            elif more:
                await asyncio.sleep(_POLL_SECONDS)
            while running and running[0].done():
                scored = running.popleft().result()
                in_flight -= len(scored)
                deliver(scored)
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
    if input_error:
        raise input_error


def _fill(batch: Unit, units: Iterator[Unit], size: int) -> bool:
    """Add rows to the batch, and tell whether there may be more."""
    for unit in units:
        batch.extend(unit)
        if not unit or len(batch) >= size:
            return True
    return False


async def _let_run(task: asyncio.Task[Scored]) -> float:
    start = time.monotonic()
    for _ in range(_LOOP_TURNS):
        if task.done():
            break
        await asyncio.sleep(0)
    return time.monotonic() - start


async def _score(judge: Judge, rows: list[Row]) -> Scored:
    rollouts = [row.rollout for row in rows if row.rollout is not None]
    scores = await checked_scores(judge, rollouts) if rollouts else []
    remaining = iter(scores)
    return [(row, Score.failed(row.error) if row.error else next(remaining)) for row in rows]


def without_waiting(units: Iterable[Unit]) -> Iterator[Unit]:
    """Read a pipe in a thread, and give an empty unit whenever it has nothing yet."""
    ready: queue.Queue[Unit | Exception | None] = queue.Queue(8 * MAX_BATCH_ROWS)

    def read() -> None:
        try:
            for unit in units:
                ready.put(unit)
            ready.put(None)
        except Exception as error:
            ready.put(error)

    threading.Thread(target=read, name="fairturn-read", daemon=True).start()
    while (item := [] if ready.empty() else ready.get()) is not None:
        if isinstance(item, Exception):
            raise item
        yield item
