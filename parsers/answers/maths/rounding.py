"""Numbers that are near but not equal: a tolerance, float noise, and rounded decimals."""

import re
from fractions import Fraction

from ..tolerance import FLOAT_DIGITS, stated_margin, stated_tolerance
from .arithmetic import Value, close, inexact, is_infinite, is_real, whole, within
from .comparison import Comparison
from .tree import Call, Node, Number

_ASKS_EXACT = re.compile(r"\bexact\b|answer exactly|compute exactly", re.I)
_ASKS_ROUNDED = re.compile(
    r"\b(?:give|round|write|approximate) (?:\$|\\|pi\b)[^.?]*(?:decimal|nearest|digits)", re.I
)
_CLEAN_DIGITS = 10
_NOISE = 1e-13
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


def near_enough(
    want: Node, wanted: Value, got: Node, given: Value, check: Comparison
) -> bool | None:
    """For values that are not equal."""
    if check.tolerance and within(wanted, given, check.tolerance):
        return check.says(True, f"it is within {check.tolerance * 100:g}% of the reference")
    if check.rounding and (_is_noisy(got, given, wanted) or _is_noisy(want, wanted, given)):
        return check.says(True, "they differ only by the noise of floating-point arithmetic")
    same = _rounds_to(want, wanted, got, given, check)
    if same is False and check.tolerance is None:
        stated, margin = stated_tolerance(check.prompt), stated_margin(check.prompt)
        if (stated and within(wanted, given, stated)) or (
            margin and abs(inexact(wanted) - inexact(given)) <= margin * 1.000001
        ):
            return check.says(None, "it is within a margin that the question mentions")
    return same


def _is_noisy(node: Node, decimal: Value, other: Value) -> bool:
    """Whether a decimal is a short one with an error in its last bits: `0.30000000000000004`."""
    place = last_place(node)
    if not place or not FLOAT_DIGITS <= (digits := _digits(decimal, place)) <= FLOAT_DIGITS + 5:
        return False
    if Fraction(1, 10_000) < place <= 1:  # The half of `1000000000000000.5` is meant.
        return False
    spare = 10 ** (digits - _CLEAN_DIGITS)
    cleaned = round(decimal / place / spare) * spare * place
    return within(cleaned, decimal, _NOISE) and close(cleaned, other)


def _rounds_to(
    want: Node, wanted: Value, got: Node, given: Value, check: Comparison
) -> bool | None:
    """Whether one is the other, rounded to enough digits."""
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
    """The last digit or two of a printed float are not to be trusted."""
    gap = abs(inexact(decimal) - inexact(exact))
    if gap <= inexact(place) * 0.5000001:
        return True
    is_float = FLOAT_DIGITS < _digits(decimal, place) <= FLOAT_DIGITS + 2 and place < 1e-4
    return is_float and gap <= abs(inexact(decimal)) * 5e-16


def _digits(decimal: Value, place: Fraction) -> int:
    """Zeros at the end do not count, or `1.000` would pass for 2023/2024."""
    if type(decimal) is not Fraction or (count := round(abs(decimal) / place)).bit_length() > 9999:
        return 0
    return len(str(count).strip("0"))
