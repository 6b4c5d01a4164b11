"""Whether two expressions have the same values, with each letter taken as it is written."""

import re

from ..limits import TooLargeError
from .arithmetic import AGREEMENT, UndefinedError, Value, close
from .comparison import Comparison
from .conditions import stated_ranges
from .evaluate import NeedsAlgebraError, Point
from .points import sample_points, under_conditions
from .rounding import near_enough
from .tree import Call, Node, Number, call, operations, walk

_ROUGHLY = 1e-6
_ANY_SIGN = r"(?is)^(?!.*(?:positiv|正|>)).*(?:\breals?\b|mathbb ?\{?R|ℝ|negative|absolute|实数)"


def same_as_written(want: Node, got: Node, check: Comparison) -> bool | None:
    if want == got:
        return True
    evaluator = check.evaluator
    evaluator.rough = evaluator.integrated = False
    try:
        points = sample_points(want, got)
        same = (
            _of_variables(want, got, points, check) if points[0] else _constants(want, got, check)
        )
    except NeedsAlgebraError:
        return _by_sympy(want, got, check)
    return _by_sympy(want, got, check) if same and evaluator.rough else same


def _of_variables(want: Node, got: Node, points: list[Point], check: Comparison) -> bool | None:
    """The question is read only where the two might agree under its conditions."""
    if (same := _at_points(want, got, points, check)) or not _is_conditional(want, got):
        return same
    if (allowed := under_conditions(points, check.prompt)) is not points:
        same = _at_points(want, got, allowed, check)
    if same is not False or "abs" in operations(want) or re.search(_ANY_SIGN, check.prompt):
        return same
    unstated = points[0].keys() - stated_ranges(check.prompt).keys()
    positive = [point for point in allowed if all(point[name] > 0 for name in unstated)]
    if len(positive) < len(allowed) and _at_points(want, got, positive, check):
        return check.says(None, "it is the reference only where its variables are positive")
    return False


def _is_conditional(want: Node, got: Node) -> bool:
    """Two rational functions that differ do so in every range."""
    return any(
        type(part) is Call
        and part.name not in ("add", "mul", "neg", "div")
        and not (part.name == "pow" and type(n := part.args[1]) is Number and n.value % 1 == 0)
        for part in walk(call("", want, got))
    )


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
    return _agree(wanted, given, check) or near_enough(want, wanted, got, given, check)


def _at_points(want: Node, got: Node, points: list[Point], check: Comparison) -> bool | None:
    """They must agree wherever the reference is real. If it never is, wherever it has a value."""
    agreed = 0
    narrower = False
    unreal: list[bool] = []
    for point in points:
        wanted, wanted_real = value_at(want, point, check)
        if wanted is None:
            continue
        given, given_real = value_at(got, point, check)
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


def value_at(node: Node, point: Point, check: Comparison) -> tuple[Value | None, bool]:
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
