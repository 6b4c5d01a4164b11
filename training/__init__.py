"""Scores to rewards and advantages."""

from .reward import reward_function

__all__ = ["reward_function"]
