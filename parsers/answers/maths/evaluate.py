"""The value of an expression at a point, within a fixed allowance of work."""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce

from ...._support.errors import FairturnError
from .. import limits
from ..limits import TooLargeError, UnreadableError
from . import arithmetic, functions
from .arithmetic import UndefinedError, Value, bits, inexact, is_infinite, is_real, mp, whole
from .tree import Call, Node, Number, Symbol, Words, operations

Point = Mapping[str, Value]

_MOST_TERMS_ADDED = 300


class NeedsAlgebraError(FairturnError):
    """Only sympy could tell."""


class Evaluator:
    """Callers hold `arithmetic.lock`."""

    def __init__(self) -> None:
        self._work_left = limits.WORK
        self.left_reals = False
        """Whether a real argument gave a complex result, as in the root of a negative number."""
        self.rough = False
        """Whether agreement between values falls short of proof."""
        self.integrated = False

    def value(self, node: Node, point: Point) -> Value:
        if type(node) is Number:
            return node.value
        if type(node) is Symbol:
            return point[node.name] if node.name in point else _constant(node.name)
        if type(node) is not Call:
            raise UnreadableError("it does arithmetic on something that is not a number")
        try:
            result = self._call(node, point)
        except (ZeroDivisionError, ValueError, OverflowError):
            raise UndefinedError from None
        size = bits(result)
        arithmetic.check_size(size)
        if type(result) is Fraction:
            self.spend(1 + (size >> 11) ** 2 // 2)
        elif mp().isnan(result):
            raise UndefinedError
        else:
            self.spend(3)
        return result

    def spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise TooLargeError("it takes too many steps to work out")

    def _call(self, node: Call, point: Point) -> Value:
        name = node.name
        if name in ("sum", "prod"):
            return self._series(node, point)
        if name == "int" and len(node.args) == 4:
            return self._integral(node, point)
        if name in ("int", "lim"):
            raise NeedsAlgebraError
        if name in ("pm", "mp"):
            raise UnreadableError("it has too many ± signs")
        if isinstance(first := node.args[0], Words):
            return functions.unknown(first.text, [self.value(arg, point) for arg in node.args[1:]])
        args = [self.value(arg, point) for arg in node.args]
        if name in ("add", "mul"):
            return self._add(args) if name == "add" else self._multiply(args)
        if name == "neg":
            return -args[0]
        if name == "div":
            return arithmetic.divide(*args)
        self.spend(4 if name == "pow" else 12)
        result = self._function(name, args)
        self.left_reals |= not is_real(result) and all(map(is_real, args))
        return result

    def _function(self, name: str, args: list[Value]) -> Value:
        if name == "pow":
            return arithmetic.power(*args)
        if name != "log":
            return functions.apply(name, args)
        top = functions.apply("ln", args[:1])
        return arithmetic.divide(top, functions.apply("ln", args[1:])) if args[1:] else top

    def _add(self, terms: list[Value]) -> Value:
        self.spend((sum(bits(t) for t in terms if type(t) is Fraction) >> 12) ** 2)
        total, lost_a_term = arithmetic.add(terms)
        self.rough |= lost_a_term
        return total

    def _multiply(self, factors: list[Value]) -> Value:
        arithmetic.check_size(sum(map(bits, factors)) // 2)
        return reduce(arithmetic.multiply, factors) if factors else Fraction(1)

    def _series(self, node: Call, point: Point) -> Value:
        body, variable, *bounds = node.args
        assert isinstance(variable, Symbol)
        low, high = (self.value(bound, point) for bound in bounds)
        if is_infinite(low) or is_infinite(high):
            raise NeedsAlgebraError
        first, last = whole(low), whole(high)
        if first is None or last is None:
            raise UndefinedError
        if last - first > limits.TERMS:
            raise TooLargeError(f"it has more than {limits.TERMS:,} terms")
        if last - first > _MOST_TERMS_ADDED:
            raise NeedsAlgebraError
        self.spend(max(0, last - first))
        terms = [
            self.value(body, {**point, variable.name: Fraction(n)}) for n in range(first, last + 1)
        ]
        return self._add(terms) if node.name == "sum" else self._multiply(terms)

    def _integral(self, node: Call, point: Point) -> Value:
        """Quadrature is quick, and good enough to show that two values differ."""
        from mpmath import fp

        body, variable, *bounds = node.args
        assert isinstance(variable, Symbol)
        ends = [self.value(bound, point) for bound in bounds]
        if "int" in operations(body) or not all(map(is_real, ends)):
            raise NeedsAlgebraError

        def integrand(x: float) -> complex:
            self.spend(1)
            return complex(inexact(self.value(body, {**point, variable.name: mp().mpf(x)})))

        try:
            interval = [float(inexact(end).real) for end in ends]
            area, error = fp.quad(integrand, interval, error=True, maxdegree=4)  # pyright: ignore
        except (UndefinedError, TooLargeError, ArithmeticError, ValueError):
            raise NeedsAlgebraError from None
        if not error < 1e-9 * abs(area):
            raise NeedsAlgebraError
        self.rough = self.integrated = True
        return mp().mpc(area)


def _constant(name: str) -> Value:
    if name not in ("pi", "e", "i", "∞"):
        raise UnreadableError(f"{name} has no value")
    return +getattr(mp(), {"i": "j", "∞": "inf"}.get(name, name))
