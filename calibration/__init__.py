"""Judges improved."""

from typing import TYPE_CHECKING, Any

from .._support.extras import needs_extra
from .calibrate import calibrate
from .calibrated import Calibrated
from .model.reward_model import RewardModel
from .train import train

if TYPE_CHECKING:
    from .result import Calibration

__all__ = ["Calibrated", "Calibration", "RewardModel", "calibrate", "train"]


def __getattr__(name: str) -> Any:
    """`Calibration` needs scikit-learn, so its module loads on first use."""
    if name != "Calibration":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("bench", "calibration"):
        from .result import Calibration
    return Calibration
