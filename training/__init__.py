"""Scores to rewards and advantages."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .advantages import token_advantages, turn_advantages
from .difficulty.measure import measure_difficulty
from .reward import reward_function

if TYPE_CHECKING:
    from .cutoff import ThinkingCutoff

__all__ = [
    "ThinkingCutoff",
    "measure_difficulty",
    "reward_function",
    "token_advantages",
    "turn_advantages",
]

# These need torch, so their modules load on first use.
_LAZY = {
    "ThinkingCutoff": ".cutoff",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)
