"""Questions that ask for the same value in another form, where being equal is not enough."""

import math
import re

from .markup import undress, unwrap, without_spaces

_CONVERTS = re.compile(
    r"\b(?:simplify|reduce|convert|(?:re)?write|express|round|change|complete the square"
    r"|how many \w+ (?:are )?(?:there )?in)\b((?:[^.?\n]|\.\d){1,100})",
    re.I,
)
_LOWEST_TERMS = re.compile(r"lowest terms|simplest form|\b(?:simplify|reduce)\b", re.I)
_FRACTION = re.compile(r"-?(?:\\frac\{-?(\d{1,99})\}\{(\d{1,99})\}|(\d{1,99})[/:](\d{1,99}))")


def wrong_form(reference: str, answer: str, prompt: str) -> str | None:
    """For an answer that equals the reference: why it is not what was asked for, if so."""
    task = prompt[-400:]
    given = without_spaces(unwrap(undress(answer)))
    if given == reference:
        return None
    if _is_reducible(given) and not _is_reducible(reference) and _LOWEST_TERMS.search(task):
        return "it is not in lowest terms"
    for found in _CONVERTS.finditer(task):
        asked = without_spaces(unwrap(undress(found[1])))
        if _holds(asked, given) and not _holds(asked, reference):
            return "it restates the question"
    return None


def _is_reducible(text: str) -> bool:
    found = _FRACTION.fullmatch(text)
    return bool(found) and math.gcd(*(int(n) for n in found.groups() if n)) > 1


def _holds(text: str, part: str) -> bool:
    """As a whole value, and not as a piece of a larger expression."""
    at = text.find(part)
    before, after = text[at - 1 : at], text[at + len(part) : at + len(part) + 1]
    return at >= 0 and not re.search(r"[\d.+*/^{}()\\=-]", before + after)
