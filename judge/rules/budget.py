"""Length against an allowance, in the policy's own tokens."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from ...parsers import DataError, Rollout
from ..score import Score
from ..settings import spec_folder
from .base import RuleJudge
from .budget_tokens import count_column, count_thinking, count_total, given_total, whole_length

Tokens = Annotated[int, Field(ge=0, strict=True)]
Cost = Annotated[float, Field(ge=0, le=1)]


class Budget(RuleJudge):
    """Scores 1 for a rollout that keeps to its token allowance, and less for one that does not.

    Put it behind a `gate`, since on its own it pays most for saying nothing. The score's `details`
    has `tokens`, `allowance` and `calls`.

    >>> from fairturn.parsers import read_rollout
    >>> Budget(tokens=100, slack=100, floor=0).run([read_rollout("?", "4", tokens=150)])[0].value
    0.5
    """

    mode: Literal["ceiling", "target", "cost"] = "ceiling"
    """How length becomes a score.

    - `ceiling` gives 1 up to the allowance, then falls linearly to `floor` over `slack` tokens.
    - `target` gives 1 at the allowance, and falls linearly to `floor` on both sides.
    - `cost` gives 1, less `token_cost` for each excess token and `call_cost` for each tool call.
    """
    count: Literal["total", "thinking"] = "total"
    """Whether to count all the policy's tokens or only its thinking, summed over the turns."""
    tokens: Tokens | None = None
    """The allowance. `mode: cost` needs none, and then charges from the first token."""
    column: str | None = Field(default=None, min_length=1)
    """The column with each row's allowance, where `a.b` means `b` inside `a`. An empty cell falls
    back to `tokens`, and is an error if that is not set.
    """
    slack: Tokens | None = None
    """How many tokens from the allowance the score reaches `floor`. If unset, it is 0 for a ceiling
    and the whole allowance for a target.
    """
    token_cost: Cost = 0.0
    """With `mode: cost`, the charge for each token past the allowance."""
    call_cost: Cost = 0.0
    """With `mode: cost`, the charge for each tool call, valid or not. A charge on calls alone needs
    no token counts.
    """
    answer_tokens: Tokens = 128
    """With `count: thinking`, how many tokens a rollout may write outside its thinking for free.
    Any more count as thinking.
    """
    floor: float = Field(default=0.1, ge=0, lt=1)
    """The lowest score. At 0, a long right answer ties with a wrong one behind a `gate`."""
    tokenizer: str | None = Field(default=None, min_length=1)
    """The policy's tokenizer, for rows without token counts. Give a Hugging Face name, or the path
    of a `tokenizer.json` or its folder, relative to the spec. It needs `fairturn[train]`.
    """

    @field_validator("tokenizer")
    @classmethod
    def _anchor(cls, name: str | None, info: ValidationInfo) -> str | None:
        """Make a path absolute, since a worker may have another working directory."""
        if name is None:
            return None
        name = name.removeprefix("hf/")
        path = spec_folder(info) / Path(name).expanduser()
        return str(path.absolute()) if name.startswith((".", "~")) or path.exists() else name

    @model_validator(mode="after")
    def _fits_mode(self) -> Self:
        priced = bool(self.token_cost or self.call_cost)
        if self.mode != "cost":
            if priced:
                raise ValueError("token_cost and call_cost need mode: cost")
            if self.tokens is None and self.column is None:
                raise ValueError(f"a {self.mode} needs an allowance: set tokens, or column")
        elif not priced:
            raise ValueError("mode: cost needs a token_cost or a call_cost")
        elif self.slack is not None:
            raise ValueError("slack is for a ceiling or a target, not for mode: cost")
        elif not self.token_cost and (self.tokens is not None or self.column):
            raise ValueError("an allowance of tokens does nothing without a token_cost")
        return self

    @property
    def _counts_tokens(self) -> bool:
        return self.mode != "cost" or bool(self.token_cost)

    def check(self, rollout: Rollout) -> None:
        if self._counts_tokens:
            self._allowance(rollout)
            self._given_counts(rollout)

    def _score(self, rollout: Rollout) -> Score:
        calls = sum(len(turn.calls) for turn in rollout.turns)
        details: dict[str, int] = {"calls": calls}
        notes = [f"tool calls: {calls}"] if self.call_cost else []
        used = allowance = 0
        if self._counts_tokens:
            allowance = self._allowance(rollout)
            used, remark = self._used(rollout)
            details |= {"tokens": used, "allowance": allowance}
            notes.insert(0, f"{used:,} {self.count} tokens for {allowance:,} allowed{remark}")
        value = self._value(used - allowance, allowance, calls)
        return Score(value=value, reason="; ".join(notes), details=details)

    def _value(self, over: int, allowance: int, calls: int) -> float:
        if self.mode == "cost":
            return max(self.floor, 1 - self.token_cost * max(over, 0) - self.call_cost * calls)
        miss, usual_slack = (abs(over), allowance) if self.mode == "target" else (max(over, 0), 0)
        slack = usual_slack if self.slack is None else self.slack
        if not miss:
            return 1.0
        return self.floor if miss >= slack else 1 - (1 - self.floor) * miss / slack

    def _allowance(self, rollout: Rollout) -> int:
        own = count_column(rollout, self.column) if self.column else None
        if own is None and self.column and self.tokens is None:
            raise DataError(
                f"column {self.column!r} has no allowance: fill it, or set tokens as a default"
            )
        return (self.tokens or 0) if own is None else own

    def _given_counts(self, rollout: Rollout) -> tuple[int | None, int | None]:
        """The row's own total and thinking counts. Raises if one is lacking for good."""
        total = given_total(rollout)
        if total is None and self.tokenizer is None:
            total = whole_length(rollout)
        thinking = count_column(rollout, "thinking_tokens") if self.count == "thinking" else 0
        if self.tokenizer is None and (total is None or thinking is None):
            remedy = "add that column, or "
            if total is not None:
                lack = "the row has no thinking_tokens"
            elif rollout.meta.get("completion_tokens") is None:
                lack = "the row has no completion_tokens"
            else:
                lack, remedy = "completion_tokens may include what tools and users wrote", ""
            raise DataError(f"{lack}: {remedy}set the budget judge's tokenizer to the policy's")
        return total, thinking

    def _used(self, rollout: Rollout) -> tuple[int, str]:
        """The tokens that count, and a remark on any that a reader would not expect."""
        total, thinking = self._given_counts(rollout)
        if total is None:
            total = count_total(rollout, str(self.tokenizer))
        remark = ""
        if any(not result.trusted for turn in rollout.turns for result in turn.results):
            remark = "; untrusted tool results count as the policy's text"
        if self.count == "total":
            return total, remark
        if thinking is None:
            thinking = count_thinking(rollout, str(self.tokenizer))
        if spilt := max(total - thinking - self.answer_tokens, 0):
            remark = f"; {spilt:,} of them are outside the thinking, past answer_tokens{remark}"
        return thinking + spilt, remark
