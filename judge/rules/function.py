"""The user's own function as a judge."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_serializer, field_validator

from ..._support.addresses import without_secrets
from ..._support.runtime import shared
from ...parsers import DataError, Rollout
from ..base import Judge
from ..errors import FunctionError, JudgeError
from ..imports import anchor, import_object, import_path, path_for_spec
from ..score import Score, spread_fault
from ..settings import spec_folder


class Function(Judge):
    """Call a function, sync or async, from a `Rollout` to a number in [0, 1] or a `Score`."""

    call: str | Callable[..., Any]
    """The function, or where to find it: `module:name` or `file.py:name`."""
    on_error: Literal["raise", "undecided"] = "raise"
    """What an exception becomes. It is never neutral, since the policy may have caused it."""
    threads: int = Field(default=0, ge=0, le=1024)
    """Run a blocking function in this many threads. With 0 it runs in the caller's."""
    turns: bool = False
    """Whether the function's scores have `turns`."""

    @field_validator("call")
    @classmethod
    def _takes_a_rollout(cls, call: str | Callable[..., Any], info: ValidationInfo) -> Any:
        if isinstance(call, str):
            call = anchor(call, spec_folder(info))
        function = import_object(call) if isinstance(call, str) else call
        try:
            with suppress(ValueError):  # A compiled function may have no signature to check.
                inspect.signature(function).bind(None)
        except TypeError as error:
            raise ValueError(f"needs a function of one argument, a Rollout: {error}") from None
        return call

    @field_serializer("call")
    def _as_path(self, call: str | Callable[..., Any]) -> str:
        return path_for_spec(call)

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

    async def score(self, rollout: Rollout) -> Score:
        function = import_object(self.call) if isinstance(self.call, str) else self.call
        try:
            if self.threads:
                key = ("threads", self._path, self.threads)
                pool = shared(key, lambda: ThreadPoolExecutor(self.threads))
                result = await asyncio.get_running_loop().run_in_executor(pool, function, rollout)
            else:
                result = function(rollout)
            if inspect.isawaitable(result):
                result = await result
        except (JudgeError, DataError):  # Faults of set-up, not of the rollout.
            raise
        except (Exception, SystemExit) as error:  # It may run the policy's code, which may exit.
            problem = f"raised {type(error).__name__}: {without_secrets(str(error))}"
            if self.on_error == "undecided":
                score = Score.undecided(f"{self.name} {problem}")
                return spread_fault(score, rollout) if self.turns else score
            advice = "set on_error: undecided to give such rollouts no credit"
            raise self._error(rollout, f"{problem} ({advice})") from error
        return self._as_score(result, rollout)

    def _as_score(self, result: Any, rollout: Rollout) -> Score:
        if isinstance(result, Score):
            return result
        with suppress(TypeError, ValueError, OverflowError, RuntimeError):
            # __float__ admits NumPy and torch scalars, and keeps out text.
            if hasattr(result, "__float__") and 0 <= (value := float(result)) <= 1:
                return Score(value=value, reason=f"{self.name} gave {value:g}")
        problem = f"returned {result!r:.80}; expected a number from 0 to 1, or a Score"
        raise self._error(rollout, problem)

    def _error(self, rollout: Rollout, problem: str) -> JudgeError:
        where = "" if rollout.id is None else f"rollout {rollout.id}: "
        return FunctionError(f"{where}{self._path} {problem}")
