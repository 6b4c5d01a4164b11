"""Scores to rewards and advantages."""

from .advantages import token_advantages, turn_advantages
from .reward import reward_function

__all__ = ["reward_function", "token_advantages", "turn_advantages"]
