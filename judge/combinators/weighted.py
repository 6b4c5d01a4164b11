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
    weight: float = Field(default=1.0, ge=0, le=1e9)
    """With 0 the part is reported, and has no effect on the score even if it fails."""


class Weighted(Combinator):
    """The weighted mean of the parts that are not skipped. Undecided counts 0.

    >>> from fairturn.parsers import read_rollout
    >>> judge = Weighted(parts={"right": Part(judge="answer", weight=3), "tidy": "format"})
    >>> judge.run([read_rollout("2+2?", "4", reference="4")])[0].value
    0.75
    """

    parts: dict[str, Part] = Field(min_length=1)

    @field_validator("parts", mode="before")
    @classmethod
    def _bare_judges_weigh_one(cls, parts: Any) -> Any:
        if not isinstance(parts, Mapping):
            return parts
        return {name: {"judge": p} if _is_judge(p) else p for name, p in parts.items()}

    @model_validator(mode="after")
    def _something_counts(self) -> Self:
        if not any(part.weight for part in self.parts.values()):
            raise ValueError("parts: at least one weight must be above 0")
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
        return [combine(parts, self._mean, details=details) for parts in each]

    def _mean(self, parts: Mapping[str, Score]) -> Score:
        counted = {n: p for n, p in parts.items() if p.status != "skipped" and self.parts[n].weight}
        if not counted:
            return Score.skipped()
        for name, part in counted.items():
            if part.status == "failed":  # Leaving it out would raise the others' weight.
                return verdict_of(name, part)
        reason = "; ".join(_describe(name, part) for name, part in counted.items())
        if all(part.status == "undecided" for part in counted.values()):
            return Score.undecided(reason)
        earned = math.fsum(self.parts[n].weight * (p.value or 0) for n, p in counted.items())
        possible = math.fsum(self.parts[name].weight for name in counted)
        return Score(value=earned / possible, reason=reason)


def _is_judge(part: Any) -> bool:
    if isinstance(part, Mapping):
        return "type" in part and not {"judge", "weight"} & part.keys()
    return isinstance(part, str | Judge) or callable(part)


def _describe(name: str, part: Score) -> str:
    result = part.status if part.value is None else f"{part.value:g}"
    return f"{name} {result} ({part.reason})" if part.reason else f"{name} {result}"
