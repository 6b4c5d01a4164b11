"""Decimal commas, and the many ways to group digits."""

import re

from ..patterns import lazy
from .table import LANGUAGES
from .words import language_of

_NUMBER = lazy(r"(?<![\d.,])\d+(?:(?:[.,']|\{,\}|(?:\\,|[ \u00a0\u202f])(?=\d{3}(?!\d)))\d+)+")
_GROUPED = lazy(r"([1-9]\d{0,2}(?:[.' ]\d{3})+),(\d+)")
_WHOLE = lazy(r"[1-9]\d{0,2}(?:(?:\.\d{3}){2,}|(?:'\d{3})+)|[1-9]\d?(?:,\d\d)+,\d{3}")
_EITHER_WAY = lazy(r"[1-9]\d{0,2}[.,]\d{3}")
_SHORT_DECIMAL = r"(?<![\d.,])\d+{}\d\d?(?![.,]?\d)"
MAY_BE_LOCAL = lazy(r"\d(?:[,']\d|\{,\}|\.\d{3}(?!\d))")


def number_readings(text: str, context: str, is_prose: bool) -> tuple[str, str]:
    """An answer of one value with decimal points: as its language reads it, and the other way.

    >>> number_readings("12.500", "Wie viel ist das?", True)
    ('12500', '12.500')
    """
    if len(found := list(_NUMBER.finditer(text))) != 1:
        return text, text
    before, after = text[: found[0].start()], text[found[0].end() :]
    if re.search(r"[(\[_]|\\\{", before):  # A point, an interval, a set or an index.
        return text, text
    first, second = _readings(found[0][0], context, is_prose)
    return before + first + after, before + second + after


def _readings(written: str, context: str, is_prose: bool) -> tuple[str, str]:
    number = re.sub(r"\\,|\s", " ", written.replace("{,}", ","))
    digits = re.sub(r"\D", "", number)
    if grouped := _GROUPED.fullmatch(number):
        return re.sub(r"\D", "", grouped[1]) + "." + grouped[2], written
    if _WHOLE.fullmatch(number):
        return digits, written
    if len(number) - len(digits) != 1 or " " in number:
        return written, written
    decimal = number.replace(",", ".")
    if number.startswith("0,") and (len(number) > 4 or "{" in written):
        return decimal, written
    language = language_of(context)
    uses_comma = bool(language and LANGUAGES[language].decimal_comma)
    is_unknown = not language and bool(re.search(r"(?<![\\\w])[^\W\d_]{4}", context))
    if not _EITHER_WAY.fullmatch(number):
        return (decimal, written) if uses_comma or is_unknown else (written, decimal)
    if not uses_comma:
        return written, (decimal if "," in number else digits) if is_unknown else written
    # Models often keep to English formats in other languages, above all in LaTeX.
    is_local = not re.search(_SHORT_DECIMAL.format(r"\."), context)
    if "," in number:
        return (decimal, digits) if is_local and not number.endswith("00") else (digits, decimal)
    is_shown = is_prose or number.endswith("0") or re.search(_SHORT_DECIMAL.format(","), context)
    return (digits, written) if is_local and is_shown else (written, digits)
