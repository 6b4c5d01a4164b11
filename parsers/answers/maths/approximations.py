"""An exact value beside its own rounding is one answer: `1/6 or 0.167`."""

from fractions import Fraction

from .arithmetic import UndefinedError, inexact, is_real
from .comparison import Comparison
from .names import split_name
from .rounding import last_place
from .tree import Call, Expression, Listing, Node, Number, Quantity, call, variables


def exact_of(node: Node, is_marked: bool, check: Comparison) -> Node | None:
    """The exact one of the two. A word may mark the other as rounded."""
    if not (isinstance(node, Listing) and node.joiner == "or" and len(node.items) == 2):
        return None
    for exact, rounded in (node.items, node.items[::-1]):
        a, b = split_name(exact), split_name(rounded)
        if a and b and (a.name == b.name or not (a.name and b.name)):
            if _rounds(a.value, b.value, is_marked, check):
                if isinstance(b.value, Quantity) and b.value.unit != "%":
                    if not isinstance(a.value, Quantity):
                        return Quantity(a.value, b.value.unit)
                return exact
    return None


def _rounds(exact: Node, rounded: Node, is_marked: bool, check: Comparison) -> bool:
    units = [node.unit if isinstance(node, Quantity) else "" for node in (exact, rounded)]
    exact, rounded = (n.value if isinstance(n, Quantity) else n for n in (exact, rounded))
    if units == ["", "%"]:
        exact = call("mul", exact, Number(Fraction(100)))
    elif all(units) and units[0] != units[1]:
        return False
    place = last_place(rounded) or (isinstance(rounded, Number) and is_marked and Fraction(1))
    is_exact = isinstance(exact, Call) or (isinstance(exact, Number) and is_marked)
    if not (place and is_exact and isinstance(rounded, Expression)) or variables(exact):
        return False
    if (last_place(exact) or 0) >= place or (isinstance(exact, Number) and place == 1):
        return False
    try:
        x, y = (check.evaluator.value(node, {}) for node in (exact, rounded))
    except UndefinedError:
        return False
    if not (is_real(x) and is_real(y)):
        return False
    gap, step = abs(inexact(x) - inexact(y)), inexact(place)
    return bool(gap < step * 0.999 and gap * (20 if is_marked else 50) <= abs(inexact(x)))
