"""Digits and punctuation of every script, and numbers in words other than English."""

import re
import unicodedata
from decimal import Decimal
from functools import cache

from .table import LANGUAGES
from .words import pattern

_PUNCTUATION = str.maketrans("，、،؛；：（）．٫٬－−＋＝／％٪！？؟।۔’", ",,,;;:()..,--+=/%%!??..'")
_NATIVE_DIGIT = re.compile(r"[^\D0-9]")
_ASCII = bytes(range(128))
_PARTS_OF = re.compile(r"(.+?) ?(?:分之|分の|분의) ?(.+)")
_LONGEST = 80


def with_ascii_digits(text: str) -> str:
    if text.isascii():
        return text
    # A long solution has few characters beyond ASCII, and only those need searching.
    if not _NATIVE_DIGIT.search(text.encode(errors="ignore").translate(None, _ASCII).decode()):
        return text
    return _NATIVE_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)


def with_ascii_signs(text: str) -> str:
    """Digits and punctuation, one character for one, so that positions stay.

    >>> with_ascii_signs("（१२，٣٫٥）")
    '(12,3.5)'
    """
    return text if text.isascii() else with_ascii_digits(text).translate(_PUNCTUATION)


@cache
def _values() -> dict[str, int]:
    values: dict[str, int] = {}
    for language in LANGUAGES.values():
        value = -1
        for entry in language.numbers.split():
            given, _, words = entry.rpartition("=")
            value = int(given) if given else value + 1
            values |= dict.fromkeys(words.split("/"), value)
    return values


@cache
def _piece() -> re.Pattern[str]:
    words = "|".join(sorted(_values(), key=len, reverse=True))
    return re.compile(rf"(?:(\d+(?:\.\d+)?)|({words}))(?:[ -]?(?:und|et|و)[ -]?| [ye] |[ -])?")


def number_in_words(text: str) -> str | None:
    """The digits, if the text is one number and nothing else.

    >>> [number_in_words(text) for text in ("三十六", "1.2万", "einundzwanzig", "drei vier")]
    ['36', '12000', '21', None]
    """
    if len(text) > _LONGEST:
        return None
    text = text.lower()
    if sign := pattern("(?:-|<negative>) ?").match(text):
        number = number_in_words(text[sign.end() :])
        return number and f"-{number}"
    if parts := _PARTS_OF.fullmatch(text):
        bottom, top = map(_cardinal, parts.groups())
        return top and bottom and (f"{top}%" if parts[1] == "百" else f"{top}/{bottom}")
    whole, point, places = text.replace("點", "点").partition("点")
    if not point:
        return _cardinal(text)
    digits = [_cardinal(whole), ".", *map(_cardinal, places)]
    is_decimal = places and all(digits) and all(len(d or "") == 1 for d in digits[1:])
    return "".join(filter(None, digits)) if is_decimal else None


def _cardinal(text: str) -> str | None:
    if re.search("[百千万萬][一二三四五六七八九]$", text):
        return None  # 三百五 is 350 in Chinese, and 305 in Japanese.
    terms: list[Decimal] = []
    position = 0
    while position < len(text):
        if not (piece := _piece().match(text, position)):
            return None
        position = piece.end()
        value = Decimal(piece[1] or _values()[piece[2]])
        is_scale = piece[2] and (piece[2] in "十拾십" or (value >= 100 and str(value)[0] == "1"))
        if is_scale:
            count = Decimal(0)
            while terms and terms[-1] < value:
                count += terms.pop()
            terms.append((count or 1) * value)
        elif terms and not _may_follow(terms[-1], value, text):
            return None
        elif value or not terms:
            terms.append(value)
    return f"{sum(terms, Decimal(0)).normalize():f}" if terms else None


def _may_follow(last: Decimal, value: Decimal, text: str) -> bool:
    """Each place is named once, so that two numbers side by side are not added up."""
    if 0 < last < 10:  # German and Arabic name the units first.
        return value in range(10, 100, 10) and bool(re.search("und|zehn|و|عشر", text))
    if last in (60, 80) and value < 20:  # The French seventies and nineties.
        return True
    return last > 0 and last % 10 ** len(str(int(value))) == 0
