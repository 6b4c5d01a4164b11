"""Whether two expressions are equal, whatever their log's base or their constants' names."""

import re
from itertools import permutations

from .agreement import same_as_written, value_at
from .arithmetic import Value, close
from .comparison import Comparison
from .constants import MOST_CONSTANTS, asks_for_family, free_constants, same_linear_family
from .logarithms import Base, in_base, is_bare_log, log_bases
from .points import sample_points
from .tree import Call, Node, Symbol, call, minus, operations, renamed, variables, walk


def same_expression(want: Node, got: Node, check: Comparison) -> bool | None:
    if want == got:
        return True
    if check.step == "parse":
        check.step = "evaluate"
    if not any(map(is_bare_log, walk(call("", want, got)))):
        return _same_function(want, got, check)
    likely, possible = log_bases(check.prompt)
    same: bool | None = False
    for base in (*likely, *possible):
        found = _same_function(in_base(want, base), in_base(got, base), check)
        if found and base in likely and check.log_bases in (None, (base,)):
            if len(likely) > 1 and not _same_in_all(want, got, likely, check):
                check.log_bases = (base,)
            return True
        if found and possible and not likely and _same_in_all(want, got, possible, check):
            return True
        if found is not False:
            same = check.says(None, "it depends on the base of the logarithm") if found else None
    return same


def _same_in_all(want: Node, got: Node, bases: tuple[Base, ...], check: Comparison) -> bool:
    return all(_same_function(in_base(want, b), in_base(got, b), check) for b in bases)


def _same_function(want: Node, got: Node, check: Comparison) -> bool | None:
    if not (names := variables(want)):
        return same_as_written(want, got, check)
    if constant := _integration_constant(want, check.prompt):
        if (same := _same_antiderivative(want, got, constant, check)) is not False:
            return same
    else:
        same = same_as_written(want, got, check)
    if same or not (ours := free_constants(names, check.prompt)):
        return same
    is_asked = asks_for_family(check.prompt)
    if not is_asked and not free_constants(names, check.prompt, usual=True):
        return same
    theirs = free_constants(variables(got), check.prompt)
    if not 0 < len(theirs) <= len(ours) <= MOST_CONSTANTS or (not is_asked and ours == theirs):
        return same
    family = _same_family(want, ours, got, theirs, check)
    if family and is_asked and not check.has_parts:
        return check.says(True, "only its arbitrary constants are written differently")
    if family or (family is None and is_asked):
        return check.says(None, "it may be the reference with other arbitrary constants")
    return same


def _same_family(
    want: Node, ours: list[str], got: Node, theirs: list[str], check: Comparison
) -> bool | None:
    if len(ours) != len(theirs):
        return False
    if (same := same_linear_family(want, ours, got, theirs, check)) is not None:
        return same
    for order in permutations(ours) if len(ours) < MOST_CONSTANTS else [ours]:
        names: dict[str, Node] = {a: Symbol(b) for a, b in zip(theirs, order, strict=True)}
        if same_as_written(want, renamed(got, names), check):
            return True
    return None


def _integration_constant(node: Node, prompt: str) -> str | None:
    """The `C` of `... + C`, unless it is one variable among its like, as in `A + B + C`."""
    if not (isinstance(node, Call) and node.name == "add"):
        return None
    if not any(type(term) is Symbol and term.name in "CcK" for term in node.args):
        return None
    asked = asks_for_family(prompt)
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
    if not theirs and free_constants(variables(got) - variables(want), check.prompt):
        return False  # It has a constant of some other name, or in some other place.
    if "int" in operations(got):
        return check.says(False, "the integral is not worked out")
    zero = minus(Symbol("pi"), Symbol("pi"))
    want, got = renamed(want, {constant: zero}), renamed(got, {theirs or constant: zero})
    gaps: list[Value] = []
    for point in sample_points(want, got):
        wanted, wanted_real = value_at(want, point, check)
        gap, gap_real = value_at(minus(got, want), point, check)
        if wanted is not None and wanted_real and (gap is None or not gap_real):
            return check.says(None, "it lacks a value at some points where the reference has one")
        if gap is not None and gap_real and 0 < min(point.values()) <= max(point.values()) < 10:
            gaps.append(gap)
    if len(gaps) < 2:
        return check.says(None, "the reference has a value at too few points")
    if not all(close(gap, gaps[0], 1e-25) for gap in gaps):
        return False
    return True if theirs else check.says(None, "it lacks the constant of integration")
