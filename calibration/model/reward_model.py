"""The judge for a scalar reward model, run in this process or by a server."""

import asyncio
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from ..._support.runtime import shared
from ..._support.warn import warn_once
from ...judge import Judge, Score
from ...judge.llm.transcript import is_blank, is_empty
from ...judge.score import total_usage
from ...judge.settings import spec_folder
from ...judge.spec import FOLDER_SPEC
from ...judge.spec_file import read_spec_file
from ...parsers import DataError, Rollout
from ...parsers.answers.maths.sympy_pool import map_without_waiting
from ...parsers.json_values import encodable
from .encoding import Inputs
from .findings import texts_in
from .loading import LONGEST_BY_DEFAULT, Dtype, load_network
from .logits import ROUNDED, SQUASHED, LogitRange, share_of_range, sigmoid, warn_of_ties
from .non_answers import glues_guesses, is_bare_list, only_echoes
from .served import ServedSettings, served_logits
from .step_inputs import LAYOUTS, Solution, StepInputs, without_marks
from .texts import Texts, step_of, texts_of
from .worker import Worker

_EMPTY = Score(value=0, reason="no answer")
_LISTED = Score.undecided("the reference is one item of a list, which may be guesses")
_TOO_LATE = Score.undecided("the step ends past max_length")
_AS_TRAINED = ("inputs", "use_reference", "target", "max_length")


class RewardModel(ServedSettings, Judge):
    """The model's logit as a score, by a sigmoid or a straight line, for the outcome or each turn.

    >>> RewardModel(model="Skywork/Skywork-Reward-V2-Qwen3-0.6B", device="cpu").name
    'reward_model'
    """

    model: str = Field(min_length=1)
    """A folder, or a name on the Hugging Face Hub. With `base_url`, the name that is served.
    A model with no trained scoring head is refused. A folder from `fairturn train` gives the
    defaults of `inputs`, `use_reference`, `target` and `max_length`, but not its calibration."""
    scale: float = Field(default=1.0, gt=0, allow_inf_nan=False)
    """The logit is divided by this before the sigmoid. That keeps large ones in order, but it
    still narrows their gaps."""
    logit_range: LogitRange | None = None
    """The logits that score 0 and 1, such as `[-40, 40]`. Scores lie on a straight line between
    them, in place of the sigmoid, and so keep the logits' order and gaps. A logit outside the
    range counts as the nearer end, with a warning."""
    inputs: Inputs | StepInputs = "plain"
    """`plain` is the question and the response. `v2` is what `fairturn train` trains on: it adds
    the reference, and what the verifier finds. `v1` is that of earlier folders.

    The others are the layouts of published process reward models, which score steps.
    """
    use_reference: bool = False
    """Whether a model from `fairturn train` reads the reference."""
    target: Literal["outcome", "turns"] = "outcome"
    """Whether the model scores the outcome or each turn."""
    max_length: int | None = Field(default=None, ge=48)
    """The most tokens in an input. By default it is the model's own limit, up to 4,096."""
    batch_tokens: int | None = Field(default=None, ge=1)
    """The most tokens in a padded batch. By default it is 1,024 on a CPU, and 16,384 on a GPU."""
    device: str | None = None
    """A torch device, such as `cuda:1`. By default it is a GPU if there is one."""
    dtype: Dtype = "float32"
    """`int8` runs on the CPU under ONNX Runtime, for up to 500 million weights. Each process
    converts the model as it loads, which takes seconds for MiniLM and over half a minute for
    ModernBERT-base. Some models lose much accuracy in 8 bits, so bench one first. A score is
    exactly the same alone and in a batch in `int8`, and within 0.0001 in `float32`."""
    early_exit: bool = False
    """In `int8`, a row that an earlier layer is sure is good skips the rest. It needs a model
    that `fairturn train` made from a BERT or RoBERTa. With another `dtype` it has no effect."""
    weights: str | None = None
    """A digest of the weights, which calibration writes. A folder with other weights is refused."""

    @model_validator(mode="before")
    @classmethod
    def _read_as_trained(cls, given: Any, info: ValidationInfo) -> Any:
        """Defaults come from the folder's spec: another layout would give wrong scores silently."""
        if not isinstance(given, Mapping):
            return given
        if "inputs" in given:
            return {"target": "turns", **given} if str(given["inputs"]) in LAYOUTS else given
        file = spec_folder(info) / Path(str(given.get("model"))).expanduser() / FOLDER_SPEC
        spec = read_spec_file(file) if file.is_file() else None
        while isinstance(spec, Mapping) and "judge" in spec:
            spec = spec["judge"]
        own = spec if isinstance(spec, Mapping) else {}
        return {name: own[name] for name in _AS_TRAINED if name in own} | dict(given)

    @model_validator(mode="after")
    def _has_one_map(self) -> Self:
        if self.logit_range and self.scale != 1:
            raise ValueError("scale belongs to the sigmoid, which logit_range replaces: remove it")
        return self

    @model_validator(mode="after")
    def _int8_is_for_cpus(self) -> Self:
        if self.dtype == "int8" and self.device not in (None, "cpu"):
            raise ValueError(f"int8 runs on the CPU: for {self.device}, choose another dtype")
        return self

    @model_validator(mode="after")
    def _fits_a_step_model(self) -> Self:
        if self.inputs in LAYOUTS and self.target != "turns":
            raise ValueError(f"{self.inputs} scores steps: combine it with a judge of the outcome")
        if self.inputs in LAYOUTS and self.dtype == "int8":
            raise ValueError(f"{self.inputs} does not run in int8: choose another dtype")
        return self

    @model_validator(mode="after")
    def _fits_a_server(self) -> Self:
        if self.base_url and self.inputs != "plain":
            raise ValueError(f"a served model takes plain inputs, not {self.inputs}")
        for name in ("batch_tokens", "device", "dtype") if self.base_url else ():
            if getattr(self, name) != RewardModel.model_fields[name].default:
                raise ValueError(f"{name} does not apply to a model with a base_url")
        return self

    @field_validator("model", "tokenizer")
    @classmethod
    def _beside_the_spec(cls, model: str | None, info: ValidationInfo) -> str | None:
        if model is None or (info.field_name == "model" and info.data.get("base_url")):
            return model
        folder = spec_folder(info) / Path(model).expanduser()
        return str(folder.resolve()) if model.startswith((".", "~")) or folder.is_dir() else model

    @field_validator("use_reference")
    @classmethod
    def _can_read_it(cls, use: bool, info: ValidationInfo) -> bool:
        if use and (inputs := info.data.get("inputs", "v1")) not in ("v1", "v2"):
            raise ValueError(f"a model with {inputs} inputs was not trained to read a reference")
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

    def check(self, rollout: Rollout) -> None:
        super().check(rollout)
        if self.inputs in LAYOUTS and rollout.turns and _is_answer(rollout, len(rollout.turns)):
            raise DataError(f"{self.inputs} scores steps: cut the reply with steps=True or --steps")

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        if any(rollout.has_images for rollout in rollouts):
            warn_once("reward_model reads only text, and grades without the images.")
        if self.inputs in LAYOUTS:
            return await self._score_steps(rollouts, self.inputs)
        # In a thread, since the verifier may wait for sympy.
        plans = await asyncio.to_thread(map_without_waiting, self._plan, rollouts)
        texts = [step for plan in plans for step in plan if isinstance(step, Texts)]
        found = iter(await self._score_texts(texts) if texts else ())
        scores = [[s if isinstance(s, Score) else next(found) for s in p] for p in plans]
        if self.scores_outcome:
            return [own[0] for own in scores]
        return [Score.skipped(turns=own, usage=total_usage(own)) for own in scores]

    async def _score_texts(self, texts: list[Texts]) -> list[Score]:
        if self.base_url is None:
            logits = await asyncio.wrap_future(self._worker().submit(texts))
            self._warn_of_ties(logits)
            return list(map(self._score, logits))
        found = await served_logits(self, self.model, texts, self.max_length, LONGEST_BY_DEFAULT)
        self._warn_of_ties(one for one, _ in found if not isinstance(one, Score))
        return [
            (one if isinstance(one, Score) else self._score(one)).model_copy(update={"usage": used})
            for one, used in found
        ]

    def _score(self, logit: float) -> Score:
        if not math.isfinite(logit):
            return Score.undecided("the model's output is not a number")
        ends = self.logit_range
        value = share_of_range(logit, ends) if ends else sigmoid(logit / self.scale)
        return Score(value=value, details={"logit": logit})

    def _warn_of_ties(self, logits: Iterable[float]) -> None:
        # The other layouts give probabilities, which are meant to come close to 0 and 1.
        limit = SQUASHED if self.inputs == "plain" else ROUNDED
        warn_of_ties(self.model, logits, self.logit_range, limit * self.scale)

    async def _score_steps(self, rollouts: Sequence[Rollout], inputs: StepInputs) -> list[Score]:
        """One pass over a rollout gives the scores of all its steps."""
        for rollout in rollouts:
            self.check(rollout)
        said = [[without_marks(step_of(turn), inputs) for turn in one.turns] for one in rollouts]
        solutions = [
            Solution(encodable(rollout.question), tuple(filterfalse(is_blank, steps)))
            for rollout, steps in zip(rollouts, said, strict=True)
        ]
        found = await asyncio.wrap_future(self._worker().submit(solutions)) if solutions else []
        self._warn_of_ties(chain.from_iterable(found))
        scores = []
        for steps, logits in zip(said, found, strict=True):
            own = map(self._score, logits)
            turns = [_EMPTY if is_blank(step) else next(own, _TOO_LATE) for step in steps]
            scores.append(Score.skipped(turns=turns))
        return scores

    def _plan(self, rollout: Rollout) -> list[Texts | Score]:
        self.check(rollout)
        if self.scores_outcome:
            rollout = rollout.uncut()
            if is_empty(rollout) or only_echoes(rollout):
                return [_EMPTY]
            if self.use_reference and is_bare_list(rollout):
                return [_LISTED]
            texts = texts_in(self.inputs, rollout, self.use_reference)
            return [_LISTED if texts.findings and glues_guesses(rollout, texts) else texts]
        plan: list[Texts | Score] = []
        for number, turn in enumerate(rollout.turns, 1):
            if _is_answer(rollout, number):
                plan.append(Score.skipped("the answering turn"))
            elif is_blank(turn.text) and not turn.calls:
                plan.append(_EMPTY)
            else:
                plan.append(texts_of(rollout, self.use_reference, number))
        return plan

    def _worker(self) -> Worker:
        # A folder that is trained again must not be scored by the weights that it had before.
        config = Path(self.model, "config.json")
        written = config.stat().st_mtime_ns if config.is_file() else None
        return shared(("reward model", self, written), lambda: Worker(partial(load_network, self)))


def _is_answer(rollout: Rollout, number: int) -> bool:
    """Whether the turn is a whole final reply, which the outcome already pays for."""
    turn = rollout.turns[number - 1]
    is_last = number == len(rollout.turns)
    return is_last and not turn.calls and turn.reply is None and turn.step is None
