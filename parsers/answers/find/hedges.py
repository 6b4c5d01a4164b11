"""Words around an answer that offer a rival to it, correct it or take it back."""

import re

from ..patterns import lazy
from .statements import read_clause

_CLOSING = r"(?:[\s$*.,;(\"]|\\[)\]]|\\text\{|\\q?quad)*"
_MAYBE = r"(?:maybe|perhaps|possibly|alternatively|else|equivalently|even),? "
_RIVAL_AFTER = lazy(
    rf"{_CLOSING}(?:(?:but|though|although|however),? )?"
    rf"(?:or,? (?:{_MAYBE})?|{_MAYBE}|(?=(?:it|the answer) (?:could|might|may)))"
    r"(?:(?:it|the answer)(?: is|'s| (?:could|might|may)(?: also| well)? be) )?",
    re.I,
)
_RIVAL_BEFORE = lazy(r"(-?[\d./]+|\$[^$]+\$|\b[A-J]\)?),? or (?:maybe |perhaps )?(?:\$|\\\()? ?$")
_LOOKS_LIKE_VALUE = lazy(r"[-\d$\\(*]|[A-Za-z] ?=|[A-Z]\b|[A-Z]\w+(?: \w+)?$")
_HEDGES = lazy(
    r"[^.\n]{0,60}\b(?:otherwise|(?:is|are|seems) (?:also|equally) (?:possible|plausible|likely)"
    r"|or,? if\b[^.\n]*\d)"
    r"|.{0,40}\bI(?: can't| cannot| can not) (?:decide|tell which|choose)",
    re.S,
)
_DENIED = lazy(
    r"(?:\bnot|n't|\bnever|\\neq?|≠)(?: be| equal(?: to)?)?[\s$*]*(?:\\\()?\s*$"
    r"|(?:\b(?:wrong|incorrect) answer|\bIf the answer|\bFor example|\bIs the answer)[^.\n]{0,24}$"
)
_TAKEN_BACK = lazy(
    rf"{_CLOSING}(?:(?:but|wait|actually|no|hmm+|oh|oops|sorry|however)\W+)*"
    r"(?:(?:that|this|which|it|(?:my|this|that) answer)?(?: ?is|'s| was| seems| looks| must be) "
    r"(?:wrong|incorrect|impossible|not (?:right|correct)|a mistake)"
    r"|wait,? no\b|I made (?:a mistake|an error)|scratch that)",
    re.I,
)
_CORRECTION = lazy(
    r"\b(?:(?:actually|wait|correction|on second thoughts?|scratch that|sorry|oops|no|but)\b"
    r"[^.\n]{0,60}?(?:\bit(?: is|'s| (?:should|must) be)(?: actually)?|(?<=that):|(?<=sorry),)"
    r"|No\. It is|the (?:true|real|actual|correct) \w+ is) (?=[^\n]{1,40}$)",
    re.I,
)


def rival_after(text: str, end: int) -> str | None:
    """The 6 of "5. Or maybe 6."."""
    if not (found := _RIVAL_AFTER.match(text, end, end + 200)):
        return None
    rival = read_clause(text, found.end()).answer
    if rival.count(")") > rival.count("("):
        rival = rival[: rival.rindex(")")]
    return rival if _LOOKS_LIKE_VALUE.match(rival) or re.fullmatch(r"\w+", rival) else None


def rival_before(text: str, start: int) -> str | None:
    before = text[max(0, start - 80) : start]
    found = _RIVAL_BEFORE.search(before) if " or " in before else None
    return found[1] if found else None


def correction_after(text: str, end: int) -> str | None:
    """The 6 of "5. Actually, it is 6.", if the text closes on it."""
    found = _CORRECTION.search(text, max(end, len(text) - 120)) if len(text) - end < 300 else None
    value = read_clause(text, found.end()).answer if found else ""
    return value if _LOOKS_LIKE_VALUE.match(value) else None


def why_withdrawn(text: str, start: int, end: int) -> str | None:
    """Why the answer between these positions is not one that the text commits to, if so."""
    if _DENIED.search(text, max(0, start - 44), start) or _TAKEN_BACK.match(text, end, end + 90):
        return "the answer is denied or taken back"
    return "it hedges between answers" if _HEDGES.match(text, end, end + 150) else None
