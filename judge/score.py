"""What a judge says about a rollout, and what saying it cost."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..parsers import Rollout

Status = Literal["scored", "undecided", "failed", "skipped"]


class Usage(BaseModel):
    """Model calls made for a score. A cached verdict is a cache hit and nothing else.

    >>> (Usage(calls=1, cost=0.25) + Usage(calls=2, cost=0.5)).cost
    0.75
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    calls: int = 0
    """The number of calls to a model."""
    input_tokens: int = 0
    """The tokens that were sent to models."""
    output_tokens: int = 0
    """The tokens that models wrote."""
    cache_hits: int = 0
    """The number of requests that the cache answered."""
    cost: float | None = 0.0
    """The cost in US dollars, or None if the price of any call is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        if self is NO_USAGE or other is NO_USAGE:
            return other if self is NO_USAGE else self
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cache_hits=self.cache_hits + other.cache_hits,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


NO_USAGE = Usage()


def total_usage(scores: Iterable["Score"]) -> Usage:
    return sum((score.usage for score in scores), NO_USAGE)


class Score(BaseModel):
    """A judge's view of one rollout. `value` and `status` are about the outcome alone.

    >>> Score(value=0.5).status, Score.undecided("only prose").value
    ('scored', None)
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    value: float | None = Field(default=None, ge=0, le=1, allow_inf_nan=False)
    """The outcome's value from 0 to 1 if the status is `scored`, and otherwise None."""
    status: Status = "scored"
    """Whether the judge decided, could not tell, broke, or does not apply to this rollout."""
    reason: str = ""
    """Why the judge gave this score, in words."""
    turns: list["Score"] = Field(default_factory=list)
    """Empty, or one score for each turn."""
    parts: dict[str, "Score"] = Field(default_factory=dict)
    """The scores of the inner judges that ran, by name."""
    usage: Usage = Field(default_factory=lambda: NO_USAGE)
    """The model calls made for this score, including those of `parts` and `turns`."""
    details: dict[str, Any] = Field(default_factory=dict)
    """The judge's evidence, as JSON: the extracted answer, the model's reply and the like."""

    @model_validator(mode="after")
    def _value_fits_status(self) -> Self:
        if self.status == "scored" and self.value is None:
            raise ValueError("a score needs a value, or use Score.undecided, .failed or .skipped")
        if self.status != "scored" and self.value is not None:
            raise ValueError(f"a score that is {self.status} has no value, got {self.value}")
        return self

    @classmethod
    def undecided(cls, why: str, **fields: Any) -> Self:
        """Make a score for a rollout that the judge could not decide. It earns no credit."""
        return cls(status="undecided", reason=why, **fields)

    @classmethod
    def failed(cls, why: str, **fields: Any) -> Self:
        """Make a score for a fault that the policy cannot cause. It is neutral in training."""
        return cls(status="failed", reason=why, **fields)

    @classmethod
    def skipped(cls, why: str = "", **fields: Any) -> Self:
        """Make a score for a rollout that the judge does not apply to. It is left out."""
        return cls(status="skipped", reason=why, **fields)

    @property
    def credit(self) -> float | None:
        """The value as a reward: 0 if undecided, None if failed or skipped."""
        return 0.0 if self.status == "undecided" else self.value


def has_failed(score: Score) -> bool:
    """Whether our side broke on the outcome or on any turn."""
    return any(one.status == "failed" for one in (score, *score.turns))


def spread_fault(score: Score, rollout: Rollout) -> Score:
    """A turn judge that gave up on a whole rollout gave up on each turn: it did not skip them."""
    if score.turns or score.status in ("scored", "skipped"):
        return score
    turn = Score(status=score.status, reason=score.reason)
    return score.model_copy(update={"turns": [turn] * len(rollout.turns)})
