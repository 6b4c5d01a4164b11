"""A model checks a rollout against a list of criteria."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import ClassVar, Self

from pydantic import Field, model_validator

from ...parsers import DataError, Rollout, read_rollout
from ..fence import Section
from ..score import NO_USAGE, Score
from . import transcript
from .base import EMPTY, Example, TranscriptJudge, noting_cut
from .criteria import MOST_CRITERIA, Criterion, row_criteria
from .formats.json_object import numbered_form
from .prompts import Case
from .rulings import Ruling


class RubricExample(Example):
    """A worked example for the `rubric` judge."""

    completion: str
    """The policy's reply."""
    criteria: tuple[Criterion, ...] = ()
    """The criteria of this example. If it has none, those of the spec apply."""


class Rubric(TranscriptJudge):
    """The weight of the criteria that a rollout meets, from the worst total (0) to the best (1).

    >>> criteria = ["It cites a source.", {"criterion": "It is rude.", "weight": -2}]
    >>> judge = Rubric(model="openai/my-judge", criteria=criteria)
    """

    criteria: tuple[Criterion, ...] = Field(default=(), max_length=MOST_CRITERIA)
    """Up to 200 criteria that apply to every row. A criterion given as plain text has weight 1."""
    column: str | None = None
    """The column that holds up to 200 more criteria for each row, as a list or its JSON text. An
    item is plain text, or has `criterion`, `text` or `description`, and `weight` or `points`, or is
    `{question, pass_criteria}`. Another key that looks like a weight or a penalty is refused.
    """
    answer_column: str | None = None
    """If `column` holds one yes-or-no question, this column holds the wanted answer. A wanted "no"
    makes the question a penalty of weight -1. For MultiChallenge, `column: target_question` is
    enough, because `pass_criteria` is then read without being named.
    """
    clip: bool = False
    """Whether to divide the total by the sum of the positive weights, and give 0 if it is negative.
    Otherwise the total is scaled from the worst possible total to the best.
    """
    at_once: int = Field(default=10, ge=1, le=50)
    """The most criteria in one request, up to 50. If any request gets no verdict, the rollout gets
    none either.
    """
    examples: tuple[RubricExample, ...] = ()
    """Worked examples, which the model sees before each real rollout. An example's `verdict` has a
    `yes` or a `no` for each criterion.
    """

    default_instructions: ClassVar[str] = (
        "You check a response against numbered criteria. For each, say yes if it is true of the "
        "response and no if it is not, whether it describes something good or bad. Go by what the "
        "response shows, not by what it claims of itself."
    )
    default_template: ClassVar[str] = (
        "{{prompt}}\n\n{{reference}}\n\n{{completion}}\n\nCriteria:\n{{criteria}}"
    )

    @model_validator(mode="after")
    def _something_counts(self) -> Self:
        if self.answer_column and self.column is None:
            raise ValueError("answer_column needs column, which holds the question")
        if self.column is None and (problem := self._problem(self.criteria)):
            raise ValueError(f"{problem}: give criteria, or the column that holds them")
        return self

    def check(self, rollout: Rollout) -> None:
        super().check(rollout)
        if self.column is not None and (problem := self._problem(self._criteria(rollout))):
            raise DataError(f"{problem} in the {self.column!r} column")

    def _problem(self, criteria: Sequence[Criterion]) -> str | None:
        if self.clip and not any(c.weight > 0 for c in criteria):
            return "clip needs a criterion with a positive weight, and there is none"
        return None if any(c.weight for c in criteria) else "there is no criterion with a weight"

    def _criteria(self, rollout: Rollout) -> list[Criterion]:
        own = [] if self.column is None else row_criteria(rollout, self.column, self.answer_column)
        return [*self.criteria, *own]

    def _examples(self) -> Sequence[tuple[Example, Case]]:
        found = []
        for e in self.examples:
            slots, _ = self._slots(read_rollout(e.prompt, e.completion, reference=e.reference))
            if slots is None:
                raise ValueError("examples: one does not fit in max_chars")
            found.append((e, self._case(slots, e.criteria or self.criteria)))
        return found

    async def _score_checked(self, rollouts: Sequence[Rollout]) -> list[Score]:
        scores: dict[int, Score] = {}
        asked, cases = [], []
        for row, rollout in enumerate(rollouts):
            slots, cut = self._slots(rollout)
            if transcript.is_empty(rollout):
                scores[row] = EMPTY
            elif slots is None:
                scores[row] = self._too_long()
            else:
                criteria = self._criteria(rollout)
                starts = range(0, len(criteria), self.at_once)
                cases += [self._case(slots, criteria[at : at + self.at_once]) for at in starts]
                asked.append((row, criteria, len(starts), cut))
        rulings = iter(await self._rule(cases))
        for row, criteria, count, cut in asked:
            scores[row] = noting_cut(self._total(criteria, list(islice(rulings, count))), cut)
        return [scores[row] for row in range(len(rollouts))]

    def _slots(self, rollout: Rollout) -> tuple[dict[str, list[Section]] | None, int]:
        response = transcript.response(rollout, self.show_thinking)
        return self._fit_slots(rollout, transcript.titled("RESPONSE", response))

    def _case(self, slots: dict[str, list[Section]], criteria: Sequence[Criterion]) -> Case:
        listed = "\n".join(f"{n}. {c.criterion}" for n, c in enumerate(criteria, 1))
        return Case(
            slots, numbered_form(len(criteria), ("yes", "no"), self.explain), {"criteria": listed}
        )

    def _total(self, criteria: Sequence[Criterion], rulings: Sequence[Ruling]) -> Score:
        usage = sum((ruling.usage for ruling in rulings), NO_USAGE)
        evidence = [ruling.details for ruling in rulings]
        details = evidence[0] if len(evidence) == 1 else {"requests": evidence}
        # Scoring the rest would let a rollout dodge a penalty by defeating the judge on it.
        for status in ("undecided", "failed"):
            for ruling in rulings:
                if ruling.status == status:
                    return ruling.no_verdict(usage=usage, details=details)

        findings = []
        for index, criterion in enumerate(criteria):
            ruling, number = rulings[index // self.at_once], index % self.at_once + 1
            met, reason = (
                ruling.chance(f"verdict_{number}", "yes"),
                ruling.reason(f"reason_{number}"),
            )
            findings.append({**criterion.model_dump(), "met": met, "reason": reason})
        best = math.fsum(max(c.weight, 0) for c in criteria)
        worst = 0.0 if self.clip else math.fsum(min(c.weight, 0) for c in criteria)
        earned = math.fsum(f["weight"] * f["met"] for f in findings)
        # Rounded, as GRPO would blow up the gap between 0.1 + 0.2 and 0.3.
        value = round(min(1.0, max(0.0, (earned - worst) / (best - worst))), 12)
        lost = [str(n) for n, f in enumerate(findings, 1) if f["weight"] * (f["met"] - 0.5) < 0]
        reason = f"{earned:.4g} of {best:.4g} points" + (
            f"; lost on {', '.join(lost)}" * bool(lost)
        )
        details = details | {"criteria": findings}
        return Score(value=value, reason=reason, usage=usage, details=details)
