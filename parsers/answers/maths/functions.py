"""The values of the named functions."""

import math
import zlib
from collections.abc import Callable
from fractions import Fraction

from .arithmetic import (
    UndefinedError,
    Value,
    bits,
    check_size,
    divide,
    inexact,
    is_infinite,
    mp,
    multiply,
    real,
    whole,
    without_noise,
)

_QUOTIENTS = {"tan": ("sin", "cos"), "cot": ("cos", "sin"), "sec": ("", "cos"), "csc": ("", "sin")}
_GROWING = frozenset({"exp", "sinh", "cosh", "tanh", "coth", "erf", "sin", "cos"})


def apply(name: str, args: list[Value]) -> Value:
    if special := _SPECIAL.get(name):
        return special(*args)
    x = inexact(args[0])
    if name in _QUOTIENTS:
        return divide(*(apply(part, [x]) if part else Fraction(1) for part in _QUOTIENTS[name]))
    if name in _GROWING and not is_infinite(x):
        waves = name in ("sin", "cos")
        check_size(max(abs(x.imag), abs(x.real) * (1e-9 if waves else 1.5)))
        if name == "erf":
            return mp().erf(real(x))
        if waves:
            return without_noise(getattr(mp(), name)(x), abs(x))
    result = getattr(mp(), name)(x)
    if is_infinite(result) and not is_infinite(x):
        raise UndefinedError
    return without_noise(
        result, 1 if name in ("ln", "acos") and type(args[0]) is not Fraction else 0
    )


def unknown(name: str, args: list[Value]) -> Value:
    """A stand-in for `f(x)`: a fixed function with no symmetry that could make answers agree."""
    total = inexact(Fraction(zlib.crc32(name.encode(errors="replace")) % 997 + 100, 371))
    for argument in args:
        total += inexact(argument) + 1 / (inexact(argument) ** 2 + total**2 + 1) + total / 7
    return total


def _factorial(x: Value) -> Value:
    size = abs(inexact(real(x)))
    check_size(size * bits(size) * 0.9)
    if (n := whole(x)) is None:
        return mp().factorial(inexact(x))
    if n < 0:
        raise UndefinedError
    return Fraction(math.factorial(n))


def _integers(args: tuple[Value, ...]) -> list[int]:
    found = [n for n in map(whole, args) if n is not None]
    if len(found) < len(args):
        raise UndefinedError
    return found


def _double_factorial(x: Value) -> Value:
    [n] = _integers((x,))
    check_size(n * n.bit_length())
    return Fraction(math.prod(range(n, 0, -2)))


def _binomial(top: Value, bottom: Value) -> Value:
    [k], n = _integers((bottom,)), whole(top)
    if k < 0 or (n is not None and 0 <= n < k):
        return Fraction(0)
    if n is not None and n >= 0:
        check_size(min(k, n - k) * n.bit_length())
        return Fraction(math.comb(n, k))
    check_size(k * max(bits(top), 100) * 20)
    result = Fraction(1)
    for step in range(k):
        result = multiply(result, (top - step) / (step + 1))
    return result


def _rounded(direction: str) -> Callable[[Value], Value]:
    def rounded(x: Value) -> Value:
        if type(x) is Fraction:
            return Fraction(getattr(math, direction)(x))
        if bits(real(x)) > 64 and abs(x) > 1:  # Its last digits are not known.
            check_size(math.inf)
        n = whole(x)
        return Fraction(int(getattr(mp(), direction)(x.real)) if n is None else n)

    return rounded


def _lcm(*args: Value) -> Value:
    check_size(sum(map(bits, args)))
    return Fraction(math.lcm(*_integers(args)))


_SPECIAL: dict[str, Callable[..., Value]] = {
    "abs": abs,
    "factorial": _factorial,
    "factorial2": _double_factorial,
    "binom": _binomial,
    "floor": _rounded("floor"),
    "ceil": _rounded("ceil"),
    "max": lambda *args: max(map(real, args), key=inexact),
    "min": lambda *args: min(map(real, args), key=inexact),
    "gcd": lambda *args: Fraction(math.gcd(*_integers(args))),
    "lcm": _lcm,
    "re": lambda x: x.real,
    "im": lambda x: inexact(x).imag,
    "degree": lambda x: inexact(x) * mp().pi / 180,
    "percent": lambda x: x / 100,
}
