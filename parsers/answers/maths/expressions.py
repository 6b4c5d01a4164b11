"""Whether two expressions are equal as functions."""

import re
from fractions import Fraction

from ..limits import TooLargeError
from .arithmetic import AGREEMENT, UndefinedError, Value, close
from .comparison import Comparison, any_same
from .evaluate import NeedsAlgebraError, Point
from .points import sample_points
from .rounding import rounds_to
from .tree import Call, Node, Symbol, call, minus, operations, renamed, variables, walk

_ANTIDERIVATIVE = re.compile(r"\\int|∫|integra|antideriv|primitive", re.I)
_ROUGHLY = 1e-6


def same_expression(want: Node, got: Node, check: Comparison) -> bool | None:
    if want == got:
        return True
    if check.step == "parse":
        check.step = "evaluate"
    if (constant := _integration_constant(want, check.prompt)) is not None:
        return _same_antiderivative(want, got, constant, check)
    bare_log = any(
        isinstance(part, Call) and part.name == "log" and len(part.args) == 1
        for part in walk(call("", want, got))
    )
    bases = (None, Fraction(10)) if bare_log else (None,)
    return any_same(_same_in_base(want, got, base, check) for base in bases)


def _same_in_base(want: Node, got: Node, log_base: Value, check: Comparison) -> bool | None:
    evaluator = check.evaluator
    evaluator.log_base, evaluator.rough, evaluator.integrated = log_base, False, False
    try:
        points = sample_points(want, got)
        same = _at_points(want, got, points, check) if points[0] else _constants(want, got, check)
    except NeedsAlgebraError:
        return _by_sympy(want, got, check)
    return _by_sympy(want, got, check) if same and evaluator.rough else same


def _agree(a: Value, b: Value, check: Comparison) -> bool:
    return close(a, b, _ROUGHLY if check.evaluator.integrated else AGREEMENT)


def _constants(want: Node, got: Node, check: Comparison) -> bool | None:
    try:
        wanted = check.evaluator.value(want, {})
    except (UndefinedError, TooLargeError):
        return check.says(None, "the reference's value cannot be worked out")
    try:
        given = check.evaluator.value(got, {})
    except UndefinedError:
        return check.says(False, "it has no value")
    return _agree(wanted, given, check) or rounds_to(want, wanted, got, given, check)


def _at_points(want: Node, got: Node, points: list[Point], check: Comparison) -> bool | None:
    """They must agree wherever the reference is real. If it never is, wherever it has a value."""
    agreed = 0
    narrower = False
    unreal: list[bool] = []
    for point in points:
        wanted, wanted_real = _value(want, point, check)
        if wanted is None:
            continue
        given, given_real = _value(got, point, check)
        if not wanted_real:
            if given is not None and min(point.values()) > 0:
                unreal.append(_agree(wanted, given, check))
        elif given is None or not (given_real or _agree(wanted, given, check)):
            narrower = True
        elif _agree(wanted, given, check):
            agreed += 1
        else:
            return False
    if not agreed and (narrower or unreal):
        return not narrower and all(unreal)
    if narrower:
        return check.says(None, "it agrees with the reference, but not everywhere that has a value")
    return True if agreed > 1 else check.says(None, "the reference has a value at too few points")


def _value(node: Node, point: Point, check: Comparison) -> tuple[Value | None, bool]:
    """The value, if any, and whether it was reached within the real numbers."""
    check.evaluator.left_reals = False
    try:
        return check.evaluator.value(node, point), not check.evaluator.left_reals
    except (UndefinedError, TooLargeError):
        check.evaluator.spend(
            0
        )  # Raises again if the work allowance, shared by all points, is spent.
        return None, False


def _by_sympy(want: Node, got: Node, check: Comparison) -> bool | None:
    from .symbolic import ask_sympy

    if check.asked_sympy:  # One deadline for a whole answer, however many parts it has.
        return check.says(None, "more than one of its parts needs algebra")
    check.asked_sympy, check.step = True, "sympy"
    same, why = ask_sympy(want, got)
    return check.says(same, why) if why else same


def _integration_constant(node: Node, prompt: str) -> str | None:
    """The `C` of `... + C`, unless it is one variable among its like, as in `A + B + C`."""
    if not (isinstance(node, Call) and node.name == "add"):
        return None
    asked = bool(_ANTIDERIVATIVE.search(prompt))
    for name in ("C", "c", "K") if asked else () if re.search(r"\bC\b", prompt) else ("C",):
        rest = set().union(*(variables(term) for term in node.args if term != Symbol(name)))
        if (
            Symbol(name) in node.args
            and rest
            and name not in rest
            and (asked or "".join(rest).islower())
        ):
            return name
    return None


def _same_antiderivative(want: Node, got: Node, constant: str, check: Comparison) -> bool | None:
    theirs = _integration_constant(got, "integral")
    if "int" in operations(got):
        return check.says(False, "the integral is not worked out")
    zero = minus(Symbol("pi"), Symbol("pi"))
    want, got = renamed(want, {constant: zero}), renamed(got, {theirs or constant: zero})
    gaps: list[Value] = []
    for point in sample_points(want, got):
        wanted, wanted_real = _value(want, point, check)
        gap, gap_real = _value(minus(got, want), point, check)
        if wanted is not None and wanted_real and (gap is None or not gap_real):
            return check.says(None, "it lacks a value at some points where the reference has one")
        if gap is not None and gap_real and 0 < min(point.values()) <= max(point.values()) < 10:
            gaps.append(gap)
    if len(gaps) < 2:
        return check.says(None, "the reference has a value at too few points")
    if not all(close(gap, gaps[0], 1e-25) for gap in gaps):
        return False
    return True if theirs else check.says(None, "it lacks the constant of integration")
