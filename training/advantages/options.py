"""The settings of a method of credit, checked before training starts."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from ..._support.errors import suggest

Method = Literal["mt_grpo", "progress", "gigpo", "gdpo", "outcome", "merged"]

_BASELINES = ("outcome", "merged")


@dataclass(frozen=True, slots=True)
class Options:
    """The keywords of `turn_advantages`."""

    turn_weight: float = 1.0
    method: Method = "mt_grpo"
    discount: float | None = None
    scale: bool = True
    tolerance: float = 0.0
    require_tool: bool = False
    gdpo: bool = False

    def __post_init__(self) -> None:
        method, known = self.method, get_args(Method)
        if method not in known:
            raise ValueError(f"unknown method {method!r}; {suggest(method, known)}")
        for name, value in (("turn_weight", self.turn_weight), ("tolerance", self.tolerance)):
            if not (math.isfinite(value) and value >= 0):
                raise ValueError(f"{name} must be a finite number, 0 or more; got {value}")
        if self.discount is not None and not 0 <= self.discount <= 1:
            raise ValueError(f"discount must be from 0 to 1, or None; got {self.discount}")
        if self.discount is not None and not self.turns_differ:
            raise ValueError(f"discount applies to mt_grpo, progress and gigpo, not to {method}")
        if self.require_tool and method not in ("mt_grpo", "gdpo"):
            raise ValueError(f"require_tool applies to mt_grpo, not to {method}")

    @property
    def turns_differ(self) -> bool:
        """Whether the turns of one rollout can get different advantages."""
        return self.method not in _BASELINES

    @property
    def by_part(self) -> bool:
        return self.gdpo or self.method == "gdpo"
