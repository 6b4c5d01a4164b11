"""Scores to rewards and advantages."""

from typing import TYPE_CHECKING, Any

from .advantages import token_advantages, turn_advantages
from .difficulty.measure import measure_difficulty
from .difficulty.report import Difficulty
from .reward import RewardFunction, reward_function

if TYPE_CHECKING:
    from .cutoff import ThinkingCutoff

__all__ = [
    "Difficulty",
    "RewardFunction",
    "ThinkingCutoff",
    "measure_difficulty",
    "reward_function",
    "token_advantages",
    "turn_advantages",
]


def __getattr__(name: str) -> Any:
    """`ThinkingCutoff` needs torch, so its module loads on first use."""
    if name != "ThinkingCutoff":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .cutoff import ThinkingCutoff

    return ThinkingCutoff
