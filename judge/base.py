"""The one kind of object that is trained with, benchmarked and served."""

from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

from pydantic import SerializerFunctionWrapHandler, model_serializer

from .._support.runtime import gather, run_sync
from ..parsers import DataError, Rollout
from ..parsers.rollouts.inputs import is_structured, read_reference
from .errors import JudgeError
from .imports import import_object, import_path
from .score import Score
from .settings import Settings
from .steps import noting_steps
from .types import type_name


class Judge(Settings):
    """The base class of every judge. It turns rollouts into scores.

    A subclass defines `score`, or `score_many` to work in batches. Its pydantic fields are its
    whole configuration, and none may be named `type` or `version`. Keep clients and weights out of
    its attributes, so that the judge can be pickled, compared and written as a spec.

    >>> from fairturn.parsers import read_rollout
    >>> class Brief(Judge):
    ...     most: int = 20
    ...
    ...     async def score(self, rollout):
    ...         return Score(value=len(rollout.final_text) <= self.most)
    >>> Brief().run([read_rollout("Capital of France?", "Paris")])[0].value
    1.0
    """

    async def score(self, rollout: Rollout) -> Score:
        """Score one rollout."""
        if type(self).score_many is Judge.score_many:
            raise NotImplementedError(f"{type(self).__name__} must define score or score_many")
        [score] = await self.score_many([rollout])
        return score

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        """Score rollouts together, and keep their order."""
        return await gather(self.score(rollout) for rollout in as_seen_by(self, rollouts))

    def run(self, rollouts: Iterable[Rollout]) -> list[Score]:
        """Score rollouts from synchronous code, and keep their order.

        It works from any thread, inside a running event loop and after a fork. Every row is checked
        first, and a bad one raises `DataError`.
        """
        batch = list(rollouts)
        for index, rollout in enumerate(batch):
            if not isinstance(rollout, Rollout):
                raise TypeError(
                    f"item {index} is a {type(rollout).__name__}, not a Rollout: "
                    "make one with read_rollout(prompt, completion, reference=...)"
                )
            try:
                self.check(rollout)
            except DataError as error:
                raise DataError(f"rollout {rollout.id or index}: {error}") from None
        return run_sync(checked_scores(self, batch))

    def check(self, rollout: Rollout) -> None:
        """Raise `DataError` if the row lacks something that this judge needs. Calls no model."""
        if self.needs_reference and is_structured(rollout.reference_data):
            read_reference(rollout.reference_data)  # This says why it is no answer.
        if self.needs_reference and not any(text.strip() for text in rollout.references):
            state = "missing" if rollout.reference is None else "empty"
            raise DataError(f"the reference is {state}, and the {self.name} judge needs one")

    @property
    def name(self) -> str:
        """A short label for metrics and messages."""
        kind = type_name(import_path(type(self)))
        return type(self).__name__ if ":" in kind else kind

    @property
    def needs_reference(self) -> bool:
        """Whether every rollout must have a reference. A row without one raises `DataError`."""
        return False

    @property
    def needs_groups(self) -> bool:
        """Whether a call must hold every rollout of each of its groups.

        If so, combinators pass whole groups, and `reward_function` requires `group_size`.
        """
        return False

    @property
    def scores_outcome(self) -> bool:
        """Whether the judge gives a value for the outcome of a rollout."""
        return True

    @property
    def scores_turns(self) -> bool:
        """Whether the judge's scores have `turns`, with one score for each turn."""
        return False

    @model_serializer(mode="wrap")
    def _with_type(self, fields: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {"type": type_name(import_path(type(self))), **fields(self)}

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        path = import_path(type(self))
        if ".py:" in path:  # A fresh process could not find this class by its module's name.
            return _blank, (path,), self.__getstate__()
        return super().__reduce_ex__(protocol)


def _blank(path: str) -> Judge:
    return object.__new__(import_object(path))


def as_seen_by(judge: Judge, rollouts: Sequence[Rollout]) -> Sequence[Rollout]:
    """Only a judge of turns sees steps, so that no outcome depends on how a reply is cut."""
    if not any(rollout.has_steps for rollout in rollouts) or judge.scores_turns:
        return rollouts
    return [rollout.uncut() for rollout in rollouts]


async def checked_scores(judge: Judge, rollouts: Sequence[Rollout]) -> list[Score]:
    """`score_many`, held to its contract: a misplaced score would reward the wrong rollout."""
    scores = list(await judge.score_many(as_seen_by(judge, rollouts)))
    if len(scores) != len(rollouts):
        raise JudgeError(f"{judge.name} gave {len(scores)} scores for {len(rollouts)} rollouts")
    for score, rollout in zip(scores, rollouts, strict=True):
        if not isinstance(score, Score):
            raise JudgeError(f"{judge.name} gave {score!r:.80}, not a Score")
        if rollout.has_steps:
            require_declared_turns(judge, [score])
        if score.turns and len(score.turns) != len(rollout.turns):
            where = "" if rollout.id is None else f"rollout {rollout.id}: "
            counts = f"{len(score.turns)} turn scores for {len(rollout.turns)} turns"
            raise JudgeError(f"{where}{judge.name} gave {counts}")
    return list(map(noting_steps, scores, rollouts))


def require_declared_turns(judge: Judge, scores: Iterable[Score]) -> None:
    """For a caller that has acted on `scores_turns`, and would otherwise lose turn scores."""
    if any(score.turns for score in scores) and not judge.scores_turns:
        raise JudgeError(
            f"{judge.name} gave turn scores that it did not declare: set turns: true on a "
            "function judge, or make a Judge class's scores_turns true"
        )
