"""Words around an answer that offer a rival to it, or take it back."""

import re

from .statements import read_clause

_MAYBE = r"(?:maybe|perhaps|possibly|alternatively|else|equivalently|even),? "
_RIVAL_AFTER = re.compile(
    r"(?:[\s$*.,;(\"]|\\[)\]]|\\text\{|\\q?quad)*"
    rf"(?:(?:but|though|although|however),? )?(?:or,? (?:{_MAYBE})?|{_MAYBE}|(?=(?:it"
    rf"|the answer) (?:could|might|may)))"
    r"(?:(?:it|the answer)(?: is|'s| (?:could|might|may)(?: also| well)? be) )?",
    re.I,
)
_RIVAL_BEFORE = re.compile(
    r"(-?[\d./]+|\$[^$]+\$|\b[A-J]\)?),? or (?:maybe |perhaps )?(?:\$|\\\()? ?$"
)
_DENIED = re.compile(
    r"(?:\bnot|n't|\bnever|\\neq?|≠)(?: be| equal(?: to)?)?[\s$*]*(?:\\\()?\s*$", re.I
)
_TAKEN_BACK = re.compile(
    r"\b(?:that|this|which|it|(?:my|this|that) answer)(?: is|'s| was| seems| looks| must be) "
    r"(?:wrong|incorrect|not (?:right|correct)|a mistake)|\bwait,? no\b|\bI made (?:a mistake"
    r"|an error)",
    re.I,
)
_LOOKS_LIKE_VALUE = re.compile(r"[-\d$\\(*]|[A-Za-z] ?=|[A-Z]\b")


def rival_after(text: str, end: int) -> str | None:
    """The 6 of "5. Or maybe 6."."""
    if not (found := _RIVAL_AFTER.match(text, end, end + 200)):
        return None
    rival = read_clause(text, found.end()).answer
    if rival.count(")") > rival.count("("):
        rival = rival[: rival.rindex(")")]
    return rival if rival and (_LOOKS_LIKE_VALUE.match(rival) or rival.count(" ") < 3) else None


def rival_before(text: str, start: int) -> str | None:
    before = text[max(0, start - 80) : start]
    found = _RIVAL_BEFORE.search(before) if " or " in before else None
    return found[1] if found else None


def is_denied(text: str, start: int) -> bool:
    return bool(_DENIED.search(text, max(0, start - 24), start))


def is_taken_back(text: str, end: int) -> bool:
    """Only what directly follows can be taken to be about the answer."""
    return bool(_TAKEN_BACK.search(text, end, end + 60))
