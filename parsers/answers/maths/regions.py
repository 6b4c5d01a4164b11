"""Sets of real numbers, whether written as intervals, unions or inequalities."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from ...._support.errors import FairturnError
from .arithmetic import UndefinedError, bits, inexact, is_infinite, is_real, mp
from .comparison import Comparison
from .evaluate import Point
from .points import sample_points
from .signs import both_signs
from .tree import (
    EMPTY,
    REALS,
    Bracketed,
    Call,
    Expression,
    Listing,
    Node,
    Quantity,
    Relation,
    SetOperation,
    Symbol,
    call,
    minus,
    variables,
    walk,
)

Edge = Fraction | float
_TESTS = {
    "<": operator.lt,
    ">": operator.gt,
    "≤": operator.le,
    "≥": operator.ge,
    "≠": operator.ne,
    "=": operator.eq,
}
INEQUALITIES = frozenset("<>≤≥≠∈∉")


class Region(NamedTuple):
    holds: Callable[[Edge], bool]
    edges: frozenset[Edge]
    """Membership changes nowhere else."""


class _NotRegionError(FairturnError):
    pass


def looks_like_region(node: Node) -> bool:
    match node:
        case Relation(_, signs):
            return bool(INEQUALITIES.intersection(signs))
        case Listing(items):
            return not items or any(map(looks_like_region, items))
    return isinstance(node, SetOperation) or node == REALS


def same_region(want: Node, got: Node, check: Comparison) -> bool | None:
    """None if either is not a set of real numbers that the rules can work out."""
    subjects = [_subject(want), _subject(got)]
    if all(subjects) and subjects[0] != subjects[1]:
        return None
    check.step = "evaluate"
    points = sample_points(want, got)
    has_parameters = bool(set(points[0]) - {*subjects, REALS.name, "R"})
    try:
        for point in points[: 3 if has_parameters else 1]:
            a, b = (
                _Reader(s, point, check).region(n)
                for s, n in zip(subjects, (want, got), strict=True)
            )
            probes = _probes(a.edges | b.edges)
            check.evaluator.spend(len(probes) ** 2 // 8)
            if any(a.holds(x) != b.holds(x) for x in probes):
                return False
            if has_parameters and not any(map(a.holds, probes)):
                return None  # Two sets that are empty at this point may differ at others.
    except (_NotRegionError, UndefinedError):
        return None
    return True


def _probes(edges: frozenset[Edge]) -> list[Edge]:
    finite = sorted(edge for edge in edges if isinstance(edge, Fraction)) or [Fraction(0)]
    return [finite[0] - 1, *finite, *((a + b) / 2 for a, b in pairwise(finite)), finite[-1] + 1]


def _subject(node: Node) -> str | None:
    """The variable that the inequalities are about."""
    for part in walk(node):
        if isinstance(part, Relation):
            lone = [
                o.name
                for o in part.operands
                if isinstance(o, Symbol) and variables(o) and o != REALS
            ]
            middle = part.operands[len(part.operands) // 2 - (len(part.operands) == 2)]
            names = [middle.name] if isinstance(middle, Symbol) and middle.name in lone else lone
            return next(iter(names or sorted(variables(part))), None)
    return None


def _combine(regions: list[Region], rule: Callable[..., bool]) -> Region:
    edges = frozenset().union(*(region.edges for region in regions))
    return Region(lambda x: rule(region.holds(x) for region in regions), edges)


def _complement(region: Region) -> Region:
    return Region(lambda x: not region.holds(x), region.edges)


class _Reader:
    def __init__(self, subject: str | None, point: Point, check: Comparison) -> None:
        self.subject, self.point, self.evaluator = subject, point, check.evaluator

    def region(self, node: Node) -> Region:
        match node:
            case Symbol("ℝ" | "R"):
                return _complement(self.region(EMPTY))
            case Bracketed("()" | "[]" | "(]" | "[)" as brackets, (low, high)):
                start, end = self._edge(low), self._edge(high)
                if start > end:
                    raise _NotRegionError
                above = _half("≥" if brackets[0] == "[" else ">", start)
                return _combine([above, _half("≤" if brackets[1] == "]" else "<", end)], all)
            case SetOperation(sign, left, right):
                other = _complement(self.region(right)) if sign == "∖" else self.region(right)
                return _combine([self.region(left), other], any if sign == "∪" else all)
            case Relation(operands, signs):
                links = zip(operands, signs, operands[1:], strict=False)
                return _combine([self._link(*link) for link in links], all)
            case Listing(items, joiner):
                regions = [self.region(item) for item in items]
                both = _combine(regions, all)
                if joiner == "and":
                    return both
                # A comma between conditions means "and", unless nothing could meet them all.
                conditions = joiner == "," and all(isinstance(item, Relation) for item in items)
                return (
                    both
                    if conditions and any(map(both.holds, _probes(both.edges)))
                    else _combine(regions, any)
                )
        return _combine([_half("=", self._edge(value)) for value in both_signs(node)], any)

    def _link(self, left: Node, sign: str, right: Node) -> Region:
        subject = Symbol(self.subject or "")
        if sign in "∈∉" or (sign == "=" and not isinstance(right, Expression | Quantity)):
            if left != subject:
                raise _NotRegionError
            return _complement(self.region(right)) if sign == "∉" else self.region(right)
        if sign not in _TESTS:
            raise _NotRegionError
        if left == subject and subject.name not in variables(right):
            halves = [_half(sign, self._edge(value)) for value in both_signs(right)]
            return _combine(halves, all if sign == "≠" else any)
        if right == subject and subject.name not in variables(left):
            return _half(_flipped(sign), self._edge(left))
        if left == call("abs", subject) and subject.name not in variables(right) and sign in "<≤>≥":
            edge = self._edge(right)
            return _combine(
                [_half(sign, edge), _half(_flipped(sign), -edge)], all if sign in "<≤" else any
            )
        return self._linear(minus(left, right), sign)

    def _linear(self, gap: Node, sign: str) -> Region:
        """Only `-x > -1` and its like: anything harder is the question, still unsolved."""
        allowed = all(p.name in ("add", "neg") for p in walk(gap) if isinstance(p, Call))
        if not allowed or self.subject not in variables(gap):
            raise _NotRegionError
        at = [self._edge(gap, {str(self.subject): Fraction(x)}) for x in (0, 1)]
        if not (slope := at[1] - at[0]) or not isinstance(slope, Fraction):
            raise _NotRegionError
        return _half(sign if slope > 0 else _flipped(sign), -at[0] / slope)

    def _edge(self, node: Node, at: Point | None = None) -> Edge:
        if isinstance(node, Quantity):
            named = {"°": "degree", "%": "percent"}.get(node.unit)
            node = call(named, node.value) if named else node.value
        if not isinstance(node, Expression) or (at is None and self.subject in variables(node)):
            raise _NotRegionError
        value = self.evaluator.value(node, {**self.point, **(at or {})})
        if not is_real(value) or bits(value) > 1000:
            raise _NotRegionError
        if is_infinite(value):
            return math.copysign(math.inf, value.real)
        return Fraction(mp().nstr(inexact(value).real, 35))  # So that equal edges coincide.


def _half(sign: str, edge: Edge) -> Region:
    return Region(lambda x: _TESTS[sign](x, edge), frozenset([edge]))


def _flipped(sign: str) -> str:
    return {"<": ">", ">": "<", "≤": "≥", "≥": "≤"}.get(sign, sign)
