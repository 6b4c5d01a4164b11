"""Whether a model that was trained on a CPU should score in int8."""

import logging
from statistics import fmean

import torch

from ...benchmarks.gold.records import Gold
from ...judge import JudgeError
from ..model.reward_model import RewardModel

_FEWEST_SCORES, _MOST_ROLLOUTS = 50, 300
_WAYS = {
    "int8 with early exits": ({"dtype": "int8", "early_exit": True}, 0.025),
    "int8": ({"dtype": "int8"}, 0.01),
}
"""The fastest first, each with how far it may move a score on average."""

_log = logging.getLogger("fairturn")


def fastest(model: RewardModel, gold: Gold) -> RewardModel:
    """Some models lose much in 8 bits, so it is tried first. No label is looked at."""
    rollouts = [rollout for case in gold.cases for rollout in case.rollouts]
    rollouts = rollouts[:: len(rollouts) // _MOST_ROLLOUTS + 1]
    if torch.cuda.is_available():
        return model

    def values(judge: RewardModel) -> list[float]:
        scores = [one for score in judge.run(rollouts) for one in score.turns or [score]]
        return [score.credit for score in scores if score.credit is not None]

    if len(exact := values(model)) < _FEWEST_SCORES:
        return model
    for way, (changes, allowed) in _WAYS.items():
        small = model.model_copy(update=changes)
        try:
            change = fmean(abs(a - b) for a, b in zip(exact, values(small), strict=True))
        except JudgeError as error:
            _log.debug("%s", error)
            continue
        if change <= allowed:
            _log.info("It scores in %s, which moves a score by %.4f on average.", way, change)
            return small
    _log.info("It scores in float32, as int8 would move its scores or cannot run it.")
    return model
