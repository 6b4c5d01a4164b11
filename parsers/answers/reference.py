"""A reference, read once for all the rollouts that share it."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Literal

from ..errors import DataError
from . import limits
from .choice import letters_of
from .find.extract import extract_from_solution
from .find.sentences import is_prose, values_in
from .markup import undress, unwrap, without_spaces
from .numbers import decimal_form, fraction_value
from .patterns import lazy
from .wrapping import (
    inner_values,
    is_claim,
    is_stated_value,
    spellings,
    split_option,
    without_brackets,
)

Kind = Literal["auto", "math", "choice", "text"]
References = str | int | float | Sequence[str | int | float]

_EMPTY = lazy(r"(?:\\boxed|\\text|[\s${}])*")
_LETTERED = lazy(r"\(([A-Z])\) |([A-Z])[.):] ")
MAY_HAVE_OPTION = re.compile(r"[A-J](?<![A-Za-z].)[.):）．、]|\([a-e]\) ")
_MATHS_SIGN = lazy(r"[\d\\$=]")
_MAY_JOIN = lazy(r":|OR|i\.e\.|equivalently")

# These would parse: `NATO` as a product, and `1989-11-09` or `4-4-2` as a difference.
_NAME_OR_DATE = lazy(
    r"(?!pi$|inf$|oo$)(?:[A-Z][A-Za-z]+|[a-z]{4,})(?:[ -][A-Za-z]+)*|\d{4}-\d\d-\d\d"
    r"|\d\d?/\d\d?/\d{4}|\d+(?:-\d+){2,}|-\d+--?\d+"
    r"|\d\d?(?:st|nd|rd|th)? (?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*"
)


class Reference:
    def __init__(self, given: str, text: str) -> None:
        self.given = given
        self.text = text
        """Its final answer, undressed."""
        self.decimal = decimal_form(text)
        self.unspaced = text if self.decimal else without_spaces(unwrap(text))

    @property
    def letters(self) -> frozenset[str] | None:
        """The options that it names, if it is only letters."""
        return None if self.decimal else letters_of(self.text)

    @property
    def is_maths(self) -> bool:
        return bool(self.decimal) or _is_maths(self.text)

    @cached_property
    def option(self) -> tuple[str, str] | None:
        """The letter and the value of `(C) 31`."""
        return (
            None
            if self.decimal or not MAY_HAVE_OPTION.search(self.text)
            else split_option(self.text)
        )

    @cached_property
    def spellings(self) -> list["Reference"]:
        """Each way in which it gives its answer, if there are several."""
        may_join = not self.decimal and _MAY_JOIN.search(self.text)
        parts = spellings(self.text) if may_join else []
        return [Reference(part, part) for part in parts] if len(parts) > 1 else []

    def count_parts(self) -> int:
        if self.decimal or not self.is_maths:
            return 1
        if self.spellings:
            return self.spellings[0].count_parts()
        from .maths.check import count_parts

        return count_parts(self.text)


@lru_cache(maxsize=4096)
def _is_maths(text: str) -> bool:
    if fraction_value(text) is not None:
        return True
    if _NAME_OR_DATE.fullmatch(text) or is_prose(text):
        return False
    if (" " in text or not text.isascii()) and is_claim(text):
        return False
    from .maths.check import is_maths

    return is_maths(text)


def read_references(references: References) -> list[Reference]:
    """Raises `DataError` unless at least one holds something."""
    if type(references) is str and (only := read_reference(references)):
        return [only]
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
    if given.isascii() and given.isdigit():
        return Reference(given, given)
    if _EMPTY.fullmatch(given) and given not in ("$", "{}", "{", "}"):
        return None
    answer = extract_from_solution(given)
    text = answer.text if is_prose(answer.text) else undress(answer.text) or given
    if polar := re.match(r"(?:\\text\{)?(Yes|No)(?:[,.] \S|(?<=Yes) \$?[A-Z] ?=)", text):
        text = polar[1]
    if text.endswith(("]", "\\}")) and "=" in text:
        text = without_brackets(text)
    may_hold_value = "{" in text or "}" in text or (" " in text and _MATHS_SIGN.search(given))
    if may_hold_value and not _is_maths(text):
        pieces = inner_values(undress(text))
        if answer.source != "box" and text.count(" ") > limits.SHORT_TEXT:
            found = map(undress, values_in(answer.text, answer.source != "bare", ""))
            pieces = chain(pieces, (one for one in found if is_stated_value(one, answer.text)))
        text = next(filter(_is_maths, pieces), text)
    return Reference(given, text)


def option_letters(
    reference: Reference, options: dict[str, str], kind: Kind
) -> frozenset[str] | None:
    """The options that the reference names, if this is a multiple-choice question."""
    if kind == "text" or (kind == "math" and not options):
        return None
    letters = reference.letters
    if letters and (kind == "choice" or letters <= set(options or "ABCDEFGHIJ")):
        return letters
    if kind != "choice" and not options:
        return None
    text = unwrap(reference.text)
    if re.fullmatch("[a-z]|[A-J]{2,8}", text) and text not in options.values():
        letters = frozenset(text.upper())
        return letters if letters <= options.keys() or not options else None
    if lettered := _LETTERED.match(text):
        letter = lettered[1] or lettered[2]
        return frozenset(letter) if letter in options or not options else None
    return None
