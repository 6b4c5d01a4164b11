"""Whether a model that was trained on a CPU should score in int8."""

import logging
from statistics import fmean

import torch

from ...benchmarks.gold.records import Gold
from ...judge import JudgeError
from ..model.reward_model import RewardModel

_FEWEST_SCORES, _MOST_ROLLOUTS = 50, 300
_MEAN_CHANGE = 0.01

_log = logging.getLogger("fairturn")


def fastest(model: RewardModel, gold: Gold) -> RewardModel:
    """Some models lose much in 8 bits, so it is tried first. No label is looked at."""
    rollouts = [rollout for case in gold.cases for rollout in case.rollouts][:_MOST_ROLLOUTS]
    if torch.cuda.is_available():
        return model

    def values(judge: RewardModel) -> list[float]:
        scores = [one for score in judge.run(rollouts) for one in score.turns or [score]]
        return [score.credit for score in scores if score.credit is not None]

    if len(exact := values(model)) < _FEWEST_SCORES:
        return model
    small = model.model_copy(update={"dtype": "int8"})
    try:
        change = fmean(abs(a - b) for a, b in zip(exact, values(small), strict=True))
    except JudgeError as error:
        _log.info("%s", error)
        return model
    chosen = small if change <= _MEAN_CHANGE else model
    _log.info("int8 moves a score by %.4f on average, so it scores in %s.", change, chosen.dtype)
    return chosen
