"""Plain numbers, compared exactly and without the parser."""

import re
from fractions import Fraction

_DECIMAL = re.compile(r"([-+]?)([1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.(\d+))?", re.ASCII)
_FRACTION = re.compile(
    r"(-?)(?:(\d{1,99})/(\d{1,99})|\\[dt]?frac\{(-?\d{1,99})\}\{(\d{1,99})\})", re.ASCII
)


def decimal_form(text: str) -> str | None:
    """One spelling for each decimal number. It stays text, so that any length is quick.

    >>> decimal_form("+1,250.50"), decimal_form("-0.0"), decimal_form("1,2")
    ('1250.5', '0', None)
    """
    if text.isdigit() and text.isascii():
        return text.lstrip("0") or "0"
    if not (found := _DECIMAL.fullmatch(text)) or not (found[2] or found[3]):
        return None
    sign, whole, places = found.groups("")
    digits = whole.replace(",", "").lstrip("0") or "0"
    if places := places.rstrip("0"):
        digits = f"{digits}.{places}"
    return "-" + digits if sign == "-" and digits != "0" else digits


def fraction_value(text: str) -> Fraction | None:
    """The value of an integer or a simple fraction."""
    if found := _FRACTION.fullmatch(text):
        top, bottom = int(found[2] or found[4]), int(found[3] or found[5])
        return Fraction(-top if found[1] else top, bottom) if bottom else None
    digits = text.removeprefix("-")
    return Fraction(int(text)) if digits.isascii() and digits.isdigit() and len(text) < 99 else None
