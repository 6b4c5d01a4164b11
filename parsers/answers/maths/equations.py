"""Equations and inequalities, which are equal up to scaling."""

from fractions import Fraction

from ..limits import TooLargeError
from .arithmetic import UndefinedError, Value, close, divide, inexact, is_real
from .comparison import Comparison, all_same, any_same
from .constants import asks_for_family, free_constants
from .expressions import same_expression
from .logarithms import in_base, is_bare_log, log_bases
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


def may_be_same_family(want: Relation, got: Relation, check: Comparison) -> bool:
    """`x^2 + y^2 = C` is `x^2/2 + y^2/2 = C`: their curves have the same slopes."""
    ours, theirs = (free_constants(variables(side), check.prompt) for side in (want, got))
    if not (len(ours) == len(theirs) > 0 and asks_for_family(check.prompt)):
        return False
    slopes = [_slope(want, ours[0], check), _slope(got, theirs[0], check)]
    return None in slopes or close(inexact(slopes[0]), slopes[1], 1e-10)


def _slope(curve: Relation, constant: str, check: Comparison) -> Value | None:
    """Of `F(x, y) = C`, at one point. None if the curves are written in some other way."""
    level, names = curve.operands[0], sorted(variables(curve.operands[0]))
    if len(names) != 2 or constant in names or variables(curve.operands[-1]) != {constant}:
        return None
    point = dict(zip(names, (Fraction(373, 1009), Fraction(829, 1009)), strict=True))
    try:
        start = inexact(check.evaluator.value(level, point))
        moved = (point | {name: point[name] + Fraction(1, 10**20)} for name in names)
        return divide(*(inexact(check.evaluator.value(level, at)) - start for at in moved))
    except UndefinedError:
        return None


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
    if any(map(is_bare_log, walk(minus(wanted, given)))):
        if len(bases := log_bases(check.prompt).likely) == 1:
            wanted, given = in_base(wanted, bases[0]), in_base(given, bases[0])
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
