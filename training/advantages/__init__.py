"""From a group's scores to an advantage for each turn, and from turns to tokens."""

from .methods import turn_advantages
from .options import Method
from .tokens import token_advantages

__all__ = ["Method", "token_advantages", "turn_advantages"]
