"""A linear model of the verifier's findings, blended with the network's logit.

The two err on different rows, so together they are right more often than either.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import torch

from .texts import Texts

_CONFIG_KEY = "fairturn_findings"
_MOST_ADDED = 3.0
"""Logits. Matching words must not outvote a network that sees a list of guesses."""


class Blend(NamedTuple):
    weights: Mapping[str, float]
    share: float
    """Of the blended logit, from 0 to 1."""

    @classmethod
    def of(cls, model: Any) -> Self:
        return cls(**getattr(model.config, _CONFIG_KEY, {"weights": {}, "share": 0.0}))

    def store(self, model: Any) -> None:
        setattr(model.config, _CONFIG_KEY, self._asdict())

    def __call__(self, logits: torch.Tensor, rows: Sequence[Texts]) -> torch.Tensor:
        if not self.share:
            return logits
        linear = [sum(self.weights.get(name, 0) * x for name, x in row.findings) for row in rows]
        shares = logits.new_tensor([self.share * bool(row.findings) for row in rows])
        return logits + (shares * (logits.new_tensor(linear) - logits)).clamp(max=_MOST_ADDED)
