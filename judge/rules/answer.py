"""The verifier as a judge."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field

from ..._support.warn import warn_once
from ...parsers import Rollout, Verdict
from ...parsers.answers.find.extract import Require
from ...parsers.answers.matching import Rules
from ...parsers.answers.maths.sympy_pool import map_without_waiting
from ...parsers.answers.reference import Kind, Reference, read_references
from ...parsers.answers.text.f1 import has_formula, token_f1
from ...parsers.answers.tolerance import is_tolerance
from ...parsers.answers.verify import DEFAULT_ROUNDING, KINDS, verify_ending
from ...parsers.errors import DataError
from ...parsers.json_values import encodable
from ...parsers.rollouts.ending import ending_of
from ..score import Score
from .base import RuleJudge

_TOLERANCE_COLUMNS = ("tolerance", "rel_tol", "rtol", "relative_tolerance", "rel_tolerance")
_EMPTY_CELLS = ("", "nan", "NaN", "<NA>")


class Answer(RuleJudge):
    """Scores 1 if the final answer matches the reference, and 0 if it does not.

    The score is `undecided` if the verifier's rules cannot tell. An answer that runs to the very
    end of a truncated rollout earns no credit.

    >>> from fairturn.parsers import read_rollout
    >>> Answer().run([read_rollout("Half of 1?", "The answer is 0.5.", reference="1/2")])[0].value
    1.0
    """

    kind: Kind = "auto"
    """How to read the reference: as maths, a multiple-choice option or text. With `auto`, the row's
    `kind` column decides, or else the form of the reference.
    """
    require: Require | None = None
    """Credit only an answer in a LaTeX `box`, or in `<answer>` `tags`. Text outside is not read as
    an answer.
    """
    text_match: Literal["exact", "contains", "f1"] = "exact"
    """How an answer in words is compared with the reference.

    `contains` credits any sentence that holds a short reference. A list of guesses passes too, so
    it is safer for evaluation than for training.

    `f1` gives token F1 to an answer that the rules cannot settle. Tokens lose case, accents,
    articles and punctuation, except within numbers. In Chinese, Japanese and Thai, each character
    is a token. Formulas and option letters earn no partial credit. As in HotpotQA, texts that
    differ score 0 if either is `yes`, `no` or `noanswer`.
    """
    rounding: int | None = Field(default=DEFAULT_ROUNDING, ge=1, strict=True)
    """The fewest significant digits with which a rounded decimal is accepted for an exact value.
    With null, neither rounding nor floating-point noise is accepted.
    """
    tolerance: float | None = Field(default=None, ge=0, lt=1, strict=True)
    """The relative error that a number may have, such as 0.01 for 1%.

    A row's own value takes priority. It is read from a column named `tolerance`, `rel_tol`, `rtol`,
    `relative_tolerance` or `rel_tolerance`, and may be written as `0.01` or `1%`.
    """

    @property
    def needs_reference(self) -> bool:
        return True

    def check(self, rollout: Rollout) -> None:
        super().check(rollout)
        tolerance_of(rollout, self.tolerance)
        if any(text.lstrip()[:1] in "$\\{" for text in rollout.references):
            read_references(rollout.references)  # `\boxed{}` is empty too.

    def _score_all(self, rollouts: Sequence[Rollout]) -> list[Score]:
        return map_without_waiting(self._score, rollouts)

    def _score(self, rollout: Rollout) -> Score:
        _warn_of_spelt_list(rollout)
        rules = Rules(
            rollout.question,
            kind_of(rollout, self.kind),
            self.text_match == "contains",
            self.rounding,
            tolerance_of(rollout, self.tolerance),
        )
        references = read_references(rollout.references)
        ending = ending_of(rollout.turns, rollout.question)
        verdict = verify_ending(ending, references, rules, self.require, rollout.truncated)
        if verdict.correct is None and self.text_match == "f1" and rules.kind in ("auto", "text"):
            # As text, the answer is read whole, even if one of the references looks like a number.
            as_text = rules._replace(kind="text")
            read = verify_ending(ending, references, as_text, self.require, rollout.truncated)
            if read.answer and read.correct is not False and read.step != "extract":
                if texts := _in_words(references, read.answer, rules.kind):
                    value, reason = token_f1(read.answer, texts, rollout.question)
                    return Score(value=value, reason=reason, details=_details(read))
        details, reason = _details(verdict), encodable(verdict.reason)
        if verdict.correct is None:
            return Score.undecided(reason, details=details)
        return Score(value=float(verdict.correct), reason=reason, details=details)


def _warn_of_spelt_list(rollout: Rollout) -> None:
    """Its references are then the items, and the whole text."""
    given = rollout.given_reference
    if len(rollout.references) > 2 and isinstance(given, str) and given.lstrip().startswith("["):
        warn_once(
            "A reference is the text of a JSON list, so each of its items is accepted. If only the "
            "whole list is right, give that text inside a list of its own."
        )


def _details(verdict: Verdict) -> dict[str, str | None]:
    answer = verdict.answer and encodable(verdict.answer)
    return {"answer": answer, "step": verdict.step}


def _in_words(references: list[Reference], answer: str, kind: Kind) -> list[str]:
    """Part of a formula is worth nothing, and nor is an option's letter among others."""
    return [
        one.text
        for one in references
        if kind == "text"
        or not (one.letters or has_formula(answer if one.text.isdigit() else one.text))
    ]


def tolerance_of(rollout: Rollout, default: float | None) -> float | None:
    """The row's own, such as 0.01 or "1%", also from `extra_info`. An empty cell is none."""
    extra = rollout.meta.get("extra_info")
    for row in (rollout.meta, extra) if isinstance(extra, Mapping) else (rollout.meta,):
        for column in _TOLERANCE_COLUMNS:
            if (cell := row.get(column)) is None or (text := str(cell).strip()) in _EMPTY_CELLS:
                continue
            try:
                share = float(text[:-1].strip() + "e-2" if text.endswith("%") else text)
            except ValueError:
                share = None
            if not is_tolerance(share):
                raise DataError(
                    f"column {column!r} holds {text[:40]!r}, which is no relative tolerance: "
                    "write a share below 1, such as 0.01 or '1%', or rename the column"
                )
            return share
    return default


def kind_of(rollout: Rollout, given: Kind) -> Kind:
    column = rollout.meta.get("kind")
    return column if given == "auto" and column in KINDS else given
