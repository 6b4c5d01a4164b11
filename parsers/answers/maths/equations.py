"""Equations and inequalities, which are equal up to scaling."""

from fractions import Fraction

from ..limits import TooLargeError
from .arithmetic import UndefinedError, Value, close, divide, inexact, is_real
from .comparison import Comparison, all_same, any_same
from .expressions import same_expression
from .points import sample_points
from .tree import Call, Expression, Node, Number, Relation, Symbol, minus, renamed, variables, walk

_FLIPPED = {">": "<", "≥": "≤"}


def same_relation(want: Relation, got: Relation, check: Comparison) -> bool | None:
    wanted, given = _links(want), _links(got)
    if wanted is None or given is None:
        return None
    if len(wanted) != len(given):
        return False
    return all_same(any_same(_same_link(a, b, check) for b in given) for a in wanted)


def _links(relation: Relation) -> list[tuple[str, Node, Node]] | None:
    """Each link of the chain, with `>` turned into `<`."""
    is_membership = "∈" in relation.signs or "∉" in relation.signs
    if is_membership or not all(isinstance(o, Expression) for o in relation.operands):
        return None
    pairs = zip(relation.signs, relation.operands, relation.operands[1:], strict=False)
    return [
        (_FLIPPED[s], b, a) if s in _FLIPPED else (s.replace("≈", "="), a, b) for s, a, b in pairs
    ]


def _same_link(
    want: tuple[str, Node, Node], got: tuple[str, Node, Node], check: Comparison
) -> bool | None:
    if want[0] != got[0]:
        return False
    check.step = "evaluate"
    wanted, given = minus(*want[1:]), minus(*got[1:])
    if (factor := _factor(wanted, given, check)) is not None:
        return want[0] in "=≠" or (is_real(factor) and inexact(factor).real > 0)
    if _is_polynomial(wanted) and _is_polynomial(given):
        return False
    for (sign, name, value), other in ((want, got), (got, want)):
        if sign == "=" and isinstance(name, Symbol) and name.name not in variables(value):
            sides = (renamed(side, {name.name: value}) for side in other[1:])
            if same_expression(next(sides), next(sides), check) is False:
                return False
    return check.says(None, "it is no multiple of the reference, but may mean the same")


def _factor(a: Node, b: Node, check: Comparison) -> Value | None:
    """The constant, other than 0, by which `a` and `b` differ."""
    points = sample_points(a, b)
    factors: list[Value] = []
    for point in points:
        try:
            x, y = (check.evaluator.value(side, point) for side in (a, b))
        except (UndefinedError, TooLargeError):
            check.evaluator.spend(0)  # Raises again if the work allowance is spent.
            continue
        if not x or not y:
            if x or y:
                return None
            continue
        factors.append(divide(x, y))
        if not close(factors[0], factors[-1], 1e-30):
            return None
    return factors[0] if len(factors) > 1 else None


def _is_polynomial(node: Node) -> bool:
    for part in walk(node):
        match part:
            case Call("pow", (_, Number(power))) if power.denominator == 1 and power > Fraction(0):
                pass
            case Call("div", (_, bottom)) if not variables(bottom):
                pass
            case Call(name) if name not in ("add", "mul", "neg") and variables(part):
                return False
    return True
