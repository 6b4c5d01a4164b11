"""Whether the policy kept to the think-then-answer layout."""

import re
from dataclasses import replace
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from ...parsers import Rollout, Turn
from ...parsers.invisible import is_visible
from ...parsers.quoted import without_quoted
from ...parsers.rollouts.respelling import markers_in, with_think_tags
from ..base import Judge
from ..score import Score

TagName = Annotated[str, Field(pattern=r"^[A-Za-z_][\w:.-]*$")]


class _Check(NamedTuple):
    credit: float
    problem: str = ""


_FINE = _Check(1.0)
_FLAWED = 0.5  # The block is there and filled, but repeated, nested or out of place.


class Format(Judge):
    """Scores 1 if one `<think>` block opens each turn and one `<answer>` block ends the last.

    The thinking markers of a known model family count as `<think>`. Tags inside code do not count,
    and nor do blocks that hold only invisible characters.

    >>> from fairturn.parsers import read_rollout
    >>> Format().run([read_rollout("2+2?", "<answer>4</answer>")])[0].reason
    'no <think>'
    """

    think: bool = True
    """Whether thinking is required."""
    answer: bool = True
    """Whether answer tags are required. If they are not, the reply needs some visible text."""
    think_tag: TagName = "think"
    """The name of the tag around the thinking."""
    answer_tag: TagName = "answer"
    """The name of the tag around the answer."""
    partial: bool = False
    """Give the mean over the required blocks. A block earns 1 if it is right, 0.5 if it is
    repeated, nested or out of place, and otherwise 0.
    """
    every_turn: bool = True
    """Whether every turn must have thinking. If false, one turn with thinking is enough."""
    think_opened: bool = False
    """Set this if the chat template writes the opening tag and the prompt does not show it."""

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if not self.think and not self.answer:
            raise ValueError("think and answer are both false, which leaves nothing to check")
        if self.think_tag == self.answer_tag:
            raise ValueError("think_tag and answer_tag must differ")
        return self

    async def score(self, rollout: Rollout) -> Score:
        turns = rollout.uncut().turns
        rollout = replace(rollout, turns=tuple(_as_tags(rollout, turn) for turn in turns))
        if not any(t.raw or t.thinking or t.calls for t in rollout.turns):
            return Score(value=0.0, reason="the output is empty")
        checks = [self._check_thinking(rollout)] if self.think else []
        checks.append(self._check_answer(rollout) if self.answer else self._check_reply(rollout))
        if problems := [check.problem for check in checks if check.problem]:
            credit = sum(check.credit for check in checks) / len(checks)
            # Saying something is no achievement, so it earns nothing without the thinking.
            credit = credit if self.answer else min(credit, checks[0].credit)
            return Score(value=credit if self.partial else 0.0, reason="; ".join(problems))
        return Score(value=1.0, reason="the format is right")

    def _check_thinking(self, rollout: Rollout) -> _Check:
        """The worst turn decides, so that more turns never earn more."""
        opener = f"<{self.think_tag}>"
        prefilled = bool(rollout.prompt) and rollout.prompt[-1].text.rstrip().endswith(opener)
        checks = []
        for index, turn in enumerate(rollout.turns):
            opened = self.think_opened or turn.starts_in_thinking or (prefilled and not index)
            if self.every_turn or turn.thinking or f"{self.think_tag}>" in turn.raw:
                credit, problem = self._check_thought(turn, opened)
                where = f"turn {index + 1}: " if problem and len(rollout.turns) > 1 else ""
                checks.append(_Check(credit, where + problem))
        return min(checks, key=lambda check: check.credit, default=_Check(0.0, f"no {opener}"))

    def _check_thought(self, turn: Turn, opened: bool) -> _Check:
        opener, closer = f"<{self.think_tag}>", f"</{self.think_tag}>"
        raw = turn.raw.lstrip()
        if opener not in raw and closer not in raw and turn.thinking_apart:
            return _FINE if _has_words(turn.thinking) else _Check(0.0, "the thinking is empty")
        if opened and not raw.startswith(opener):
            raw = opener + raw
        elif closer in raw and opener not in raw:
            hint = "if the chat template opens it, set think_opened: true"
            return _Check(0.0, f"{closer} was never opened ({hint})")
        check, before, inside, _ = _one_block(raw, self.think_tag)
        if check.credit and not _has_words(re.sub(r"</?[\w:.-]+>", "", inside)):
            return _Check(0.0, f"{opener} is empty")
        if check.problem:
            return check
        if before:
            return _Check(_FLAWED, f"text comes before {opener}")
        if self.answer and re.search(f"</?{re.escape(self.answer_tag)}>", inside):
            return _Check(_FLAWED, f"<{self.answer_tag}> is nested in {opener}")
        return _FINE

    def _check_answer(self, rollout: Rollout) -> _Check:
        opener, closer = f"<{self.answer_tag}>", f"</{self.answer_tag}>"
        *earlier, last = rollout.turns
        check, _, inside, after = _one_block(self._spoken(last), self.answer_tag)
        if check.credit and not _has_content(inside):
            return _Check(0.0, f"{opener} is empty")
        if check.problem:
            return check
        if f"{self.think_tag}>" in last.raw.rpartition(opener)[2]:
            return _Check(_FLAWED, f"<{self.think_tag}> comes inside or after {opener}")
        if after or last.ends_on_call or not last.raw.endswith(closer):
            return _Check(_FLAWED, f"the output goes on after {closer}")
        if any(opener in self._spoken(turn) and turn.reply is None for turn in earlier):
            return _Check(_FLAWED, f"an earlier turn already gave an {opener}")
        return _FINE

    def _check_reply(self, rollout: Rollout) -> _Check:
        last = rollout.turns[-1]
        if last.ends_on_call or not _has_content(self._spoken(last)):
            return _Check(0.0, "no reply follows the thinking")
        return _Check(_FLAWED, "the reply was cut off") if rollout.truncated else _FINE

    def _spoken(self, turn: Turn) -> str:
        """The reader knows the usual thinking tags. Others are still in the visible text."""
        return turn.text.rpartition(f"</{self.think_tag}>")[2].partition(f"<{self.think_tag}>")[0]


def _as_tags(rollout: Rollout, turn: Turn) -> Turn:
    """A known family's thinking counts as `<think>`. A tag that is only quoted counts as none."""
    raw = markers_in(rollout).without_ends(with_think_tags(rollout, turn, hide_quoted=True))
    return replace(turn, raw=raw, text=without_quoted(turn.text))


def _one_block(text: str, tag: str) -> tuple[_Check, str, str, str]:
    """Check for exactly one block; and the text before, inside and after the first."""
    opener, closer = f"<{tag}>", f"</{tag}>"
    before, opened, rest = text.partition(opener)
    inside, closed, after = rest.partition(closer)
    if not opened:
        check = _Check(0.0, f"no {opener}")
    elif not closed:
        check = _Check(0.0, f"{opener} is never closed")
    elif text.count(opener) > 1 or text.count(closer) > 1:
        check = _Check(_FLAWED, f"{opener} is {'nested' if opener in inside else 'repeated'}")
    else:
        check = _FINE
    return check, before.strip(), inside.replace(opener, ""), after.strip()


def _has_words(text: str) -> bool:
    return any(c.isalnum() and is_visible(c) for c in text)


def _has_content(text: str) -> bool:
    """A symbol can be an answer. The dots of a copied template and invisible marks cannot."""
    return any(is_visible(c) and c not in ".…" for c in text)
