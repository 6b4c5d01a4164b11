"""A Ray Data pipeline that this process feeds while it runs.

Ray Data reads files, but our rows may come from a pipe or a resumed run. So chunks go to a
queue actor, one task streams them out of it, and a pool of actors scores them.
"""

import logging
import pickle
import queue
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow
import ray
import ray.data
from ray.util.queue import Queue

from ...judge import Score
from ...judge.files.batches import score_in_order
from .options import RayOptions
from .packing import PackedJudges
from .worker import keep_messages, on_judging_loop, start_fault, write_reply

CHUNKS_AT_ONCE = 2
"""On each worker, so that a model's last replies for one chunk overlap with the next."""

_TASK_RETRIES = 2
_STOP_SECONDS = 10


class Pipeline:
    def __init__(self, packed: PackedJudges, workers: int, options: RayOptions) -> None:
        self._queue = Queue(actor_options={"num_cpus": 0})
        self.replies: queue.SimpleQueue[tuple[int, bytes] | Exception] = queue.SimpleQueue()
        """Each chunk's number and reply, in any order, until an error ends the pipeline."""
        chunks = ray.data.from_items([0])
        _configure(chunks.context)
        # A second try could not give the chunks that the first has taken.
        chunks = chunks.map_batches(
            partial(_stream, self._queue), batch_format="pyarrow", num_cpus=0, max_retries=0
        )
        pool = ray.data.ActorPoolStrategy(
            size=workers,
            max_tasks_in_flight_per_actor=CHUNKS_AT_ONCE,
            max_concurrent_calls_per_actor=CHUNKS_AT_ONCE,
            enable_true_multi_threading=True,
        )
        replies = chunks.map_batches(
            ScoringWorker,
            fn_constructor_args=[packed],
            batch_format="pyarrow",
            compute=pool,
            max_task_retries=_TASK_RETRIES,
            **options.resources,
        )
        self._reader = threading.Thread(target=self._read, args=[replies], daemon=True)
        self._reader.start()

    def send(self, number: int, chunk: bytes) -> None:
        # `put` would wait, and raise if the actor has died. `replies` reports that.
        self._queue.actor.put.remote((number, chunk))  # pyright: ignore

    def stop(self) -> None:
        """At once, so that nobody pays for scores that will not be written."""
        with suppress(Exception):
            self._queue.shutdown(force=True)
        self._reader.join(_STOP_SECONDS)

    def _read(self, replies: ray.data.Dataset) -> None:
        try:
            for table in replies.iter_batches(
                batch_size=None, batch_format="pyarrow", prefetch_batches=0
            ):
                for message in _messages(table):
                    self.replies.put(message)
        except Exception as error:
            self.replies.put(error)


def _configure(context: ray.data.DataContext) -> None:
    context.target_max_block_size = 1  # No chunk waits to share a block with the next.
    context.execution_no_progress_timeout_s = -1  # A pipe may be silent for hours.
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    # Nothing else bounds the retries of a chunk that kills each worker.
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    for handler in logging.getLogger("ray.data").handlers:
        if handler.name == "console":  # Its log files still get everything.
            handler.setLevel(logging.CRITICAL)


def _stream(chunks: Queue, _: object) -> Iterator[pyarrow.Table]:
    while True:
        yield _table(*chunks.get())


class ScoringWorker:
    def __init__(self, packed: PackedJudges) -> None:
        keep_messages()
        self._fault: Exception | None = None
        try:
            [self._judge] = packed.open().values()
        except Exception as error:
            self._fault = start_fault(error)

    def __call__(self, table: pyarrow.Table) -> Iterator[pyarrow.Table]:
        for number, chunk in _messages(table):
            yield _table(number, self._reply(chunk))

    def _reply(self, chunk: bytes) -> bytes:
        """The scores up to any error, and the seconds that they took."""
        scores: list[Score] = []
        started, fault = time.monotonic(), self._fault
        if fault is None:
            scoring = score_in_order(
                self._judge,
                iter(pickle.loads(chunk)),
                lambda scored: scores.extend(score for _, score in scored),
            )
            try:
                on_judging_loop(scoring).result()
            except Exception as error:
                fault = error
        return write_reply((scores, time.monotonic() - started), fault)


def _table(number: int, content: bytes) -> pyarrow.Table:
    column = pyarrow.array([content], pyarrow.large_binary())
    return pyarrow.table({"number": [number], "content": column})


def _messages(table: Any) -> Iterator[tuple[int, bytes]]:
    return ((row["number"], row["content"]) for row in table.to_pylist())
