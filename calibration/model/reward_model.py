"""The judge for a scalar reward model, run in this process."""

import asyncio
import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from ...judge import Judge, JudgeError, Score
from ...judge.llm.transcript import is_blank, is_empty
from ...judge.runtime import shared
from ...judge.settings import spec_folder
from ...parsers import Rollout
from ...parsers.extras import needs_extra
from .encoding import Encoder, Inputs
from .texts import Texts, texts_of

_EMPTY = Score(value=0, reason="no answer")
_LONGEST_BY_DEFAULT = 4096


class RewardModel(Judge):
    """The sigmoid of the model's logit, for the outcome or for each turn."""

    model: str = Field(min_length=1)
    """A folder, or a name on the Hugging Face Hub."""
    inputs: Inputs = "plain"
    """`plain` is the question and the response. `v1` is what `fairturn train` trains on."""
    use_reference: bool = False
    target: Literal["outcome", "turns"] = "outcome"
    max_length: int | None = Field(default=None, ge=48)
    """In tokens. By default the model's own limit, up to 4,096."""
    batch_tokens: int = Field(default=4096, ge=1)
    device: str | None = None
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"

    @field_validator("model")
    @classmethod
    def _beside_the_spec(cls, model: str, info: ValidationInfo) -> str:
        folder = spec_folder(info) / Path(model).expanduser()
        return str(folder.resolve()) if model.startswith((".", "~")) or folder.is_dir() else model

    @field_validator("use_reference")
    @classmethod
    def _can_read_it(cls, use: bool, info: ValidationInfo) -> bool:
        if use and info.data.get("inputs") == "plain":
            raise ValueError("a model with plain inputs was not trained to read a reference")
        return use

    @property
    def needs_reference(self) -> bool:
        return self.use_reference

    @property
    def scores_outcome(self) -> bool:
        return self.target == "outcome"

    @property
    def scores_turns(self) -> bool:
        return self.target == "turns"

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        plans = [self._plan(rollout) for rollout in rollouts]
        texts = [step for plan in plans for step in plan if isinstance(step, Texts)]
        logits = iter(await asyncio.wrap_future(self._worker().submit(texts)) if texts else ())
        scores = [[s if isinstance(s, Score) else _score(next(logits)) for s in p] for p in plans]
        return [Score.skipped(turns=own) if self.scores_turns else own[0] for own in scores]

    def _plan(self, rollout: Rollout) -> list[Texts | Score]:
        self.check(rollout)
        if self.scores_outcome:
            return [_EMPTY if is_empty(rollout) else texts_of(rollout, self.use_reference)]
        plan: list[Texts | Score] = []
        for number, turn in enumerate(rollout.turns, 1):
            if number == len(rollout.turns) and not turn.calls and turn.reply is None:
                plan.append(Score.skipped("the answering turn"))
            elif is_blank(turn.text) and not turn.calls:
                plan.append(_EMPTY)
            else:
                plan.append(texts_of(rollout, self.use_reference, number))
        return plan

    def _worker(self) -> "_Worker":
        # A folder that is trained again must not be scored by the weights that it had before.
        config = Path(self.model, "config.json")
        written = config.stat().st_mtime_ns if config.is_file() else None
        return shared(("reward model", self, written), lambda: _Worker(self))


def _score(logit: float) -> Score:
    if not math.isfinite(logit):
        return Score.undecided("the model's output is not a number")
    return Score(value=(1 + math.tanh(logit / 2)) / 2, details={"logit": logit})


class _Worker:
    """Holds the weights on a thread of its own, and answers all waiting calls together."""

    def __init__(self, judge: RewardModel) -> None:
        self._judge = judge
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="fairturn-reward-model")
        self._waiting: deque[tuple[list[Texts], Future[list[float]]]] = deque()
        self._loaded: tuple[Any, Encoder] | None = None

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
        model, encoder = self._loaded = self._loaded or self._load()
        from .network import predict

        # Equal rollouts are run once, so that rounding cannot give one an advantage.
        distinct = list(dict.fromkeys(texts))
        logits = predict(model, encoder, encoder.encode(distinct), self._judge.batch_tokens)
        found = dict(zip(distinct, logits.tolist(), strict=True))
        return [found[one] for one in texts]

    def _load(self) -> tuple[Any, Encoder]:
        with needs_extra("train", "a reward model"):
            from .network import longest_input, open_model, usual_device
        judge = self._judge
        model, tokenizer = open_model(judge.model, dtype=judge.dtype)
        limit = longest_input(model, tokenizer)
        if (length := judge.max_length or min(limit, _LONGEST_BY_DEFAULT)) > limit:
            raise JudgeError(
                f"max_length is {length}, but {judge.model} reads at most {limit} tokens"
            )
        return model.to(judge.device or usual_device()).eval(), Encoder(
            tokenizer, judge.inputs, length
        )
