"""TRL's other reward functions, and the settings that per-turn advantages cannot honour."""

import logging
import math
from collections.abc import Sequence
from typing import Any

from ...judge import Score, SpecError
from ..advantages.gdpo import parts_of, with_parts
from ..group_rewards import fill_neutral

_NO_REWARD = Score.failed("the function gave None")

Columns = Sequence[Sequence[float]]
"""Each other function's rewards for one group. NaN is TRL's None."""


def add_to_outcomes(
    scores: Sequence[Score], others: Columns, weights: Sequence[float]
) -> list[Score]:
    """One group's scores, with each other function's weighted rewards added to the outcomes.

    NaN and a skipped outcome count as the mean of the group. A failed outcome stays failed, so
    that it is left out of the statistics.
    """
    columns = [
        [None if math.isnan(value) else weight * value for value in column]
        for column, weight in zip(others, weights, strict=True)
    ]
    columns = [column for column in columns if any(value is not None for value in column)]
    if not columns:
        return list(scores)
    group = [range(len(scores))]
    filled = [fill_neutral(column, group) for column in ([s.credit for s in scores], *columns)]
    totals = [sum(value or 0.0 for value in values) for values in zip(*filled, strict=True)]
    pairs = zip(scores, totals, strict=True)
    return [score if score.status == "failed" else _worth(score, total) for score, total in pairs]


def add_as_parts(scores: Sequence[Score], others: Columns, weights: Sequence[float]) -> list[Score]:
    """As `add_to_outcomes`, for GDPO: each function is a part beside those of the judge."""
    if not others:
        return list(scores)
    added = []
    for score, values in zip(scores, zip(*others, strict=True), strict=True):
        parts = {f"judge {name}": part for name, part in parts_of(score).items()}
        for number, (weight, value) in enumerate(zip(weights, values, strict=True)):
            part = _NO_REWARD if math.isnan(value) else _worth(_NO_REWARD, value)
            parts[f"function {number}"] = weight, part
        added.append(with_parts(score, parts))
    return added


def _worth(score: Score, value: float) -> Score:
    """A copy is not validated, and so may pass 1. It goes no further than the advantages."""
    return score.model_copy(update={"status": "scored", "value": value})


def check_config(config: Any, *, turns_differ: bool, scale: bool | None, gdpo: bool) -> None:
    """Refuse a `GRPOConfig` that would blur the turns, or that we would have to ignore."""
    if turns_differ and config.importance_sampling_level != "token":
        raise SpecError(
            f"importance_sampling_level={config.importance_sampling_level!r} blends a rollout's "
            "advantages into one, so turn credit is lost: use 'token', or method='merged'"
        )
    if config.scale_rewards not in ("group", "none"):
        raise SpecError(
            f"scale_rewards={config.scale_rewards!r} is not supported, since turns are compared "
            "within their group: use 'group' or 'none'"
        )
    if scale and config.scale_rewards == "none":
        raise SpecError("scale=True contradicts scale_rewards='none': leave one of them out")
    if config.multi_objective_aggregation != "sum_then_normalize" and not gdpo:
        raise SpecError(
            f"multi_objective_aggregation={config.multi_objective_aggregation!r} needs gdpo=True: "
            "without it, other rewards are added to the outcome, as in 'sum_then_normalize'"
        )
    if config.mask_truncated_completions:
        logging.getLogger("fairturn").warning(
            "mask_truncated_completions takes every turn of a cut-off rollout out of the loss, "
            "so a policy that runs on to the limit escapes the penalty for its earlier turns."
        )
