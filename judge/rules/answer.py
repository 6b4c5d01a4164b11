"""The verifier as a judge."""

from typing import Literal

from pydantic import Field

from ...parsers import Rollout
from ...parsers.answers.find.extract import Require
from ...parsers.answers.matching import Rules
from ...parsers.answers.reference import Kind, Reference, read_references
from ...parsers.answers.text.f1 import has_formula, token_f1
from ...parsers.answers.verify import DEFAULT_ROUNDING, KINDS, verify_ending
from ...parsers.rollouts.ending import ending_of
from ..score import Score
from .base import RuleJudge


class Answer(RuleJudge):
    """1 if the final answer is the reference, 0 if not, and undecided if rules cannot tell.

    >>> from fairturn.parsers import read_rollout
    >>> Answer().run([read_rollout("Half of 1?", "The answer is 0.5.", reference="1/2")])[0].value
    1.0
    """

    kind: Kind = "auto"
    """With `auto`, the row's `kind` column says, or else the reference's form."""
    require: Require | None = None
    """Credit only an answer in a `box`, or in answer `tags`."""
    text_match: Literal["exact", "contains", "f1"] = "exact"
    """With `contains`, a sentence that holds a short-text reference is right.

    With `f1`, an answer that the rules cannot settle gets its token F1.
    """
    rounding: int | None = Field(default=DEFAULT_ROUNDING, ge=1, strict=True)
    """The fewest significant digits with which a rounded decimal stands for an exact value."""

    @property
    def needs_reference(self) -> bool:
        return True

    def check(self, rollout: Rollout) -> None:
        super().check(rollout)
        if any(text.lstrip()[:1] in "$\\{" for text in rollout.references):
            read_references(rollout.references)  # `\boxed{}` is empty too.

    def _score(self, rollout: Rollout) -> Score:
        rules = Rules(
            rollout.question,
            kind_of(rollout, self.kind),
            self.text_match == "contains",
            self.rounding,
        )
        references = read_references(rollout.references)
        verdict = verify_ending(
            ending_of(rollout.turns, rollout.question),
            references,
            rules,
            self.require,
            rollout.truncated,
        )
        # A lone surrogate could not be written to any log.
        answer = verdict.answer and verdict.answer.encode(errors="replace").decode()
        details = {"answer": answer, "step": verdict.step}
        reason = verdict.reason.encode(errors="replace").decode()
        is_unsettled_text = verdict.correct is None and verdict.step != "extract"
        if self.text_match == "f1" and answer and is_unsettled_text:
            if texts := [one.text for one in references if _is_words(one, rules.kind)]:
                value, reason = token_f1(answer, texts, rollout.question)
                return Score(value=value, reason=reason, details=details)
        if verdict.correct is None:
            return Score.undecided(reason, details=details)
        return Score(value=float(verdict.correct), reason=reason, details=details)


def _is_words(reference: Reference, kind: Kind) -> bool:
    """Part of a formula, or of an option's letter, is worth nothing."""
    return kind == "text" or (kind == "auto" and not has_formula(reference.text))


def kind_of(rollout: Rollout, given: Kind) -> Kind:
    column = rollout.meta.get("kind")
    return column if given == "auto" and column in KINDS else given
