"""`verify`: finds a completion's final answer, and compares it with the reference."""

from itertools import count
from typing import Literal, get_args

from ..errors import DataError, require_known
from ..rollouts.ending import Ending
from ..rollouts.thinking import visible_ending
from . import limits
from .choice_options import read_options
from .find.extract import Answer, NoAnswerError, Require, extract
from .matching import Rules, match
from .numbers import decimal_form
from .readings import in_context
from .reference import Kind, Reference, References, option_letters, read_references
from .tolerance import is_tolerance, may_be_near
from .verdict import Finding, Verdict

TextMatch = Literal["exact", "contains"]

KINDS: tuple[Kind, ...] = get_args(Kind)
DEFAULT_ROUNDING = 4
_OUTCOMES = {True: "matches", False: "differs from", None: "cannot be compared with"}
_QUOTED = 60
_ROWS_BEFORE_SYMPY = 16
"""A process that checks so many rows will meet one that needs sympy, so its worker starts."""
_rows = count(1)


def verify(
    completion: str,
    reference: References,
    prompt: str | None = None,
    kind: Kind = "auto",
    *,
    require: Require | None = None,
    text_match: TextMatch = "exact",
    rounding: int | None = DEFAULT_ROUNDING,
    tolerance: float | None = None,
) -> Verdict:
    r"""Find a completion's final answer, and compare it with the reference by rules alone.

    An empty reference raises `DataError`. No completion text causes an error.

    Args:
        completion: The model's text. Its thinking is ignored.
        reference: The right answer, a worked solution, or a list of accepted answers.
        prompt: The question. It supplies the options of a multiple choice, the unit that is asked
            for, and what counts as copying the question.
        kind: Read the reference as `"math"`, `"choice"` or `"text"`. `"auto"` goes by its form.
        require: Credit only an answer in a `"box"`, or in answer `"tags"`.
        text_match: With `"contains"`, any sentence that holds a short reference is right.
        rounding: The fewest significant digits with which a rounded decimal is accepted for an
            exact value. None accepts no rounding.
        tolerance: The relative error that a number may have, such as 0.01 for 1%.

    >>> verify(r"So \boxed{0.5}.", "1/2").correct, verify("Answer: 1/2 or 1/3", "1/2").correct
    (True, False)
    """
    if not isinstance(completion, str) or not isinstance(prompt, str | None):
        raise TypeError("verify takes text; for messages, use read_rollout and the answer judge")
    if kind not in KINDS or require or text_match != "exact" or rounding != DEFAULT_ROUNDING:
        _check_options(kind, require, text_match, rounding)
    if tolerance is not None and not is_tolerance(tolerance):
        raise ValueError(f"tolerance is a share from 0 to below 1, such as 0.01; got {tolerance!r}")
    references = read_references(reference)
    for one in references if not require and "<" in completion else ():
        if completion.strip() == one.given:
            return verify_visible(completion, references, Rules("", kind, False, rounding))
    rules = Rules(prompt or "", kind, text_match == "contains", rounding, tolerance)
    return verify_ending(visible_ending(completion, prompt), references, rules, require)


def verify_ending(
    ending: Ending,
    references: list[Reference],
    rules: Rules,
    require: Require | None = None,
    cut_off: bool = False,
) -> Verdict:
    """An answer counts only if later turns leave it standing, or give a new one."""
    if next(_rows) == _ROWS_BEFORE_SYMPY:
        from .maths.sympy_pool import start_early

        start_early()
    if ending.stands:
        verdict = verify_visible(
            ending.answering, references, rules, require, cut_off and not ending.later
        )
        for text in ending.handed_in if verdict.correct else ():
            if not verify_visible(text, references, rules).correct:
                return Verdict(None, verdict.answer, "a call may hand in another answer", "extract")
        return verdict
    later = "\n".join(ending.later)
    verdict = verify_visible(later, references, rules, require, cut_off)
    if verdict.correct:
        return verdict
    earlier = verify_visible(ending.answering, references, rules, require)
    if verdict.correct is False and (earlier.correct is False or verdict.answer is not None):
        return verdict
    reason = "a later turn may offer another answer, or doubt this one"
    return Verdict(None, earlier.answer, reason, "extract")


def verify_visible(
    text: str,
    references: list[Reference],
    rules: Rules,
    require: Require | None = None,
    cut_off: bool = False,
) -> Verdict:
    """As `verify`, for text that is already without its thinking."""
    first = references[0]
    if not require and not cut_off and text.strip() == first.given:
        return Verdict(True, first.text, "the completion is the reference itself", "exact")
    try:
        answer = extract(text, require, first.count_parts)
    except NoAnswerError as error:
        return Verdict(False, None, str(error), "extract")
    if cut_off and answer.open_ended:
        return Verdict(False, None, "the completion is cut off before its answer ends", "extract")
    return in_context(
        answer, rules.prompt, first, lambda read: _compared(references, read, rules, text)
    )


def _compared(references: list[Reference], answer: Answer, rules: Rules, text: str) -> Verdict:
    first = references[0]
    if len(references) == 1 and first.decimal and (decimal := decimal_form(answer.text)):
        if decimal == first.decimal or (
            "." not in first.text
            and rules.kind != "choice"
            and not may_be_near(decimal, rules.prompt, rules.tolerance)
        ):
            return _verdict((decimal == first.decimal, "exact", ""), answer.text, first)
    return _best(references, answer, rules, text)


def _best(references: list[Reference], answer: Answer, rules: Rules, text: str) -> Verdict:
    """Right if it matches one reference, and wrong only if it differs from all."""
    best: tuple[Finding, str, Reference] | None = None
    for reference in references:
        if text.strip() == reference.given:
            return _verdict((True, "exact", ""), reference.text, reference)
        finding, read = match(reference, answer, rules)
        if finding[0]:
            return _verdict(finding, read, reference)
        if best is None or (finding[0] is None and best[0][0] is False):
            best = finding, read, reference
    assert best
    return _verdict(*best)


def _verdict(finding: Finding, answer: str, reference: Reference) -> Verdict:
    correct, step, why = finding
    reason = f"{_quote(answer)} {_OUTCOMES[correct]} {_quote(reference.text)}"
    return Verdict(correct, answer[-limits.LENGTH :], f"{reason}: {why}" if why else reason, step)


def _quote(text: str) -> str:
    if len(text) > _QUOTED:
        text = f"{text[: _QUOTED // 2]} … {text[-_QUOTED // 2 :]}"
    return f'"{text}"' if text.isprintable() else ascii(text)


def _check_options(kind: object, require: object, text_match: object, rounding: object) -> None:
    require_known("kind", kind, KINDS)
    if require is not None:
        require_known("require", require, get_args(Require))
    require_known("text_match", text_match, get_args(TextMatch))
    if rounding is not None and not (type(rounding) is int and rounding >= 1):
        raise ValueError(f"rounding is a count of significant digits, or None; got {rounding!r}")


def reference_problem(
    reference: References, prompt: str | None = None, kind: Kind = "auto"
) -> str | None:
    r"""Say why the verifier cannot read a reference, or return None if it can.

    With an unreadable reference, only an exact copy earns credit.

    >>> reference_problem(r"\frac{1}{2}"), reference_problem(r"1 + \cdots + n")
    (None, 'the command \\cdots is not known')
    """
    from .maths.check import reference_fault

    _check_options(kind, None, "exact", None)
    try:
        references = read_references(reference)
    except DataError as error:
        return str(error)
    problems = []
    for one in references:
        if option_letters(one, read_options(prompt or ""), kind):
            return None
        if kind != "text" and (
            one.is_maths or any(sign in one.text.replace("\\text", "") for sign in "\\^=")
        ):
            problems.append(reference_fault(one.text))
        else:
            problems.append("it is prose" if len(one.text.split()) > limits.SHORT_TEXT else None)
    return problems[0] if all(problems) else None
