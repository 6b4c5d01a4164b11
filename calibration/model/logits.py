"""From a reward model's logit to a score, with a warning where that loses the model's order."""

import math
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from ..._support.warn import warn_once

SQUASHED = 13.8
"""Past this, a sigmoid is within a millionth of 0 or 1, and a curve sees no difference."""
ROUNDED = 17.3
"""Past this, a sigmoid is exactly 1 in float32."""


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if not 0 < ends[1] - ends[0] < math.inf:
        raise ValueError("give the lowest logit and then the highest, such as [-40, 40]")
    return ends


LogitRange = Annotated[tuple[float, float], AfterValidator(_rising)]


def sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def share_of_range(logit: float, ends: LogitRange) -> float:
    """Where the logit lies from one end to the other.

    >>> [share_of_range(logit, (-40, 40)) for logit in (0, 20, 50)]
    [0.5, 0.75, 1.0]
    """
    low, high = ends
    return min(max((logit - low) / (high - low), 0.0), 1.0)


def warn_of_ties(
    model: str, logits: Iterable[float], ends: LogitRange | None, sigmoid_limit: float
) -> None:
    """Say once that some logits lie where scores no longer differ, and which range would do."""
    low, high = ends or (-sigmoid_limit, sigmoid_limit)
    finite = list(filter(math.isfinite, logits))
    if not (outside := [logit for logit in finite if not low <= logit <= high]):
        return
    # Later logits may be larger, and a range that is too wide costs little.
    bound = 10 * math.ceil(max([1.5 * max(map(abs, finite)), *map(abs, ends or ())]) / 10)
    where = (
        f"outside its logit_range [{low:g}, {high:g}]: all logits past an end get the same score"
        if ends
        else "where the sigmoid saturates: such answers all but tie, and teach nothing"
    )
    warn_once(
        f"{model} gave a logit of {max(outside, key=abs):.1f}, {where}. To keep their order and "
        f"their gaps, set logit_range: [{-bound}, {bound}] (with no scale). If the model is "
        "calibrated, then calibrate it again.",
        ("tied logits", model, low, high),
    )
