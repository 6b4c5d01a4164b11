"""Ranges and scores such as `1914-1918`, whose dash is no minus."""

import re
from fractions import Fraction
from typing import NamedTuple

from ..markup import undress, unwrap
from ..verdict import Finding

_END = r"(?:\\?[$£€])?(\d{1,30}(?:,\d{3}){0,9}(?:\.\d{1,30})?)"
_UNIT = r" ?(\\?%|°[CF]?|[^\W\d_]{2,20}(?: [^\W\d_]{2,20})?|(?<= )[mgshLKV]|[\u3040-\ud7ff])?"
_DASH = r"-{1,3}|[–—−~～〜]|\\sim"
_TO = r"to|through|until|till|bis|a|à|al|до|по|到|至|から"
_RANGE = (
    rf"(?i:(between |entre |zwischen )|from |von |del? |da |от |с |从)?{_END}{_UNIT}"
    rf" ?(?:{_DASH}|{_TO}|(?(1)(?:and|y|et?|und)|(?!))) ?{_END}{_UNIT}"
)
_NO_UNIT = r"illion|thousand|hundred|dozen|[万亿千百]|\b(?:BCE?|not?|or|is|wrong|maybe|perhaps)\b"
_INTERVAL = rf"\[{_END}, ?{_END}\]|{_END} ?(?:\\leq?|≤) ?[a-zA-Z] ?(?:\\leq?|≤) ?{_END}"


class Range(NamedTuple):
    first: Fraction
    last: Fraction
    unit: str = ""


def read_range(text: str) -> Range | None:
    """
    >>> read_range("1914-18") == read_range("from 1914 to 1918")
    True
    """
    plain = " ".join(unwrap(undress(text.replace("~", "～"))).split()) if len(text) < 80 else ""
    if not (found := re.fullmatch(_RANGE, plain)):
        return None
    _, first, first_unit, last, unit = found.groups("")
    if first_unit not in ("", unit) or unit in ("pi", "ln"):
        return None
    if re.fullmatch(r"[12]\d{3} \d\d", f"{first} {last}") and last > first[2:]:
        last = first[:2] + last
    return Range(_value(first), _value(last), unit.lstrip("\\").removesuffix("s"))


def _value(text: str) -> Fraction:
    return Fraction(text.replace(",", ""))


def check_range(wanted: Range, answer: str) -> Finding | None:
    """None if the answer is no range."""
    if not (given := read_range(answer)):
        found = re.fullmatch(_INTERVAL, undress(answer)) if len(answer) < 80 else None
        if not found:
            return None
        given = Range(*map(_value, filter(None, found.groups())))  # type: ignore[arg-type]
    units = f"{wanted.unit} {given.unit}"
    if wanted.unit != given.unit and ((wanted.unit and given.unit) or re.search(_NO_UNIT, units)):
        return None, "exact", "the ranges have other units"
    if wanted[:2] != given[:2] and wanted[:2] == (given.last, given.first):
        return None, "exact", "its ends are the other way round"
    return wanted[:2] == given[:2], "exact", ""
