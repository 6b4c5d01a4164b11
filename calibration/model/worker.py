"""Holds a reward model's weights on a thread of its own, and answers all waiting calls together."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..._support.extras import needs_extra
from ...judge import JudgeError
from ...judge.loading import one_at_a_time
from .encoding import Encoded, Encoder
from .provenance import weights_digest
from .texts import Texts

if TYPE_CHECKING:
    from .reward_model import RewardModel

Network = Callable[[Sequence[Encoded]], list[float]]

_LONGEST_BY_DEFAULT = 4096
_CPU_BATCH_TOKENS = 1024  # More spills out of the cache, and is slower.
_GPU_BATCH_TOKENS = 16384


class Worker:
    def __init__(self, judge: "RewardModel") -> None:
        self._judge = judge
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
        network, encoder = self._loaded = self._loaded or _load(self._judge)
        # Equal rollouts are run once, so that rounding cannot give one an advantage.
        distinct = list(dict.fromkeys(texts))
        found = dict(zip(distinct, network(encoder.encode(distinct)), strict=True))
        return [found[one] for one in texts]


def _load(judge: "RewardModel") -> tuple[Network, Encoder]:
    with needs_extra("train", "a reward model"), one_at_a_time():
        from .network import input_length, open_model, predict, skip_unread_tokens, usual_device
    if judge.weights and weights_digest(Path(judge.model)) not in (judge.weights, None):
        raise JudgeError(f"{judge.model} has other weights than were calibrated: calibrate again")
    is_int8 = judge.dtype == "int8"
    model, tokenizer = open_model(judge.model, dtype="float32" if is_int8 else judge.dtype)
    length = input_length(judge.model, model, tokenizer, judge.max_length, _LONGEST_BY_DEFAULT)
    encoder = Encoder(tokenizer, judge.inputs, length)
    skip_unread_tokens(model.eval())
    if is_int8:
        with needs_extra("train", "a reward model in int8"):
            from .quantised import Quantised
        return Quantised(judge.model, model, encoder), encoder
    model.to(device := judge.device or usual_device())
    tokens = judge.batch_tokens or (_CPU_BATCH_TOKENS if device == "cpu" else _GPU_BATCH_TOKENS)
    return lambda rows: predict(model, encoder, rows, tokens).tolist(), encoder
