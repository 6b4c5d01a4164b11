"""Dates in words, written one way."""

import re

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b"
_DATE = re.compile(
    rf"\b(?:{_DAY}(?: of)? {_MONTH}|{_MONTH} (?:the )?{_DAY}|(\d{{4}})[-/](\d\d)[-/](\d\d)\b)"
)
_SLASHED = re.compile(r"\b(\d\d?)/(\d\d?)/(\d{4})\b")
_WHOLE = re.compile(rf"(?:(\d{{1,2}}) )?(?:({'|'.join(_MONTHS)})[a-z]* ?)?(\d{{4}})?")


def with_standard_dates(text: str) -> str:
    """Takes lower case. `3/4/1905` stays as it is, since countries read it differently.

    >>> with_standard_dates("july 20th, 1969"), with_standard_dates("1969-07-20")
    ('20 jul, 1969', '20 jul 1969')
    """
    return _DATE.sub(_standard, _SLASHED.sub(_unambiguous, text) if "/" in text else text)


def _unambiguous(found: re.Match[str]) -> str:
    month, day = sorted((int(found[1]), int(found[2])))
    return f"{found[3]}-{month:02}-{day:02}" if day > 12 or day == month else found[0]


def _standard(found: re.Match[str]) -> str:
    if not found[5]:
        return f"{int(found[1] or found[4])} {(found[2] or found[3])[:3]}"
    if not 1 <= int(found[6]) <= 12:
        return found[0]
    return f"{int(found[7])} {_MONTHS[int(found[6]) - 1]} {found[5]}"


def dates_conflict(a: str, b: str) -> bool:
    """Whether both are dates, with a day, month or year that differs."""
    first, second = _WHOLE.fullmatch(a), _WHOLE.fullmatch(b)
    if not (first and second):
        return False
    return any(x and y and x != y for x, y in zip(first.groups(), second.groups(), strict=True))
