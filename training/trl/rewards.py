"""TRL's other reward functions, and the settings that per-turn advantages cannot honour."""

import logging
import math
from collections.abc import Sequence
from typing import Any

from ...judge import Score, SpecError
from ..group_rewards import fill_neutral


def add_to_outcomes(scores: Sequence[Score], others: Sequence[Sequence[float]]) -> list[Score]:
    """One group's scores, with each other function's weighted rewards added to the outcomes.

    NaN, which is TRL's None, and a skipped outcome count as the mean of the group. A failed
    outcome stays failed, so that it is left out of the statistics.
    """
    columns = [[None if math.isnan(value) else value for value in column] for column in others]
    columns = [column for column in columns if any(value is not None for value in column)]
    if not columns:
        return list(scores)
    group = [range(len(scores))]
    filled = [fill_neutral(column, group) for column in ([s.credit for s in scores], *columns)]
    totals = [sum(value or 0.0 for value in values) for values in zip(*filled, strict=True)]
    # A copy is not validated, and so may pass 1. It goes no further than the advantages.
    return [
        s if s.status == "failed" else s.model_copy(update={"status": "scored", "value": total})
        for s, total in zip(scores, totals, strict=True)
    ]


def check_config(config: Any, *, turns_differ: bool, scale: bool | None) -> None:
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
    if config.multi_objective_aggregation != "sum_then_normalize":
        raise SpecError(
            f"multi_objective_aggregation={config.multi_objective_aggregation!r} is not supported: "
            "other rewards are added to the outcome, as in 'sum_then_normalize'"
        )
    if config.mask_truncated_completions:
        logging.getLogger("fairturn").warning(
            "mask_truncated_completions takes every turn of a cut-off rollout out of the loss, "
            "so a policy that runs on to the limit escapes the penalty for its earlier turns."
        )
