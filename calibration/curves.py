"""From a judge's raw score to the probability that the rollout is right."""

import math
from bisect import bisect_right
from itertools import pairwise
from typing import Literal, Self

from pydantic import Field, model_validator

from ..judge.settings import Settings
from .model.logits import LogitRange, sigmoid

Method = Literal["temperature", "platt", "isotonic"]

_EDGE = 1e-6


def logit(score: float, logit_range: LogitRange | None = None) -> float:
    """The inverse of the sigmoid, or of a reward model's straight line over this range."""
    if logit_range:
        return logit_range[0] + score * (logit_range[1] - logit_range[0])
    score = min(max(score, _EDGE), 1 - _EDGE)
    return math.log(score / (1 - score))


class Curve(Settings):
    """A map from scores to probabilities. It never falls, so it keeps the judge's order."""

    method: Method
    """`temperature` scales the logit, `platt` also shifts it, and `isotonic` follows `points`."""
    slope: float = Field(default=1.0, ge=0, allow_inf_nan=False)
    """For `temperature` and `platt`, the factor on the logit of the score."""
    intercept: float = Field(default=0.0, allow_inf_nan=False)
    """For `platt`, what is added to that logit."""
    points: list[tuple[float, float]] = Field(default_factory=list)
    """For `isotonic`: scores and their probabilities, joined by straight lines."""
    logit_range: LogitRange | None = None
    """That of the reward model under the curve. The logit of a score is then the model's own."""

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
            return sigmoid(self.slope * logit(score, self.logit_range) + self.intercept)
        at = bisect_right(self.points, score, key=lambda point: point[0])
        (x0, y0), (x1, y1) = self.points[max(at - 1, 0)], self.points[min(at, len(self.points) - 1)]
        return y0 if x0 == x1 else min(y1, y0 + (y1 - y0) * (score - x0) / (x1 - x0))
