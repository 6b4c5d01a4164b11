"""The user's own function as a judge."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    Field,
    FiniteFloat,
    JsonValue,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from ..._support.runtime import gather
from ..._support.warn import warn_once
from ...parsers import Rollout
from ...parsers.json_values import as_json
from ...parsers.rollouts.inputs import is_missing, plain
from ..base import Judge, as_seen_by
from ..errors import FunctionError, JudgeError
from ..imports import anchor, import_object, import_path, path_for_spec
from ..score import Score, spread_fault
from ..settings import spec_folder
from .function_calls import Caller, RaisedError, TimedOutError
from .function_progress import Progress
from .trainer_arguments import Keywords, Style, style_of

_ROUNDING = 1e-6  # 0.1 + 0.2 is over 0.3, and float32 errs by more.
_WRONG_FORM = (TypeError, AttributeError)  # What text raises in place of messages, and the reverse.


class Function(Judge):
    """Calls your function, sync or async, which maps a `Rollout` to a number or a `Score`.

    A reward function that was written for TRL or verl is called as that trainer calls it.

    >>> from fairturn.parsers import read_rollout
    >>> brief = Function(call=lambda rollout: len(rollout.final_text) <= 5, timeout=10)
    >>> [s.value for s in brief.run([read_rollout("2+2?", text) for text in ("4", "It is 4.")])]
    [1.0, 0.0]
    """

    call: str | Callable[..., Any]
    """Where to find the function, as `file.py:name` or `module:name`, or the function itself. A
    lambda or closure runs, but cannot be pickled or written to a spec.
    """
    on_error: Literal["raise", "undecided"] = "raise"
    """What happens when the function raises: the run stops, or the rollout is `undecided` and earns
    no credit. It is never neutral, since the policy may have caused the error. `JudgeError` and
    `DataError` always stop the run.
    """
    threads: int = Field(default=0, ge=0, le=1024)
    """Run the function in this many threads. Use it for a function that blocks or calls
    `asyncio.run`. With 0, the function runs on the judge's event loop.
    """
    turns: bool = False
    """Declares that the function's scores have `turns`, with one score for each turn. `cascade`,
    `gate` and `reward_function` refuse turn scores that were not declared.
    """
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """The seconds allowed for one call, not counting its wait for a thread. A rollout that takes
    longer is `undecided`, whatever `on_error` says.

    With a timeout, each call of a sync function gets a new thread, so it cannot use signals. Calls
    run one at a time, or `threads` at a time. A call that times out is left running, but delays
    neither later calls nor the exit of the process. An async function is cancelled at its next
    `await`, so it must not block.
    """
    style: Style | None = None
    """The calling convention. If unset, a parameter named `completions`, `prompts` or
    `completion_ids` means `trl`, one named `solution_str` means `verl`, and anything else means
    `rollout`.
    """
    range: tuple[FiniteFloat, FiniteFloat] = (0.0, 1.0)
    """The function's lowest and highest values, which become 0 and 1. If that changes a value,
    `details["raw"]` keeps the original.
    """
    clip: bool = False
    """Whether a finite value outside `range` counts as the nearer end. If not, it raises
    `JudgeError`.
    """
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    """Further keyword arguments for each call, like verl's `reward_kwargs`."""
    reference_as: str | None = None
    """The keyword under which a TRL function wants the reference. Usual names such as `answer` and
    `solution` get it anyway, unless the row still has a column of that name.
    """
    completions: Literal["text", "messages"] | None = None
    """Whether a TRL function is given texts or lists of messages. If unset, a `list[str]` or
    `list[list[...]]` annotation decides. Without an annotation, the function gets messages if the
    completion came as messages, or if the prompt has a system message or earlier turns.
    """
    tokenizer: str | None = None
    """A folder or Hugging Face name of a tokenizer, which makes a TRL function's `completion_ids`
    from the text, with no end token. Without it, reading `completion_ids` raises an error.
    """

    @field_validator("call")
    @classmethod
    def _can_be_imported(cls, call: str | Callable[..., Any], info: ValidationInfo) -> Any:
        if isinstance(call, str):
            import_object(call := anchor(call, spec_folder(info)))
        return call

    @field_validator("tokenizer")
    @classmethod
    def _beside_the_spec(cls, name: str | None, info: ValidationInfo) -> str | None:
        path = spec_folder(info) / Path(name or "").expanduser()
        return str(path.resolve()) if name and path.exists() else name

    @model_validator(mode="after")
    def _fits_the_function(self) -> Self:
        if not 0 < self.range[1] - self.range[0] < math.inf:
            raise ValueError("range: give the lowest value, and then a higher one")
        try:
            style = self._style
            with suppress(ValueError):  # A compiled function may have no signature to check.
                signature = inspect.signature(self._function)
                if style == "rollout":
                    signature.bind(None, **self.arguments)
                else:
                    signature.bind_partial(**self.arguments)
        except TypeError as error:
            raise ValueError(
                "call: needs a function of one argument, a Rollout, or one for TRL or verl, "
                f"that takes any arguments given (or set its style): {error}"
            ) from None
        if style != "trl" and (self.reference_as or self.completions or self.tokenizer):
            raise ValueError("reference_as, completions and tokenizer are for TRL's functions")
        if style != "rollout" and self.turns:
            raise ValueError(f"turns: a function for {style} scores only the outcome")
        return self

    @field_serializer("call")
    def _as_path(self, call: str | Callable[..., Any]) -> str:
        return path_for_spec(call)

    @property
    def _function(self) -> Callable[..., Any]:
        return import_object(self.call) if isinstance(self.call, str) else self.call

    @property
    def _style(self) -> Style:
        return self.style or style_of(self._function)

    @property
    def _keywords(self) -> Keywords:
        return Keywords(
            self._function, self.arguments, self.reference_as, self.completions, self.tokenizer
        )

    @property
    def _path(self) -> str:
        return self.call if isinstance(self.call, str) else import_path(self.call)

    @property
    def name(self) -> str:
        name = self._path.rpartition(":")[2].rpartition(".")[2]
        return name if name.isidentifier() else "function"

    @property
    def scores_turns(self) -> bool:
        return self.turns

    @property
    def _caller(self) -> Caller:
        return Caller(self._function, self._path, self.threads, self.timeout)

    @property
    def progress(self) -> Progress:
        return self._caller.progress

    def check(self, rollout: Rollout) -> None:
        if (style := self._style) != "rollout":
            self._keywords.check(rollout, style)

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        if self._style != "trl" or type(self).score is not Function.score:
            return await super().score_many(rollouts)
        rollouts, scores = as_seen_by(self, rollouts), {}
        for form, places in self._keywords.by_form(rollouts).items():
            found = await self._score_batch([rollouts[place] for place in places], form)
            scores.update(zip(places, found, strict=True))
        return [scores[place] for place, _ in enumerate(rollouts)]

    async def score(self, rollout: Rollout) -> Score:
        if (style := self._style) == "trl":
            [form] = self._keywords.by_form([rollout])
            return (await self._score_batch([rollout], form))[0]
        try:
            if style == "verl":
                result = await self._caller.result(**self._keywords.for_verl(rollout))
            else:
                result = await self._caller.result(rollout, **self.arguments)
        except (TimedOutError, RaisedError) as error:
            return self._after(error, rollout)
        if style == "verl" and isinstance(result, Mapping) and "score" in result:
            others = {str(name): value for name, value in result.items() if name != "score"}
            return self._as_score(result["score"], rollout, returned=as_json(others))
        return self._as_score(result, rollout)

    async def _score_batch(self, rollouts: Sequence[Rollout], form: str) -> list[Score]:
        try:
            results = plain(await self._caller.result(**self._keywords.for_trl(rollouts, form)))
        except (TimedOutError, RaisedError) as error:
            if len(rollouts) == 1:
                return [self._after(error, rollouts[0], form)]
            alone = await gather(self._score_batch([rollout], form) for rollout in rollouts)
            return [score for [score] in alone]
        if not isinstance(results, list | tuple) or len(results) != len(rollouts):
            expected = f"expected a list with one value for each of {len(rollouts)} completions"
            raise FunctionError(f"{self._path} returned {results!r:.80}; {expected}")
        skipped = Score.skipped(f"{self.name} gave no value")
        return [
            skipped if is_missing(plain(result)) else self._as_score(result, rollout)
            for result, rollout in zip(results, rollouts, strict=True)
        ]

    def _after(self, error: FunctionError, rollout: Rollout, form: str | None = None) -> Score:
        if isinstance(error, TimedOutError):
            problem = f"timed out after {self.timeout:g} s"
            warn_once(f"{self._path} {problem}. Each rollout on which it does earns no credit.")
            return self._undecided(rollout, problem)
        advice = "set on_error: undecided to give such rollouts no credit"
        if form and not self.completions and isinstance(error.__cause__, _WRONG_FORM):
            other = "text" if form == "messages" else "messages"
            remedy = f"if it takes {other} and not {form}, set completions: {other}"
            advice = f"{remedy}; otherwise {advice}"
            if self.on_error == "undecided":
                warn_once(f"{self._path} raised on a rollout, which earns no credit: {remedy}.")
        if self.on_error == "undecided":
            return self._undecided(rollout, str(error))
        raise self._error(rollout, f"{error} ({advice})") from error.__cause__

    def _undecided(self, rollout: Rollout, problem: str) -> Score:
        score = Score.undecided(f"{self.name} {problem}")
        return spread_fault(score, rollout) if self.turns else score

    def _as_score(self, result: Any, rollout: Rollout, **details: Any) -> Score:
        if isinstance(result, Score):
            return result
        (low, high), value = self.range, math.nan
        with suppress(TypeError, ValueError, OverflowError, RuntimeError):
            # __float__ admits NumPy and torch scalars, and keeps out text.
            value = float(result) if hasattr(result, "__float__") else value
        slack = 0 if self.range == (0, 1) and self._style == "rollout" else _ROUNDING * (high - low)
        if low - slack <= value <= high + slack or (self.clip and math.isfinite(value)):
            share = min(1.0, max(0.0, (value - low) / (high - low)))
            details |= {} if share == value else {"raw": value}
            return Score(value=share, reason=f"{self.name} gave {value:g}", details=details)
        problem = f"returned {result!r:.80}; expected a number from {low:g} to {high:g}, or a Score"
        advice = " (state its range, or set clip: true)" * math.isfinite(value)
        raise self._error(rollout, problem + advice)

    def _error(self, rollout: Rollout, problem: str) -> JudgeError:
        where = "" if rollout.id is None else f"rollout {rollout.id}: "
        return FunctionError(f"{where}{self._path} {problem}")
