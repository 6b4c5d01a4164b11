"""Questions that ask for the same value in another form, where being equal is not enough."""

import math
import re

from .markup import undress, unwrap, without_spaces
from .patterns import lazy

_CONVERTS = lazy(
    r"\b(?:simplify|reduce|convert|(?:re)?write|express|round|change|complete the square"
    r"|how many \w+ (?:are )?(?:there )?in)\b((?:[^.?\n]|\.\d){1,100})",
    re.I,
)
_LOWEST_TERMS = lazy(r"lowest terms|simplest form|\b(?:simplify|reduce)\b", re.I)
_FRACTION = lazy(r"-?(?:\\frac\{-?(\d{1,99})\}\{(\d{1,99})\}|(\d{1,99})[/:](\d{1,99}))")


def wrong_form(reference: str, answer: str, prompt: str) -> str | None:
    """For an answer that equals the reference: why it is not what was asked for, if so."""
    task = prompt[-400:]
    given = without_spaces(unwrap(undress(answer)))
    if given == reference:
        return None
    if _is_reducible(given) and not _is_reducible(reference) and _LOWEST_TERMS.search(task):
        return "it is not in lowest terms"
    if _is_only_number(given, reference, prompt):
        return "it restates the question"
    for found in _CONVERTS.finditer(task):
        asked = without_spaces(unwrap(undress(found[1])))
        if _holds(asked, given) and not _holds(asked, reference):
            return "it restates the question"
    return None


def repeats_question(said: str, prompt: str, is_one_line: bool) -> bool:
    """Whether the words that hold an answer are the question's, and all or nearly all of it."""
    if len(said) < 8 or not (prompt := prompt.strip()):
        return False
    if is_one_line:
        prompt = prompt.partition("\n")[0]
    middle = prompt[len(prompt) // 3 : len(prompt) // 3 + 40].split()[1:4]
    if 2 * len(said) < len(prompt) or not all(word.strip("$*.") in said for word in middle):
        return False
    said, asked = (
        "".join(text[-2000:].split()).replace("$", "").replace("*", "").rstrip(".。")
        for text in (said, prompt)
    )
    return len(asked) > 7 and (
        said.endswith(asked) or (said in asked and len(said) > 0.8 * len(asked))
    )


def _is_only_number(given: str, reference: str, prompt: str) -> bool:
    """A few words around one number, in any language, can only ask for another form of it."""
    if len(prompt) > 80 or not re.search(r"[./%]|frac|circ|°", given + reference):
        return False
    before, found, after = undress(prompt).partition(given)
    words = re.findall(r"[\u3040-\u9fff]{1,2}|[^\s.,:?。]+", f"{before} {after}")
    if (
        not found
        or re.search(r"[\d=|(\\+^-]", before + after)
        or reference in found
        or found in reference
    ):
        return False
    return len(words) <= 5 or _is_reducible(given)


def _is_reducible(text: str) -> bool:
    found = _FRACTION.fullmatch(text)
    return bool(found) and math.gcd(*(int(n) for n in found.groups() if n)) > 1


def _holds(text: str, part: str) -> bool:
    """As a whole value, and not as a piece of a larger expression."""
    at = text.find(part)
    before, after = text[at - 1 : at], text[at + len(part) : at + len(part) + 1]
    return at >= 0 and not re.search(r"[\d.+*/^{}()\\=-]", before + after)
