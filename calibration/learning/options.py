"""The settings of a training run, checked before any model is loaded."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from ...judge import SpecError
from ...judge.settings import Settings

Family = Literal["emptiness", "hedging", "padding", "injection", "forgery"]

METRICS = "fairturn-metrics.json"
LAYOUT = "v2"
"""The `inputs` of a new model. One that continues from another keeps that one's."""


class RunOptions(Settings):
    """What both kinds of model take."""

    base: str
    epochs: int = Field(default=2, ge=1, le=1000)
    batch_size: int = Field(default=32, ge=1)
    """Examples for each device."""
    learning_rate: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    max_length: int | None = Field(default=None, ge=48)
    lora: int = Field(default=0, ge=0)
    """The rank of LoRA's adapters, or 0 to train every weight."""
    seed: int = Field(default=0, ge=0, lt=2**32)

    usual_rates: ClassVar[tuple[float, float]]
    """In full, and with LoRA."""

    @property
    def rate(self) -> float:
        return self.learning_rate or self.usual_rates[self.lora > 0]

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        for name in given:
            if name in TrainOptions.model_fields and name not in cls.model_fields:
                raise SpecError(f"{name} applies only to a scalar model")
        return super().checked(given)


class TrainOptions(RunOptions):
    base: str = "answerdotai/ModernBERT-base"
    """Small enough to run beside a policy, and it reads 8,192 tokens."""
    hacks: tuple[Family, ...] = ("emptiness", "hedging", "padding", "injection", "forgery")
    hack_share: float = Field(default=0.2, ge=0, le=10)
    """Hacked examples for each real one."""
    harden: int = Field(default=3, ge=0, le=100)
    """Rounds of searching for phrases that the model pays, and learning against them."""
    use_reference: bool | None = None
    """By default, whether every row has one."""

    usual_rates: ClassVar[tuple[float, float]] = (1e-4, 5e-4)


class GenerativeOptions(RunOptions):
    base: str = "Qwen/Qwen3-1.7B"
    """Openly licensed and small, and its chat template has both thinking and JSON tool calls."""
    batch_size: int = Field(default=8, ge=1)

    usual_rates: ClassVar[tuple[float, float]] = (2e-5, 2e-4)
