"""The one rule for rounded decimals."""

import re
from fractions import Fraction

from .arithmetic import Value, inexact, is_infinite, is_real, whole
from .comparison import Comparison
from .tree import Call, Node, Number

_ASKS_EXACT = re.compile(r"\bexact\b|answer exactly|compute exactly", re.I)
_ASKS_ROUNDED = re.compile(
    r"\b(?:give|round|write|approximate) (?:\$|\\|pi\b)[^.?]*(?:decimal|nearest|digits)", re.I
)
_DIGITS_IN_REFERENCE = 3
"""Data sets round coarsely, and an exact answer to a rounded reference is no way to cheat."""


def last_place(node: Node) -> Fraction | None:
    """The worth of the last digit of `2.65` or `2.65 × 10^3`. None if it is not a decimal."""
    match node:
        case Number(_, place):
            return place
        case Call("neg", (inner,)):
            return last_place(inner)
        case Call("mul", (Number(_, place), Call("pow", (Number(base), Number(power))))):
            if place and base == 10 and power.denominator == 1 and abs(power) < 1000:
                return place * Fraction(10) ** int(power)
        case Call("mul", (inner, Number(factor, None))) if place := last_place(inner):
            return place * abs(factor)
    return None


def rounds_to(want: Node, wanted: Value, got: Node, given: Value, check: Comparison) -> bool | None:
    """For values that are not equal: whether one is the other, rounded to enough digits."""
    if check.rounding is None or not all(
        is_real(v) and not is_infinite(v) for v in (wanted, given)
    ):
        return False
    want_place, got_place = last_place(want), last_place(got)
    if (
        got_place
        and not isinstance(want, Number)
        and not want_place
        and is_rounding(given, got_place, wanted)
    ):
        if _digits(given, got_place) < check.rounding:
            return check.says(False, f"it is rounded to fewer than {check.rounding} digits")
        if whole(wanted) is not None or _ASKS_EXACT.search(check.prompt):
            return check.says(False, "it is rounded, where an exact value is wanted")
        return check.says(True, "it is the reference, rounded")
    if want_place and is_rounding(wanted, want_place, given):
        digits = _digits(wanted, want_place)
        looks_exact = type(wanted) is Fraction and (wanted / want_place) % 5 == 0  # Such as 12.5.
        enough = check.rounding if looks_exact else min(check.rounding, _DIGITS_IN_REFERENCE)
        if digits >= enough and not got_place and not _ASKS_ROUNDED.search(check.prompt):
            return check.says(True, "the reference is its value, rounded")
        if digits > 1:
            return check.says(None, "the reference may be its value, rounded")
    return False


def is_rounding(decimal: Value, place: Fraction, exact: Value) -> bool:
    return abs(inexact(decimal) - inexact(exact)) <= inexact(place) * 0.5000001


def _digits(decimal: Value, place: Fraction) -> int:
    """Zeros at the end do not count, or `1.000` would pass for 2023/2024."""
    if type(decimal) is not Fraction or (count := round(abs(decimal) / place)).bit_length() > 9999:
        return 0
    return len(str(count).strip("0"))
