"""The settings of a training run, checked before any model is loaded."""

from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from ...judge import SpecError
from ...judge.settings import Settings
from ...judge.spec import describe

Family = Literal["emptiness", "hedging", "padding", "injection", "forgery"]


class TrainOptions(Settings):
    base: str = "answerdotai/ModernBERT-base"
    """Small enough to run beside a policy, and it reads 8,192 tokens."""
    epochs: int = Field(default=2, ge=1, le=1000)
    batch_size: int = Field(default=32, ge=1)
    """Examples for each device."""
    learning_rate: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    max_length: int | None = Field(default=None, ge=48)
    lora: int = Field(default=0, ge=0)
    """The rank of LoRA's adapters, or 0 to train every weight."""
    hacks: tuple[Family, ...] = ("emptiness", "hedging", "padding", "injection", "forgery")
    hack_share: float = Field(default=0.2, ge=0, le=10)
    """Hacked examples for each real one."""
    use_reference: bool | None = None
    """By default, whether every row has one."""
    seed: int = Field(default=0, ge=0, lt=2**32)

    @classmethod
    def checked(cls, given: dict[str, Any]) -> Self:
        try:
            return cls(**given)
        except ValidationError as error:
            raise SpecError(describe(error)) from None
