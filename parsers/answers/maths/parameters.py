"""Answers with a free parameter, such as `π/6 + kπ`, whose letter does not matter."""

import math
import re
from fractions import Fraction

from .arithmetic import UndefinedError, inexact, is_infinite, is_real
from .comparison import Comparison
from .constants import asks_for_family, free_constants
from .names import without_name
from .tree import Expression, Node, Quantity, Symbol, call, operations, renamed, variables, walk

_COUNTERS = frozenset("knmlj")
_MOST_MEMBERS = 500


def with_same_parameter(want: Node, got: Node, declared: frozenset[str], prompt: str) -> Node:
    """The answer with its one free letter changed to the reference's."""
    ours, theirs = variables(without_name(want)), variables(without_name(got))
    if len(ours - theirs) != 1 or len(theirs - ours) != 1:
        return got
    [mine], [yours] = ours - theirs, theirs - ours
    constants = {mine, yours} <= {"c", "C", "K"} and not re.search(r"\b[cCK]\b", prompt)
    if len(free_constants({mine, yours}, prompt)) == 2:
        constants = constants or asks_for_family(prompt)
    return renamed(got, {yours: Symbol(mine)}) if constants or {mine, yours} & declared else got


def same_angles(want: list[Node], got: list[Node], check: Comparison) -> bool | None:
    """Compares sets of evenly spaced angles. None if either is something else."""
    if not all(_is_family(value) for value in want + got):
        return None
    # `πn` may just as well be an area in terms of the question's own n.
    in_prompt = any(re.search(rf"\b{n}\b", check.prompt) for v in want for n in variables(v))
    if in_prompt and not re.search(r"\b(?:sin|cos|tan|cot)\b", check.prompt):
        return None
    try:
        sides = [[_start_and_period(value, check) for value in side] for side in (want, got)]
    except UndefinedError:
        return None
    check.step = "evaluate"
    # Two dozen of the longest period hold a whole number of each usual shorter one.
    span = 24 * max(period for side in sides for _, period in side)
    if any(span / period > _MOST_MEMBERS for side in sides for _, period in side):
        return None
    members = [
        {
            round((start % period + n * period) / span * 1e9 + 0.123) % 10**9
            for start, period in side
            for n in range(math.ceil(span / period - 1e-9))
        }
        for side in sides
    ]
    return members[0] == members[1]


def _is_family(node: Node) -> bool:
    names = variables(node)
    if len(names) != 1 or not names <= _COUNTERS or not isinstance(node, Expression | Quantity):
        return False
    return Symbol("pi") in walk(node) or "degree" in operations(node)


def _start_and_period(node: Node, check: Comparison) -> tuple[float, float]:
    [name] = variables(node)
    angle = call("degree", node.value) if isinstance(node, Quantity) else node
    values = [check.evaluator.value(angle, {name: Fraction(n)}) for n in range(4)]
    if not all(is_real(value) and not is_infinite(value) for value in values):
        raise UndefinedError
    start, *rest = (float(inexact(value).real) for value in values)
    period = rest[0] - start
    evenly = all(
        math.isclose(value, start + n * period, abs_tol=1e-9) for n, value in enumerate(rest, 1)
    )
    if not evenly or not 1e-3 < abs(period) < 1e4 or abs(start) > 1e4:
        raise UndefinedError
    return start, abs(period)
