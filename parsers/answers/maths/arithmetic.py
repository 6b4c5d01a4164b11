"""Arithmetic that stays exact while it can, and is precise to 50 digits when it cannot."""

import math
import operator
import os
import threading
from fractions import Fraction
from functools import cache, reduce
from typing import Any

from ...._support.errors import FairturnError
from .. import limits
from ..limits import TooLargeError

Value = Any
"""A `Fraction`, or an mpmath real or complex number."""

AGREEMENT = 1e-38
"""The relative difference within which two inexact values are equal."""
_ZERO = Fraction(0)
_MAX_BITS_APART = 110
"""A term this many bits smaller than another is lost in their sum, so agreement is no proof."""

# mpmath changes its precision and fills its caches as it works, and is not thread-safe.
lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
    )


class UndefinedError(FairturnError):
    """The expression has no value, such as 1/0."""


@cache
def mp() -> Any:
    """Our own context, so that the user's precision and ours never meet."""
    from mpmath import MPContext

    context = MPContext()
    context.dps = 50
    return context


def inexact(value: Value) -> Value:
    if type(value) is not Fraction:
        return value
    top = mp().mpf(value.numerator)
    return top if value.denominator == 1 else top / value.denominator


def bits(value: Value) -> int:
    """How long an exact value is, or how far from 1 an inexact one is."""
    if type(value) is Fraction:
        top, bottom = value.as_integer_ratio()
        return (abs(top) | bottom).bit_length()
    size = mp().mag(value)  # It is no integer for zero, infinity or NaN.
    return abs(size) if isinstance(size, int) else 0


def is_real(value: Value) -> bool:
    return type(value) is Fraction or not value.imag


def is_infinite(value: Value) -> bool:
    return type(value) is not Fraction and mp().isinf(value)


def real(value: Value) -> Value:
    if not is_real(value) or is_infinite(value):
        raise UndefinedError
    return value if type(value) is Fraction else value.real


def whole(value: Value) -> int | None:
    """The integer that the value is, if it is one."""
    if type(value) is Fraction:
        return value.numerator if value.denominator == 1 else None
    if not is_real(value) or is_infinite(value) or bits(value) > 64:
        return None
    nearest = int(mp().nint(value.real))
    return nearest if close(value, Fraction(nearest)) else None


def close(a: Value, b: Value, within: float = AGREEMENT) -> bool:
    if type(a) is Fraction and type(b) is Fraction:
        return a == b
    a, b = inexact(a), inexact(b)
    if a == b or is_infinite(a) or is_infinite(b):
        return a == b
    return abs(a - b) <= within * max(abs(a), abs(b))


def within(wanted: Value, given: Value, share: float) -> bool:
    """Whether they differ by at most this share of `wanted`. Only 0 is near 0."""
    if is_infinite(wanted) or is_infinite(given):
        return False
    allowed = Fraction(str(share))  # As it was written, so that 103 is within 0.03 of 100.
    if type(wanted) is Fraction and type(given) is Fraction:
        return abs(given - wanted) <= allowed * abs(wanted)
    return abs(inexact(given) - inexact(wanted)) <= inexact(allowed) * abs(inexact(wanted))


def add(terms: list[Value]) -> tuple[Value, bool]:
    """The sum, and whether a term was too small to show in it."""
    exact = reduce(operator.add, [term for term in terms if type(term) is Fraction] or [_ZERO])
    rest = [term for term in terms if type(term) is not Fraction]
    if not rest:
        return exact, False
    rest = [term for term in (*rest, inexact(exact)) if term]
    total = mp().fsum(rest)
    if not rest or not mp().isfinite(total):
        return total, False
    sizes = [mp().mag(term) for term in rest]
    lost_a_term = max(sizes) - min(sizes) > _MAX_BITS_APART
    return without_noise(total, mp().ldexp(1, max(sizes))), lost_a_term


def without_noise(value: Value, scale: Value) -> Value:
    """What is left of `sqrt(2)^2 - 2` or `sin(pi)` is rounding error, and must count as 0."""
    if abs(value) < 1e-44 * scale:
        return Fraction(0)
    if value.imag and abs(value.imag) < 1e-44 * abs(value):
        return value.real
    return value


def multiply(a: Value, b: Value) -> Value:
    return a * b if type(a) is Fraction and type(b) is Fraction else inexact(a) * inexact(b)


def divide(a: Value, b: Value) -> Value:
    if not b:
        raise UndefinedError
    return a / b if type(a) is Fraction and type(b) is Fraction else inexact(a) / inexact(b)


def power(base: Value, exponent: Value) -> Value:
    if type(exponent) is Fraction and (exponent.numerator, exponent.denominator) == (1, 2):
        return mp().sqrt(inexact(base))
    if is_infinite(exponent) or (not base and not (is_real(exponent) and exponent.real > 0)):
        if not base and not exponent:
            return Fraction(1)
        raise UndefinedError
    if type(base) is Fraction and type(exponent) is Fraction and exponent.denominator == 1:
        if base in (0, 1, -1):
            return base ** (2 + exponent.numerator % 2)
        check_size((bits(base) - 1) * abs(exponent.numerator))
        return base**exponent.numerator
    if bits(exponent) > 64 and abs(exponent) > 1:
        check_size(math.inf)
    check_size(max(1, bits(inexact(base))) * abs(inexact(exponent)))
    is_odd_root = type(exponent) is Fraction and exponent.denominator % 2
    if is_odd_root and is_real(base) and base.real < 0:  # The real root, not the principal one.
        return (-1) ** (exponent.numerator % 2) * inexact(-base) ** inexact(exponent)
    result = inexact(base) ** inexact(exponent)
    return without_noise(result, 0)


def check_size(size: Value) -> None:
    if size > limits.BITS:
        raise TooLargeError("its value is too large or too small")
