"""The settings of a reward function, checked before training starts."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ..judge import Judge, SpecError
from ..judge.calls.context import calling
from ..judge.settings import Settings


class RewardOptions(Settings):
    reference_column: str | None = None
    group_size: int | None = Field(default=None, ge=1)
    group_column: str | None = None
    messages_column: str | None = None
    on_failure: float | None = Field(default=None, allow_inf_nan=False)
    tolerance: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    turns: Literal["merged", "outcome"] | None = None
    turn_weight: float = Field(default=1.0, ge=0, allow_inf_nan=False)
    trust_inline: bool = False
    log: Path | None = None
    family: str | None = None
    starts_in_thinking: bool | None = None
    steps: bool | str | None = None
    chat_template_kwargs: dict[str, Any] | None = None

    def calling(self) -> AbstractContextManager[None]:
        """With `on_failure`, no outage of a judge that is called meanwhile raises."""
        return calling(outlasts_outages=self.on_failure is not None)

    def check_fit(self, judge: Judge) -> None:
        """Refuse a judge whose scores these options would drop or distort."""
        if not judge.scores_outcome and self.turns != "merged":
            raise SpecError(
                f"the {judge.name} judge never scores the outcome: "
                "pass turns='merged', or combine it with a judge that does"
            )
        if judge.scores_turns and self.turns is None:
            raise SpecError(
                f"the {judge.name} judge scores turns, but a reward is one number per rollout: "
                "pass turns='merged' to add them to the outcome, or turns='outcome' to drop them"
            )
        if judge.needs_groups and self.group_size is None:
            raise SpecError(
                f"the {judge.name} judge needs whole groups: "
                "pass group_size (TRL's num_generations), so that every call can be checked"
            )
