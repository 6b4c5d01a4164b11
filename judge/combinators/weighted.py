"""Several aspects of a rollout in one number."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from ..._support.runtime import gather
from ...parsers import Rollout
from ..base import Judge
from ..score import Score
from ..settings import Settings
from ..spec import Child
from .base import Combinator, combine, score_some, verdict_of

WEIGHTS = "weights"
"""The key in `details` of each part's weight."""


class Part(Settings):
    """One judge of a `Weighted`, with its weight.

    >>> Part(judge="format", weight=0.1).judge.name
    'format'
    """

    judge: Child
    """The judge that scores this part."""
    weight: float = Field(default=1.0, ge=-1e9, le=1e9)
    """The part's weight. A negative weight makes it a penalty. A part of weight 0 is only reported,
    and has no effect even if it fails.
    """


class Weighted(Combinator):
    """Gives the weighted mean of the parts that are not skipped.

    An undecided part counts as 0, and the whole is `undecided` if every part is. A failed part
    fails the whole. A penalty counts as 1 minus its value, so the worst total is 0 and the best is
    1.

    >>> from fairturn.parsers import read_rollout
    >>> judge = Weighted(parts={"right": Part(judge="answer", weight=3), "tidy": "format"})
    >>> judge.run([read_rollout("2+2?", "4", reference="4")])[0].value
    0.75
    """

    parts: dict[str, Part] = Field(min_length=1)
    """A mapping from each part's name to `{judge, weight}`, or to a bare judge of weight 1."""

    @field_validator("parts", mode="before")
    @classmethod
    def _bare_judges_weigh_one(cls, parts: Any) -> Any:
        if not isinstance(parts, Mapping):
            return parts
        return {name: {"judge": p} if _is_judge(p) else p for name, p in parts.items()}

    @model_validator(mode="after")
    def _something_counts(self) -> Self:
        if not any(part.weight for part in self.parts.values()):
            raise ValueError("parts: at least one weight must be other than 0")
        return self

    @property
    def children(self) -> Sequence[Judge]:
        return [part.judge for part in self.parts.values()]

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        everyone = range(len(rollouts))
        columns = await gather(score_some(child, rollouts, everyone) for child in self.children)
        named = list(zip(self.parts, columns, strict=True))
        details = {WEIGHTS: {name: part.weight for name, part in self.parts.items()}}
        each = ({name: column[i] for name, column in named} for i in everyone)
        return [self._total(parts, details) for parts in each]

    def _total(self, parts: dict[str, Score], details: dict[str, Any]) -> Score:
        earned = {n: as_reward(p) if self.parts[n].weight < 0 else p for n, p in parts.items()}
        return combine(earned, self._mean, details=details).model_copy(update={"parts": parts})

    def _mean(self, parts: Mapping[str, Score]) -> Score:
        counted = {n: p for n, p in parts.items() if p.status != "skipped" and self.parts[n].weight}
        if not counted:
            return Score.skipped()
        for name, part in counted.items():
            if part.status == "failed":  # Leaving it out would raise the others' weight.
                return verdict_of(name, part)
        weights = {name: self.parts[name].weight for name in counted}
        reason = "; ".join(_describe(n, part, weights[n] < 0) for n, part in counted.items())
        if all(part.status == "undecided" for part in counted.values()):
            return Score.undecided(reason)
        earned = math.fsum(abs(weights[n]) * (p.value or 0) for n, p in counted.items())
        possible = math.fsum(map(abs, weights.values()))
        return Score(value=earned / possible, reason=reason)


def as_reward(penalty: Score) -> Score:
    """The share of a penalty that a rollout avoids. Where it is undecided, that is nothing."""

    def avoided(own: Score, turn: int | None) -> Score:
        if own.value is None:
            return own
        return own.model_copy(
            update={"value": 0.0 if _hides_doubt(penalty, turn) else 1 - own.value}
        )

    turns = [avoided(own, turn) for turn, own in enumerate(penalty.turns)]
    return avoided(penalty, None).model_copy(update={"turns": turns})


def _hides_doubt(score: Score, turn: int | None) -> bool:
    """Whether an undecided part was counted as 0 on the way to this value, at any depth."""
    weights = score.details.get(WEIGHTS, {})
    # A weighted judge, a panel and a gate do so. A cascade asks its next judge instead.
    own = score if turn is None else score.turns[turn]
    counts_as_zero = bool(weights) or "votes" in own.details or "then" in score.parts
    for name, part in score.parts.items():
        if weights.get(name) == 0 or (turn is not None and not part.turns):
            continue
        status = (part if turn is None else part.turns[turn]).status
        if status == "undecided" and counts_as_zero:
            return True
        if status == "scored" and _hides_doubt(part, turn):
            return True
    return False


def _is_judge(part: Any) -> bool:
    if isinstance(part, Mapping):
        return "type" in part and not {"judge", "weight"} & part.keys()
    return isinstance(part, str | Judge) or callable(part)


def _describe(name: str, part: Score, is_penalty: bool) -> str:
    result = part.status
    if part.value is not None:
        result = f"penalty {1 - part.value:g}" if is_penalty else f"{part.value:g}"
    return f"{name} {result} ({part.reason})" if part.reason else f"{name} {result}"
