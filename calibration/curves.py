"""From a judge's raw score to the probability that the rollout is right."""

import math
from bisect import bisect_right
from itertools import pairwise
from typing import Literal, Self

from pydantic import Field, model_validator

from ..judge.settings import Settings

Method = Literal["temperature", "platt", "isotonic"]

_EDGE = 1e-6


def logit(score: float) -> float:
    score = min(max(score, _EDGE), 1 - _EDGE)
    return math.log(score / (1 - score))


class Curve(Settings):
    """It never falls, so it keeps the judge's order. Applying it needs no library."""

    method: Method
    slope: float = Field(default=1.0, ge=0, allow_inf_nan=False)
    """For `temperature` and `platt`, on the logit of the score."""
    intercept: float = Field(default=0.0, allow_inf_nan=False)
    points: list[tuple[float, float]] = Field(default_factory=list)
    """For `isotonic`: scores and their probabilities, joined by straight lines."""

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if bool(self.points) != (self.method == "isotonic"):
            raise ValueError("points belong to the isotonic method, which needs them")
        if not all(0 <= number <= 1 for point in self.points for number in point):
            raise ValueError("points must lie from 0 to 1")
        if any(a[0] >= b[0] or a[1] > b[1] for a, b in pairwise(self.points)):
            raise ValueError("points must rise")
        return self

    def __call__(self, score: float) -> float:
        if not self.points:
            return (1 + math.tanh((self.slope * logit(score) + self.intercept) / 2)) / 2
        at = bisect_right(self.points, score, key=lambda point: point[0])
        (x0, y0), (x1, y1) = self.points[max(at - 1, 0)], self.points[min(at, len(self.points) - 1)]
        return y0 if x0 == x1 else min(y1, y0 + (y1 - y0) * (score - x0) / (x1 - x0))
