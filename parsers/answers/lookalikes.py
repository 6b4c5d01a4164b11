"""Ranges and chemical formulas, which would parse as differences and products."""

import re
from collections.abc import Iterator
from itertools import islice

from .find.extract import Answer
from .find.sentences import values_in
from .patterns import lazy
from .reference import Reference
from .verdict import Finding

_MAY_BE_RANGE = lazy(r"\d[^-–—−~～〜]{0,8}?(?:[-–—−~～〜到至]|to |\\sim|and )\D{0,9}\d")
_MAY_BE_FORMULA = lazy(r"(?:[\d(\[]|\\(?:ce|mathrm|text) ?\{)*[A-Z](?![a-z]{2})")


def match_lookalike(
    reference: Reference, answer: Answer, prompt: str, contained_counts: bool
) -> Finding | None:
    """None if the reference is neither."""
    if len(reference.text) < 60 and _MAY_BE_RANGE.search(reference.text):
        from .text.check import check_text
        from .text.ranges import check_range, read_range

        if wanted := read_range(reference.text):
            found = next(filter(None, (check_range(wanted, one) for one in _said(answer))), None)
            return found or check_text(reference.text, answer, prompt, contained_counts)
    if len(reference.text) > 1 and _MAY_BE_FORMULA.match(reference.text) and not reference.letters:
        from .text.check import check_text
        from .text.chemistry import check_formula

        finding = check_formula(reference.text, answer.text, prompt)
        if finding and finding[0] is None and " " in answer.text:
            others = (check_formula(reference.text, one, prompt) for one in _said(answer))
            if right := next((one for one in others if one and one[0]), None):
                return right
            return (
                check_text(reference.text, answer, prompt, contained_counts)
                if contained_counts
                else finding
            )
        return finding
    return None


def _said(answer: Answer) -> Iterator[str]:
    """The answer, and then what its closing sentence gives."""
    yield answer.text
    if answer.source == "bare":
        yield from islice(values_in(answer.text, False, ""), 1)
        if answer.text.count(": ") == 1 and len(answer.text) < 200:
            from .maths.remarks import split_remark

            label, _, value = answer.text.partition(": ")
            if not re.search(r"(?i)\d|\b(?:not?|wrong|if|or)\b|n't", label):
                yield split_remark(value.rstrip("."))[0]
