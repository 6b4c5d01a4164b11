"""Numbers as they are written: decimals, mixed numbers, other bases and angles."""

from fractions import Fraction

from .. import limits
from ..limits import TooLargeError
from ..number_words import SCALES
from .cursor import Cursor
from .tree import Node, Number, Numeral, call, integer

_SCALES = SCALES | {"dozen": 12}


def read_number(cursor: Cursor, may_be_mixed: bool) -> Node:
    text = cursor.take().text
    if not text.isdigit():
        number = _decimal(text)
    elif may_be_mixed and (part := _proper_fraction(cursor)):
        number = Number(int(text) + part)
    else:
        number = integer(int(text))
    for _ in range(3 if cursor.next.kind == "word" else 0):
        if scale := _SCALES.get(cursor.next.text.lower()):
            cursor.take()
            number = Number(number.value * scale, number.last_place and number.last_place * scale)
    if cursor.next.text == "°" and cursor.ahead(2).text == "'":
        return call("degree", Number(number.value + _minutes(cursor)))
    return number


def _decimal(text: str) -> Number:
    digits, _, exponent = text.lower().partition("e")
    if len(exponent) > 8 or abs(int(exponent or 0)) * 3.33 > limits.BITS:
        raise TooLargeError("its value is too large or too small")
    whole, _, places = digits.partition(".")
    last_place = Fraction(10) ** (int(exponent or 0) - len(places))
    return Number(int(whole + places) * last_place, last_place)


def _proper_fraction(cursor: Cursor) -> Fraction | None:
    """The `3/4` of `4 3/4` or of `4\\frac{3}{4}`."""
    if cursor.next.text == "frac":
        texts = [cursor.ahead(step).text for step in range(1, 7)]
        top, bottom, length = texts[1], texts[4], 7
        if (texts[2], texts[5]) != ("}", "}"):
            return None
    elif cursor.next.kind == "number" and cursor.next.spaced and cursor.ahead(1).text == "/":
        top, bottom, length = cursor.next.text, cursor.ahead(2).text, 3
    else:
        return None
    if not (top + bottom).isascii() or not (
        top.isdigit() and bottom.isdigit() and 0 < int(top) < int(bottom)
    ):
        return None
    cursor.take(length)
    return Fraction(int(top), int(bottom))


def _minutes(cursor: Cursor) -> Fraction:
    """The `42' 30''` of an angle, in degrees."""
    cursor.take()
    total = Fraction(0)
    for parts in (60, 3600):
        if cursor.next.kind == "number" and cursor.ahead(1).text in ("'", '"'):
            total += _decimal(cursor.take(2).text).value / parts
            cursor.accept("'")
    return total


def read_numeral(cursor: Cursor) -> Numeral | None:
    """Digits with a base below them, as in `1A_{16}`."""
    length = 0
    while (token := cursor.ahead(length)).kind == "number" or (
        token.kind == "name" and token.text in "ABCDEFabcdef"
    ):
        length += 1
    if cursor.ahead(length).text != "_":
        return None
    digits = "".join(cursor.ahead(step).text for step in range(length)).upper()
    below = [cursor.ahead(length + step).text for step in range(1, 6)]
    width = 5 if below[:2] == ["{", "("] else 3 if below[0] in ("{", "(") else 1
    base = below[width // 2]
    if not (base.isascii() and base.isdigit() and len(base) < 3 and 2 <= int(base) <= 16):
        return None
    # `2a_3` is a product, and `A_{12}` a name.
    if not digits.replace(".", "").isdigit() and (int(base) != 16 or length == 1):
        return None
    cursor.take(length + 1 + width)
    return Numeral(digits.lstrip("0"), int(base))
