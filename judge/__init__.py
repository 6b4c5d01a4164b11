"""Rollouts to scores."""

from .base import Judge
from .errors import JudgeError, SpecError
from .score import Score, Usage
from .spec import load

__all__ = [
    "Judge",
    "JudgeError",
    "Score",
    "SpecError",
    "Usage",
    "load",
]
