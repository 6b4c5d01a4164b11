"""Answers that name their value: `x = 3`, `f(n) = 2n`, `(p, q) = (1, 2)`."""

from typing import NamedTuple

from .arithmetic import UndefinedError, is_real
from .comparison import Comparison
from .rounding import is_rounding, last_place
from .tree import (
    BINDERS,
    Bracketed,
    Call,
    Expression,
    Node,
    Number,
    Quantity,
    Ratio,
    Relation,
    Symbol,
    Words,
    children,
    renamed,
    variables,
)


class Named(NamedTuple):
    name: Node | None
    value: Node


def split_name(node: Node) -> Named | None:
    """None for an equation that is not solved, or an inequality. A chain stands for its end."""
    if not isinstance(node, Relation):
        return Named(None, node)
    if not set(node.signs) <= {"=", "≈"}:
        return None
    operands = node.operands
    exact = operands[: max(2, node.signs.index("≈") + 1)] if "≈" in node.signs else operands
    first, last = operands[0], exact[-1]
    if len(exact) > 2 and len({x for x in exact if type(x) is Number and _is_whole(x)}) > 1:
        return None  # `x = 7 = 6` is two guesses.
    if is_name(first) and (not variables(first) & variables(last) or not isinstance(first, Symbol)):
        solved = _is_function(first) or not variables(first) & variables(last)
        return Named(first, last) if solved else None
    if not variables(first):
        if isinstance(last, Symbol) and variables(last):
            return Named(last, first)
        are_numbers = isinstance(first, Number) and isinstance(last, Number)
        if are_numbers and first != last and "≈" not in node.signs:
            return None  # `11 = 12` is two guesses.
        return None if variables(last) else Named(None, first if node.signs[0] == "≈" else last)
    return None


def _is_whole(number: Number) -> bool:
    return number.value.denominator == 1 and not number.last_place


def without_name(node: Node) -> Node:
    return named.value if (named := split_name(node)) else node


def is_name(node: Node) -> bool:
    """`AB/CD` and `|v|` are names. `2x` and `x^2` are not: `2x = 8` does not answer 8."""
    match node:
        case Call("abs" | "sin" | "cos" | "tan", (Symbol("x" | "y"),)):
            return False
        case Symbol():
            return bool(variables(node))
        case Words():
            return True
        case Call(name) if name == "apply" or name in BINDERS:
            return True
        case Call("div", (Number(), bottom)):  # How the grammar writes the `/CD` of `AB/CD`.
            return False if isinstance(bottom, Number) else is_name(bottom)
        case (
            Call("mul" | "div" | "abs" | "sin" | "cos" | "tan" | "max" | "min")
            | Ratio()
            | Bracketed()
        ):
            return all(map(is_name, children(node)))
    return False


def _is_function(name: Node) -> bool:
    parts = name.items if isinstance(name, Bracketed) else (name,)
    return all(isinstance(p, Call) and (p.name == "apply" or p.name in BINDERS) for p in parts)


def with_same_arguments(want: Named, got: Named) -> Node:
    """The answer's value, with `f(m) = 2m` turned into `f(n) = 2n` if the reference has `f(n)`."""
    match want.name, got.name:
        case Call("apply", (_, *ours)), Call("apply", (_, *theirs)) if len(ours) == len(theirs):
            pairs = zip(theirs, ours, strict=True)
            names = {a.name: b for a, b in pairs if isinstance(a, Symbol) and isinstance(b, Symbol)}
            if not variables(got.value) & ({b.name for b in names.values()} - set(names)):
                return renamed(got.value, dict(names))
    return got.value


def names_agree(a: Node | None, b: Node | None) -> bool:
    """`y`, `f(x)` and `f(t)` all name one function, but `T(10)` is not `T(11)`."""
    if a is None or b is None or a == b or isinstance(a, Words) or isinstance(b, Words):
        return True
    general = [
        isinstance(n, Call) and n.name == "apply" and all(isinstance(x, Symbol) for x in n.args[1:])
        for n in (a, b)
    ]
    if all(general):
        return children(a)[0] == children(b)[0]
    letters = {part.text for n in (a, b) for part in children(n)[:1] if isinstance(part, Words)}
    return any(general) and any(n in (Symbol("y"), *map(Symbol, letters)) for n in (a, b))


def other_forms(node: Node, value: Node, check: Comparison) -> list[Node]:
    """The rest of a chain such as `3√5 ≈ 6.71`, so far as it truly is the same number."""
    if not isinstance(node, Relation):
        return []
    forms = [form for form in node.operands[-3:] if form is not value and not variables(form)]
    return [form for form in forms if not variables(value) and _consistent(form, value, check)]


def _consistent(a: Node, b: Node, check: Comparison) -> bool:
    a, b = (node.value if isinstance(node, Quantity) else node for node in (a, b))
    if not (isinstance(a, Expression) and isinstance(b, Expression)):
        return False
    if not (place := max(filter(None, map(last_place, (a, b))), default=None)):
        return False
    try:
        x, y = check.evaluator.value(a, {}), check.evaluator.value(b, {})
    except UndefinedError:
        return False
    return is_real(x) and is_real(y) and place < 1 and is_rounding(x, place, y)
