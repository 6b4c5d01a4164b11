"""Holds a reward model's weights on a thread of its own, and answers all waiting calls together."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from .encoding import Encoded, Encoder
from .texts import Texts

Network = Callable[[Sequence[Encoded]], list[float]]


class Worker:
    def __init__(self, load: Callable[[], tuple[Network, Encoder]]) -> None:
        self._load = load
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="fairturn-reward-model")
        self._waiting: deque[tuple[list[Texts], Future[list[float]]]] = deque()
        self._loaded: tuple[Network, Encoder] | None = None

    def submit(self, texts: list[Texts]) -> Future[list[float]]:
        future: Future[list[float]] = Future()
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

    def _logits(self, texts: list[Texts]) -> list[float]:
        network, encoder = self._loaded = self._loaded or self._load()
        # Equal rollouts are run once, so that rounding cannot give one an advantage.
        distinct = list(dict.fromkeys(texts))
        found = dict(zip(distinct, network(encoder.encode(distinct)), strict=True))
        return [found[one] for one in texts]
