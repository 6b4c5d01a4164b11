"""Holds a reward model's weights on a thread of its own, and answers all waiting calls together."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any

Network = Callable[[Sequence[Any]], Sequence[Any]]
"""Gives the logits of each input."""


class Worker:
    def __init__(self, load: Callable[[], Network]) -> None:
        self._load = load
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="fairturn-reward-model")
        self._waiting: deque[tuple[Sequence[Hashable], Future[list[Any]]]] = deque()
        self._network: Network | None = None

    def submit(self, texts: Sequence[Hashable]) -> Future[list[Any]]:
        future: Future[list[Any]] = Future()
        self._waiting.append((texts, future))
        self._thread.submit(self._work)
        return future

    def _work(self) -> None:
        jobs = [self._waiting.popleft() for _ in range(len(self._waiting))]
        jobs = [job for job in jobs if job[1].set_running_or_notify_cancel()]
        try:
            logits = iter(self._logits([one for texts, _ in jobs for one in texts]) if jobs else ())
        except Exception as error:
            for _, future in jobs:
                future.set_exception(error)
        else:
            for texts, future in jobs:
                future.set_result(list(islice(logits, len(texts))))

    def _logits(self, texts: Sequence[Hashable]) -> list[Any]:
        network = self._network = self._network or self._load()
        # Equal rollouts are run once, so that rounding cannot give one an advantage.
        distinct = list(dict.fromkeys(texts))
        found = dict(zip(distinct, network(distinct), strict=True))
        return [found[one] for one in texts]
