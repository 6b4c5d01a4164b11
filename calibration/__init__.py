"""Judges improved."""

from typing import TYPE_CHECKING, Any

from .._support.extras import needs_extra
from .calibrate import calibrate
from .calibrated import Calibrated
from .model.reward_model import RewardModel
from .prompts.tune import tune
from .train import train

if TYPE_CHECKING:
    from .prompts.result import Tuning
    from .result import Calibration

__all__ = ["Calibrated", "Calibration", "RewardModel", "Tuning", "calibrate", "train", "tune"]


def __getattr__(name: str) -> Any:
    """The results need NumPy and scikit-learn, so their modules load on first use."""
    if name not in ("Calibration", "Tuning"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("bench", "calibration"):
        from .prompts.result import Tuning
        from .result import Calibration
    return Calibration if name == "Calibration" else Tuning
