"""Runs the model on a thread of its own, and answers requests in batches."""

import asyncio
import json
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import TYPE_CHECKING

from ...._support.extras import needs_extra
from ...._support.runtime import shared
from ...errors import JudgeError
from ...loading import one_at_a_time
from ..base import Provider, Reply, Request
from ..settings import ModelSettings
from .weights import Weights, find_weights

if TYPE_CHECKING:
    from .model import LocalModel

_MOST_UNEQUAL = 1.5


class HuggingFace(Provider):
    in_process = True
    takes_images = True
    takes_raw = True

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        name, device = settings.model_name, settings.device
        self._weights = find_weights(name)
        self._worker = shared(("hf", name, device), lambda: _Worker(device))

    @property
    def identity(self) -> str:
        return self._weights.identity

    def is_current(self) -> bool:
        with suppress(JudgeError, OSError):
            return find_weights(self.settings.model_name) == self._weights
        return False

    async def complete(self, request: Request) -> Reply:
        size = len(json.dumps([request.messages, request.tools], ensure_ascii=False))
        job = _Job(request, self.settings, self._weights, size)
        self._worker.submit(job)
        return await asyncio.wrap_future(job.future)


@dataclass(frozen=True, slots=True, eq=False)
class _Job:
    request: Request
    settings: ModelSettings
    weights: Weights
    size: int
    future: Future[Reply] = field(default_factory=Future)


class _Worker:
    """Holds one copy of the weights, and answers the waiting requests in batches."""

    def __init__(self, device: str | None) -> None:
        self._device = device
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="fairturn-hf")
        self._arrivals: SimpleQueue[_Job] = SimpleQueue()
        self._waiting: list[_Job] = []
        self._models: dict[Weights, LocalModel] = {}

    def submit(self, job: _Job) -> None:
        self._arrivals.put(job)
        self._thread.submit(self._work)

    def _work(self) -> None:
        if not self._collect():
            return
        weights = self._waiting[0].weights
        try:
            model = self._model(weights)
        except Exception as error:
            for job in self._take([job for job in self._waiting if job.weights == weights]):
                job.future.set_exception(error)
            return
        # The oldest always goes, so that none waits for ever; with it, those nearest in length.
        alike = [job for job in self._collect() if job.weights == weights]
        size = alike[0].size if alike else 0
        alike = [job for job in alike if 1 / _MOST_UNEQUAL <= job.size / size <= _MOST_UNEQUAL]
        alike.sort(key=lambda job: abs(job.size - size))
        _answer(model, self._take(alike[: model.batch_size]))

    def _collect(self) -> list[_Job]:
        while not self._arrivals.empty():
            self._waiting.append(self._arrivals.get())
        self._waiting = [job for job in self._waiting if not job.future.cancelled()]
        return self._waiting

    def _take(self, jobs: list[_Job]) -> list[_Job]:
        self._waiting = [job for job in self._waiting if job not in jobs]
        return [job for job in jobs if job.future.set_running_or_notify_cancel()]

    def _model(self, weights: Weights) -> "LocalModel":
        if weights not in self._models:
            with needs_extra("train", "an hf/ model"), one_at_a_time():
                from .model import LocalModel
            self._models.clear()
            self._models[weights] = LocalModel(weights, self._device)
        return self._models[weights]


def _answer(model: "LocalModel", jobs: list[_Job]) -> None:
    try:
        replies = model.answer([(job.request, job.settings) for job in jobs])
    except Exception as error:
        if len(jobs) == 1:
            jobs[0].future.set_exception(error)
            return
    else:
        for job, reply in zip(jobs, replies, strict=True):
            job.future.set_result(reply)
        return
    for job in jobs:  # One may be at fault, or they may fit in memory only one by one.
        _answer(model, [job])
