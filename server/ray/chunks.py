"""Sends a file's rows to Ray's workers in chunks, and gives their scores in order.

A chunk has 32 to 1,024 rows with groups whole, sized to about 5 seconds or 4 MiB. At most four for
each worker are under way.
"""

import logging
import os
import pickle
import queue
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, count

from ...judge import Judge, JudgeError
from ...judge.files.batches import MAX_BATCH_ROWS, Scored, Scorer
from ...judge.files.units import Unit
from .cluster import check_cluster, connected
from .options import RayOptions
from .packing import pack
from .patches import environment
from .pipeline import CHUNKS_AT_ONCE, Pipeline
from .worker import read_reply

_MAX_CHUNK_ROWS = 1024
_CHUNK_BYTES = 4 * 2**20
_CHUNK_SECONDS = 5
_POLL_SECONDS = 0.02
_GATHER_SECONDS = 0.2
_LOG_LEVEL = "RAY_BACKEND_LOG_LEVEL"

_log = logging.getLogger("fairturn")


@contextmanager
def on_ray(options: RayOptions) -> Iterator[Scorer]:
    """A scorer for one judge. Ray starts with the first row that needs a score."""
    check_cluster(options)
    # Ray Data sets off a false alarm about lost arguments in Ray's core, on each run.
    quiet = {} if _LOG_LEVEL in os.environ else {_LOG_LEVEL: "fatal"}
    with environment(quiet), ExitStack() as stack:
        yield _ChunkScorer(options, stack).score


@dataclass
class _Chunk:
    units: list[Unit]
    rows: int
    content: bytes
    reply: bytes | None = None


class _ChunkScorer:
    """A chunk is kept until its scores are delivered, so nothing that dies can lose it."""

    def __init__(self, options: RayOptions, stack: ExitStack) -> None:
        self._options, self._stack = options, stack
        self._pipeline: Pipeline | None = None
        self._chunks: dict[int, _Chunk] = {}
        self._numbers = count()
        self._size, self._most_chunks = MAX_BATCH_ROWS, 1
        self._stuck_at: int | None = None

    def score(self, judge: Judge, units: Iterator[Unit], deliver: Callable[[Scored], None]) -> None:
        more = True
        input_error: Exception | None = None
        while more or self._chunks:
            taken: list[Unit] = []
            has_room = more and len(self._chunks) < self._most_chunks
            if has_room:
                try:
                    more = _take(taken, units, self._size)
                except Exception as error:  # The rows before it are still worth their scores.
                    more, input_error = False, error
            if taken:
                self._send(judge, taken)
            if self._pipeline or more:
                self._collect(judge, 0 if taken else _POLL_SECONDS)
                self._deliver(deliver)
        if input_error:
            raise input_error

    def _send(self, judge: Judge, units: list[Unit]) -> None:
        pipeline = self._pipeline or self._start(judge)
        number = next(self._numbers)
        chunk = self._chunks[number] = _Chunk(units, sum(map(len, units)), pickle.dumps(units))
        pipeline.send(number, chunk.content)

    def _start(self, judge: Judge) -> Pipeline:
        workers = self._stack.enter_context(connected(self._options))
        self._most_chunks = 2 * CHUNKS_AT_ONCE * workers
        self._pipeline = Pipeline(pack({judge.name: judge}, workers), workers, self._options)
        self._stack.callback(self._pipeline.stop)
        return self._pipeline

    def _collect(self, judge: Judge, seconds: float) -> None:
        replies = self._pipeline.replies if self._pipeline else queue.SimpleQueue()
        try:
            while not isinstance(item := replies.get(timeout=seconds), Exception):
                self._chunks[item[0]].reply, seconds = item[1], 0
        except queue.Empty:
            return
        self._start_again(judge, item)

    def _start_again(self, judge: Judge, error: Exception) -> None:
        """Ray replaces a scoring worker by itself. This is for whatever else has died."""
        unscored = {number: chunk for number, chunk in self._chunks.items() if chunk.reply is None}
        first = next(iter(unscored), None)
        if first is not None and first == self._stuck_at:
            raise JudgeError(
                f"Ray's workers keep dying on the rows from {unscored[first].units[0][0].place} "
                "on: the judge may crash or run out of memory there"
            )
        self._stuck_at = first
        _log.warning("Ray's pipeline broke, and starts again: %s", _cause(error))
        self._stack.close()  # Only leaving Ray is sure to free the old workers' CPUs.
        pipeline = self._start(judge)
        for number, chunk in unscored.items():
            pipeline.send(number, chunk.content)

    def _deliver(self, deliver: Callable[[Scored], None]) -> None:
        for number, chunk in list(self._chunks.items()):
            if chunk.reply is None:
                return
            del self._chunks[number]
            (scores, seconds), error = read_reply(chunk.reply)
            deliver(list(zip(chain.from_iterable(chunk.units), scores, strict=error is None)))
            if error:
                raise error
            # Large chunks spread Ray's overhead; small ones keep output coming and memory low.
            load = max(seconds / _CHUNK_SECONDS, len(chunk.content) / _CHUNK_BYTES, 1 / 4)
            self._size = min(max(int(chunk.rows / load), MAX_BATCH_ROWS), _MAX_CHUNK_ROWS)


def _take(taken: list[Unit], units: Iterator[Unit], size: int) -> bool:
    """Add whole units, and tell whether there may be more. An empty one means none just now."""
    deadline = time.monotonic() + _GATHER_SECONDS
    for unit in units:
        if unit:
            taken.append(unit)
            if (size := size - len(unit)) <= 0:
                return True
        elif taken and time.monotonic() < deadline:  # Else a fast pipe would give tiny chunks.
            time.sleep(_POLL_SECONDS / 10)
        else:
            return True
    return False


def _cause(error: Exception) -> str:
    """Ray's own message may be a whole traceback."""
    cause = getattr(error, "cause", None) or error
    return f"{type(cause).__name__}: {cause}".splitlines()[0][:200]
