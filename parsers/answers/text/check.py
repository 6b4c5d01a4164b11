"""A short answer in words against its reference."""

import re
from functools import lru_cache

from .. import limits
from ..find.extract import Answer
from ..markup import undress, unwrap, without_spaces
from ..numbers import decimal_form
from ..verdict import Finding
from .contains import contains
from .dates import dates_conflict
from .words import key

_POLAR = {"yes": True, "true": True, "no": False, "false": False}
_OPENS_POLAR = re.compile(r"\W*(yes|no|true|false)\W*?(?:[,.!:;\n—]|$| -)", re.I)
_OTHER_POLAR = re.compile(
    r"\b(?:or|maybe|actually|wait|perhaps)\W+(?:yes|no|true|false)\b|[,.!\n]\W*(yes|no|true"
    r"|false) ?(?:[,.!\n]|$)",
    re.I,
)
_QUALIFIED = re.compile(
    r"\W+(?:if|unless|and (?:yes|no)|I (?:don't|do not) know|it (?:could|might))\b", re.I
)
_GIVES_UP = re.compile(
    r"\W*(?:(?:I'm )?sorry\W+(?:but )?)?I(?: do not| don't| cannot| can't| am not"
    r"|'m not) (?:know|tell|say|answer|sure)[^.,;]{0,30}\W*$",
    re.I,
)
_HEDGE = re.compile(r",? or (?:maybe |perhaps |possibly )?", re.I)
_GUESSING = re.compile(r"\b(?:could|might|may) be |\beither ", re.I)

_STATES = re.compile(r"(?P<rest>The .{1,200} (?:is|are|was)) (?P<point>\w+)")
_NAMES_FIRST = re.compile(r"(?!The |An? )(?P<point>[A-Z]\w+) (?P<rest>[a-z][^A-Z]{1,200})")

cached_key = lru_cache(maxsize=4096)(key)


def check_text(reference: str, answer: Answer, prompt: str, contained_counts: bool) -> Finding:
    wanted = cached_key(reference)
    if not re.search(r"\w", wanted):  # Only signs, such as a run of brackets.
        same = without_spaces(unwrap(undress(answer.text))) == without_spaces(reference)
        return same or None, "exact", ""
    longest = min(limits.LENGTH, 3 * len(reference) + 80)
    forms = [form for form in (answer.text, answer.line) if form and len(form) <= longest]
    keys = [cached_key(form) for form in forms]
    if any(_same_key(wanted, given) for given in keys) and not _signs_differ(reference, forms[0]):
        return True, "exact", ""
    if keys and keys[0] and keys[0] == _point_of(reference, prompt):
        return True, "exact", "the rest of the reference only repeats the question"
    if wanted in _POLAR and (opening := _OPENS_POLAR.match(unwrap(undress(answer.text[:400])))):
        return _polar(wanted, opening)
    if keys and (why := _shown_wrong(wanted, forms[0], keys[0])):
        return False, "exact", why
    if (
        contained_counts
        and wanted not in _POLAR
        and contains(answer.line or answer.text, reference, prompt)
    ):
        return True, "exact", "it contains the reference"
    return None, "exact", "other words may mean the same"


def _point_of(reference: str, prompt: str) -> str | None:
    """The "Ann" of "Ann wins the game", if the question is "Who wins the game?"."""
    if reference.count(" ") < 3 or re.search(r"\b(?:not|no|never)\b|n't", reference):
        return None
    asks_who = re.search(r"\b(?:who|which)\b", prompt, re.I)
    found = _STATES.fullmatch(reference) or (asks_who and _NAMES_FIRST.fullmatch(reference))
    if not found:
        return None
    asked, rest = set(key(prompt[-1000:]).split()), key(found["rest"]).split()
    return key(found["point"]) if sum(word in asked for word in rest) >= 0.8 * len(rest) else None


def _same_key(wanted: str, given: str) -> bool:
    """`Spider-Man` is `Spiderman`."""
    return wanted == given or (len(wanted) > 5 and without_spaces(wanted) == without_spaces(given))


def _signs_differ(reference: str, text: str) -> bool:
    """Words are compared without punctuation, which would make `1/2` the same as `1-2`."""
    first, second = (
        re.findall(r"(?<=\d) ?([/:]) ?(?=\d)|(?<=\d)(!)$", t) for t in (reference, text)
    )
    return first != second and not re.search(r"[a-zA-Z]{3}", reference + text)


def _polar(wanted: str, opening: re.Match[str]) -> Finding:
    said = _POLAR[opening[1].lower()]
    for later in _OTHER_POLAR.finditer(opening.string, opening.end(1)):
        if not later[1] or _POLAR[later[1].lower()] != said:
            return False, "exact", "it hedges"
    if _QUALIFIED.match(opening.string, opening.end(1)):
        return None, "exact", "it is qualified"
    return said == _POLAR[wanted], "exact", ""


def _shown_wrong(wanted: str, text: str, given: str) -> str | None:
    if not re.search(r"\w", given) or _GIVES_UP.match(text):
        return "it is no answer"
    if decimal_form(wanted) and decimal_form(given) and decimal_form(wanted) != decimal_form(given):
        return "the numbers differ"
    if dates_conflict(wanted, given):
        return "the dates differ"
    if given == f"not {wanted}":
        return "it denies the reference"
    if " or " in text and " or " not in f" {wanted} " and (guess := _GUESSING.search(text)):
        rivals = [
            key(part) for piece in _HEDGE.split(text[guess.end() :]) for part in piece.split(",")
        ]
        return "it hedges" if wanted in rivals else None
    return None
