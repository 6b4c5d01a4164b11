"""The fixed points at which two expressions are compared."""

from collections.abc import Mapping
from fractions import Fraction

from .conditions import Range, all_are_positive, stated_order, stated_ranges
from .evaluate import Point
from .tree import Call, Node, Number, variables, walk

_SMOOTH = [Fraction(n, 1009) for n in (373, 1931, 7411)]
_WIDE = [*_SMOOTH, *(Fraction(n, 1009) for n in (47, 829, 3571, 43_577, 10_313_717))]
_SHORT = [Fraction(n, 2) for n in (4, 1, 6)]
_HIGH_POWER = 1000
_INTEGERS = [3, 4, 5, 6, 8, 13, 2, 17]
_COUNTING = frozenset({"factorial", "factorial2", "binom", "sum", "prod", "gcd", "lcm"})
_PIECEWISE = frozenset(
    "abs floor ceil max min ln log asin acos atan acot asec acsc acosh atanh".split()
)


def sample_points(*nodes: Node) -> list[Point]:
    """Positive points first, and then each variable negative in turn.

    Two are never negative at once, as `ln(xy)` is meant to equal `ln x + ln y`.
    """
    names = sorted(set().union(*map(variables, nodes)))
    if not names:
        return [{}]
    calls = [part for node in nodes for part in walk(node) if isinstance(part, Call)]
    counters = set().union(*(_counters(part) for part in calls))
    has_pieces = bool(counters) or any(map(_has_pieces, calls))
    powers = list(filter(_is_high_power, calls))
    sizes = _WIDE if has_pieces else _SHORT if powers else _SMOOTH
    # Only the first variable keeps a short value, so that is the one with the high power.
    raised = set().union(*map(variables, powers))
    ranked = sorted(names, key=lambda name: name not in raised)

    def point(index: int) -> dict[str, Fraction]:
        # Shifting the sizes puts the variables in a different order at each point.
        return {
            name: Fraction(_INTEGERS[(index + 3 * rank) % 8] + rank // 8)
            if name in counters
            else _shifted(sizes[(index + rank * (1 + index % 2)) % len(sizes)], rank)
            for rank, name in enumerate(ranked)
        }

    points = [point(index) for index in range(len(sizes))]
    signed = [name for name in names if name not in counters][:6]
    for name in signed if has_pieces else signed[:1]:
        for index in (0, 1, 2, 7) if has_pieces else (0,):
            points.append(points[index] | {name: -points[index][name]})
    return list(points)


def _shifted(size: Fraction, rank: int) -> Fraction:
    return size + Fraction(rank**2, 211) if rank else size


def under_conditions(points: list[Point], prompt: str) -> list[Point]:
    """The points, moved to where the question says that its variables lie."""
    names, ranges = points[0].keys(), stated_ranges(prompt)
    if all_are_positive(prompt):
        ranges = dict.fromkeys(names, Range(Fraction(0))) | ranges
    if ranges.keys() & names:
        points = [_moved(point, ranges) for point in points]
    if order := [pair for pair in stated_order(prompt) if names >= set(pair)]:
        return [point for point in points if all(point[a] < point[b] for a, b in order)] or points
    return points


def _moved(point: Point, ranges: Mapping[str, Range]) -> Point:
    moved = dict(point)
    for name in ranges.keys() & point.keys():
        (low, high, whole), value = ranges[name], point[name]
        if whole and value.denominator != 1:
            value = Fraction(_INTEGERS[value.numerator % 8] * (1 if value > 0 else -1))
        if low is not None and high is not None:
            value = low + (high - low) * abs(value) / (1 + abs(value))
        elif low is not None:
            value = low + abs(value)
        elif high is not None:
            value = high - abs(value)
        moved[name] = Fraction(round(value)) if whole else value
    return moved


def _is_high_power(node: Call) -> bool:
    """`x^{9900}` is too large to work out, unless `x` is short."""
    power = node.args[-1]
    return node.name == "pow" and isinstance(power, Number) and abs(power.value) > _HIGH_POWER


def _counters(node: Call) -> set[str]:
    """The variables that only make sense as whole numbers."""
    if node.name in ("sum", "prod"):
        return variables(node.args[2]) | variables(node.args[3])
    if node.name in _COUNTING:
        return variables(node)
    if node.name in ("floor", "ceil"):
        return variables(node) & {"n", "m", "k"}
    base = node.args[0]
    if node.name == "pow" and isinstance(base, Number) and base.value < 0:
        return variables(node.args[1])
    return set()


def _has_pieces(node: Call) -> bool:
    """Without roots, logs and their like, agreement near one point is agreement everywhere."""
    if node.name != "pow":
        return node.name in _PIECEWISE
    base, exponent = node.args
    whole = isinstance(exponent, Number) and exponent.value.denominator == 1
    return not whole and bool(variables(base))
