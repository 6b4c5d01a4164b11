"""A reference, read once for all the rollouts that share it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ..errors import DataError
from . import limits
from .choice import letters_of
from .find.extract import extract_from_solution
from .find.sentences import values_in
from .markup import squash, undress, unwrap
from .numbers import decimal_form, fraction_value

Kind = Literal["auto", "math", "choice", "text"]
References = str | int | float | Sequence[str | int | float]

_LETTERED = re.compile(r"\(([A-Z])\) |([A-Z])[.):] ")

# These would parse: `NATO` as a product, and `1989-11-09` as a difference.
_NAME_OR_DATE = re.compile(
    r"(?!pi$|inf$|oo$)(?:[A-Z][A-Za-z]+|[a-z]{4,})(?:[ -][A-Za-z]+)*|\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}"
    r"|\d\d?(?:st|nd|rd|th)? (?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*"
)


class Reference(NamedTuple):
    given: str
    text: str
    """Its final answer, undressed."""
    squashed: str
    decimal: str | None
    letters: frozenset[str] | None
    """The options that it names, if it is only letters."""
    parts: int
    is_maths: bool


def read_references(references: References) -> list[Reference]:
    """Raises `DataError` unless at least one holds something."""
    if isinstance(references, str | int | float):
        references = [references]
    elif not isinstance(references, Sequence) and not hasattr(references, "tolist"):
        state = "missing" if references is None else f"a {type(references).__name__}, not text"
        raise DataError(f"the reference is {state}")
    found = [reference for given in references if (reference := read_reference(_text(given)))]
    if not found:
        raise DataError("the reference is empty")
    return found


def _text(given: Any) -> str:
    return "" if given is None or given != given else str(given)  # An empty cell may be NaN.


@lru_cache(maxsize=4096)
def read_reference(given: str) -> Reference | None:
    """None if it is empty."""
    given = given.strip()
    if decimal := decimal_form(given):
        return Reference(given, given, given, decimal, None, 1, True)
    if not re.sub(r"\\(?:boxed|text)|[\s${}]", "", given) and given not in ("$", "{}", "{", "}"):
        return None
    answer = extract_from_solution(given)
    text = undress(answer.text) or given
    letters = letters_of(text)
    if (decimal := decimal_form(text)) or fraction_value(text) is not None:
        return Reference(given, text, squash(text), decimal, None, 1, True)
    from .maths import check

    if polar := re.match(r"(Yes|No)[,.] \w", unwrap(text)):
        text = polar[1]
    is_maths = not _NAME_OR_DATE.fullmatch(text) and check.is_maths(text)
    if not is_maths and answer.source != "box" and text.count(" ") > limits.SHORT_TEXT:
        pieces = map(undress, values_in(answer.text, answer.source != "bare", ""))
        if piece := next(filter(check.is_maths, pieces), None):
            text, is_maths = piece, True
    parts = check.count_parts(text) if is_maths else 1
    return Reference(
        given, text, squash(unwrap(text)), decimal_form(text), letters, parts, is_maths
    )


def option_letters(
    reference: Reference, options: dict[str, str], kind: Kind
) -> frozenset[str] | None:
    """The options that the reference names, if this is a multiple-choice question."""
    if kind == "text" or (kind == "math" and not options):
        return None
    text = unwrap(reference.text)
    if reference.letters and (
        kind == "choice" or reference.letters <= set(options or "ABCDEFGHIJ")
    ):
        return reference.letters
    if kind != "choice" and not options:
        return None
    if re.fullmatch("[a-z]|[A-J]{2,8}", text) and text not in options.values():
        letters = frozenset(text.upper())
        return letters if letters <= options.keys() or not options else None
    if lettered := _LETTERED.match(text):
        letter = lettered[1] or lettered[2]
        return frozenset(letter) if letter in options or not options else None
    return None
