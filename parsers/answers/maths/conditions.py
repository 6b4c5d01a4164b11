"""What the question says of its variables: `x > 0`, "let a be negative", "n is an integer"."""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from .vocabulary import GREEK


class Range(NamedTuple):
    low: Fraction | None = None
    high: Fraction | None = None
    whole: bool = False


_SEARCHED = 2000
_MARKUP = r"\$|\\[()\[\],;! ]|\\(?:left|right|quad|mathbb|mathbf|text)(?![a-z])"
_SIGNS = {
    ">": r"\\(?:geq?(?:slant)?|gt)(?![a-z])|>=|[≥⩾＞]",
    "<": r"\\(?:leq?(?:slant)?|lt)(?![a-z])|<=|[≤⩽＜]",
    "> 0": r"(?:\\in|∈) ?(?:\{?[Rℝ]\}?[_^]\{?(?:\+|> ?0)\}?|[(\[]0, ?\+?(?:\\infty|∞) ?\))",
}
_NAME = r"(?<![A-Za-z\\_^])(?:\\[a-z]{2,7}|[A-Za-zα-ω])(?:_\{?\w\}?)?(?![A-Za-z(_^'])"
_AND = r"(?: ?[,，、和与и] ?(?:and )?| (?:and|et|und|y|e) )"
_NAMES = rf"{_NAME}(?:{_AND}{_NAME}){{0,5}}"
_BOUND = (
    r"-?(?:\d{1,6}(?:\.\d{1,6})?|\\pi|π|\\frac\{\\pi\}\{\d\})(?:/\d)?(?![\w\\^{(]|\.\d| ?[-+*/])"
)
# Only a letter that stands alone is bounded: not the `b` of `a + b > 0`, nor `P(X > 0)`.
_ALONE = r"(?<![-+*/|\d}=)])(?<![-+*/|=] )(?<![A-Z]\()(?<!\\(?:sin|cos|tan|log) )(?<!\\ln )"
_POSITIVE = r"non-?negative|po[sz]iti[vf]\w*|положительн\w*|正(?:实?数|の|整数)|양수|موجب\w*|धनात्मक"
_NEGATIVE = r"(?<!non-)(?<!non)n[eé]gati[vf]\w*|отрицательн\w*|(?<!非)(?:负实?数|負の)|음수|سالب\w*"
_NOUN = r"(?: (?:real|numbers?|reals|constants?|integers?|values?|числ[ао]|reelle|Zahlen)){0,2}"
_IS = (
    r" ?(?:(?:be|is|are|both|all|a|an|strictly|real|sont|est|son|es|sind|ist|são|sono|—|"
    r"des|un|nombres?|réels?|números?|rea(?:les|is)|均|都"
    r"|为|是|は|を|는|은) ?){0,4}"
)
_MAGNITUDE = (
    r"mass(?:es)?|speeds?|lengths?|radius|radii|height|width|distance|stiffness|period|density"
    r"|frequency|resistance|capacitance|inductance|spring constant|area|volume"
)
_ALL_POSITIVE = (
    r"(?i)\b(?:variables|letters|constants|parameters|quantities) (?:are|represent|denote|be)"
    r" (?:all )?(?:positive|non-?negative)|字母[均都]?(?:为|是|表示)正"
)
_DOUBTS = r"(?i)not (?:necessarily |be )?(?:posi|nega)|(?:posi|nega)tive (?:or|and) (?:posi|nega)"


def _plain(prompt: str) -> str:
    text = re.sub(" +", " ", re.sub(_MARKUP, " ", prompt[-_SEARCHED:]))
    for sign, spellings in _SIGNS.items():
        text = re.sub(spellings, sign, text)
    return text


def all_are_positive(prompt: str) -> bool:
    return bool(re.search(_ALL_POSITIVE, prompt[-_SEARCHED:]))


@lru_cache(maxsize=256)
def stated_order(prompt: str) -> set[tuple[str, str]]:
    """The pairs of letters, smaller first, of `a > b`."""
    found = re.findall(rf"{_ALONE}({_NAME}) ?([<>]) ?(?=({_NAME})(?! ?[-+*/\\]))", _plain(prompt))
    named = ((_letters(a)[0], sign, _letters(b)[0]) for a, sign, b in found)
    pairs = {(a, b) if sign == "<" else (b, a) for a, sign, b in named}
    return {(a, b) for a, b in pairs if (b, a) not in pairs}


@lru_cache(maxsize=256)
def stated_ranges(prompt: str) -> dict[str, Range]:
    """A letter with conditions that clash, as in a definition by cases, has none."""
    text = _plain(prompt)
    lows: dict[str, set[Fraction]] = {}
    highs: dict[str, set[Fraction]] = {}

    def bound(bounds: dict[str, set[Fraction]], names: str, value: str) -> None:
        for name in _letters(names):
            bounds.setdefault(name, set()).add(_number(value))

    chain = rf"{_ALONE}(?:({_BOUND}) ?([<>]) ?)?({_NAMES})(?: ?([<>]) ?({_BOUND})|(?! ?[-+*/\\]))"
    for left, before, names, after, right in re.findall(chain, text) if {*"<>"} & {*text} else ():
        if left:
            bound(lows if before == "<" else highs, names, left)
        if right:
            bound(lows if after == ">" else highs, names, right)
    for bounds, words in ((lows, _POSITIVE), (highs, _NEGATIVE)):
        if re.search(words, text, re.I) and not re.search(_DOUBTS, text):
            for names in _described(text, words):
                bound(bounds, names, "0")
    for names in re.findall(rf"\b(?:{_MAGNITUDE}) ({_NAMES})(?! ?[-+])", text):
        bound(
            lows, " ".join(name for name in names.split() if name != "a" and name not in lows), "0"
        )
    integers = r"(?:positive |non-?negative )?integers?|\\in ?\{?[ZN]\}?|正?整数"
    whole = {name for names in _described(text, integers) for name in _letters(names)}
    ranges = {}
    for name in {*lows, *highs, *whole}:
        low, high = min(lows.get(name, ()), default=None), max(highs.get(name, ()), default=None)
        clashes = low is not None and high is not None and (
            max(lows[name]) >= min(highs[name])
        )  # fmt: skip
        ranges[name] = Range() if clashes else Range(low, high, name in whole)
    return ranges


def _described(text: str, words: str) -> list[str]:
    """The letters of "a and b are positive", and of "positive numbers a, b"."""
    if not re.search(words, text, re.I):
        return []
    # An `a` with no verb after it is the article of "a positive number".
    before = re.findall(rf"{_ALONE}(?!a (?:{words}))({_NAMES}){_IS}(?:{words})", text)
    return before + re.findall(rf"(?i:{words}){_NOUN} ?({_NAMES})(?! ?(?:[-+*/]|axis|direc))", text)


def _letters(names: str) -> list[str]:
    found = re.findall(_NAME, re.sub(r"(?<=\w) [ye] (?=\w)", ",", names))
    parts = (re.sub(r"[\\{}]", "", name).partition("_") for name in found)
    return [GREEK.get(stem, stem) + bar + index for stem, bar, index in parts]


def _number(text: str) -> Fraction:
    top, _, bottom = re.sub(r"\\frac\{\\pi\}\{(\d)\}", r"π/\1", text).partition("/")
    value = Fraction(re.sub(r"\\pi|π", f"{math.pi:.6f}", top))
    return value / (int(bottom[:1] or 1) or 1)
