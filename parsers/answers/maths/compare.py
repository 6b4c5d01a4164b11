"""Whether two trees give the same answer. Each kind of tree goes to its own rule."""

from ..tolerance import may_be_near
from .comparison import Comparison, all_same, any_same
from .equations import may_be_same_family, same_relation
from .expressions import same_expression
from .lists import parts_of, same_parts
from .names import Named, names_agree, other_forms, split_name, with_same_arguments
from .parameters import same_angles
from .quantities import same_quantity
from .regions import looks_like_region, same_region
from .restated import asked_expressions
from .tree import (
    Bracketed,
    Call,
    Expression,
    Listing,
    Matrix,
    Node,
    Number,
    Numeral,
    Quantity,
    Ratio,
    Relation,
    Symbol,
    Words,
    call,
    children,
    integer,
    variables,
)

_NO_VALUE = frozenset({"dne", "does not exist", "undefined", "none", "impossible", "no"})
_NO_IDEA = frozenset({"unknown", "nan", "unanswerable", "cannot be determined", "not sure"})


def same(want: Node, got: Node, check: Comparison) -> bool | None:
    if want == got:
        return True
    check.evaluator.spend(1)
    if isinstance(want, Number) and isinstance(got, Number):
        if not (
            want.last_place or got.last_place or may_be_near("", check.prompt, check.tolerance)
        ):
            return False
    if looks_like_region(want) or looks_like_region(got):
        if (result := same_region(want, got, check)) is not None:
            return result
        if not all(isinstance(node, Relation | Listing) for node in (want, got)):
            return check.says(None, "the two cannot both be read as sets of real numbers")
    check.has_parts |= _has_parts(want) or isinstance(want, Bracketed | Matrix)
    if _has_parts(want) or _has_parts(got):
        result = same_parts(want, got, check)
        if result and check.tolerance and len(parts_of(got)) < len(parts_of(want)):
            return check.says(None, "one of its values may stand for two that are close together")
        return result
    if isinstance(want, Relation) or isinstance(got, Relation):
        return _same_statement(want, got, check)
    return _same_value(want, got, check)


def _has_parts(node: Node) -> bool:
    return isinstance(node, Listing) or parts_of(node) != [node]


def _same_statement(want: Node, got: Node, check: Comparison) -> bool | None:
    wanted, given = split_name(want), split_name(got)
    if wanted and given and names_agree(wanted.name, given.name):
        ours = [wanted.value, *other_forms(want, wanted.value, check)]
        theirs = [with_same_arguments(wanted, given), *other_forms(got, given.value, check)]
        return any_same(same(a, b, check) for a in ours for b in theirs)
    ends_open = isinstance(got, Relation) and variables(got.operands[-1])
    is_curve = wanted and isinstance(wanted.name, Call) and ends_open  # `xy = 1` and `y = 1/x`.
    if wanted and not variables(wanted.value) and not is_curve:
        return _against_solved(wanted, got, given, check)
    if isinstance(want, Relation) and isinstance(got, Relation):
        result = same_relation(want, got, check)
        if result is False and may_be_same_family(want, got, check):
            return check.says(None, "it may be the reference with other arbitrary constants")
        if result is False and wanted and given and same(wanted.value, given.value, check):
            return check.says(None, "it gives the reference's value another name")
        return result
    equation, value = (want, got) if isinstance(want, Relation) else (got, want)
    assert isinstance(equation, Relation)
    if equation is want and variables(value) and variables(want) - variables(value) == {"y"}:
        if same_relation(equation, Relation((Symbol("y"), value), ("=",)), check):
            return True
    if set(equation.signs) != {"="} or equation.operands[-1] == integer(0):
        return False if isinstance(value, Number) else None
    if not (result := same(equation.operands[-1], value, check)):
        return result
    if equation is want and _is_asked_for(equation.operands[0], check):
        return True
    return check.says(None, "only one of the two is an equation")


def _against_solved(want: Named, got: Node, given: Named | None, check: Comparison) -> bool | None:
    """The reference is a plain value, so `2x = 8` is at best a step towards it."""
    assert isinstance(got, Relation)
    if set(got.signs) - {"=", "≈"}:
        return False
    if not (result := same(want.value, given.value if given else got.operands[-1], check)):
        return result if given else check.says(False, "it is an equation that is not solved")
    if not variables(got):
        return check.says(False, "it equates different numbers")
    if not given and _is_asked_for(got.operands[0], check):
        return True
    return check.says(None, "it gives the reference's value to something else")


def _is_asked_for(node: Node, check: Comparison) -> bool:
    """Whether the question ends by asking for this, as in "Find a + b"."""
    return node in asked_expressions(check.prompt)[-1:]


def _same_value(want: Node, got: Node, check: Comparison) -> bool | None:
    if isinstance(want, Words) or isinstance(got, Words):
        return _same_words(want, got, check)
    if isinstance(want, Bracketed | Matrix) or isinstance(got, Bracketed | Matrix):
        return _same_arrays(want, got, check)
    if isinstance(want, Numeral) or isinstance(got, Numeral):
        return _same_numeral(want, got)
    if isinstance(want, Ratio) or isinstance(got, Ratio):
        return _same_ratio(want, got, check)
    if (angles := same_angles([want], [got], check)) is not None:
        return angles
    if isinstance(want, Quantity) or isinstance(got, Quantity):
        return same_quantity(want, got, check)
    return same_expression(want, got, check)


def _same_words(want: Node, got: Node, check: Comparison) -> bool | None:
    texts = {node.text for node in (want, got) if isinstance(node, Words)}
    if len(texts) == 2 and texts <= _NO_VALUE - {"no"}:
        return True
    if len(texts) == 1 and texts <= _NO_VALUE | _NO_IDEA and not variables(call("", want, got)):
        return False
    return check.says(None, "words cannot be compared by the rules")


def _rows(node: Node) -> tuple[tuple[Node, ...], ...] | None:
    """A vector is one row, whether it was written across or down."""
    if isinstance(node, Matrix):
        return node.rows if len(node.rows[0]) > 1 else (tuple(row[0] for row in node.rows),)
    if not isinstance(node, Bracketed):
        return None
    if all(isinstance(item, Bracketed) for item in node.items):
        return tuple(item.items for item in node.items if isinstance(item, Bracketed))
    return (node.items,)


def _same_arrays(want: Node, got: Node, check: Comparison) -> bool | None:
    wanted, given = _rows(want), _rows(got)
    if wanted is None or given is None:
        vector, other = (got, want) if wanted is None else (want, got)
        if not variables(other) & {"j", "k"}:
            return False
        # `3i + 4j` is a vector too.
        parts = children(vector)
        terms = [call("mul", x, Symbol(axis)) for x, axis in zip(parts, "ijk", strict=False)]
        is_flat = len(parts) <= 3 and all(isinstance(x, Expression) for x in parts)
        return (is_flat and same(call("add", *terms), other, check)) or None
    if isinstance(want, Bracketed) and isinstance(got, Bracketed) and len(want.items) == 2:
        ends = zip(want.brackets, got.brackets, (want.items[0], want.items[-1]), strict=True)
        infinite = (Symbol("∞"), call("neg", Symbol("∞")))
        if any(
            a != b and "⟨⟩" not in (want.brackets, got.brackets) and end not in infinite
            for a, b, end in ends
        ):
            return check.says(False, "its brackets differ from the reference's")
    if [len(row) for row in wanted] != [len(row) for row in given]:
        return check.says(False, "its shape differs from the reference's")
    return all_same(map(check.in_order, wanted, given))


def _same_numeral(want: Node, got: Node) -> bool:
    """The base may go unsaid, but the digits must be the same: converting them was the task."""
    numeral, other = (want, got) if isinstance(want, Numeral) else (got, want)
    assert isinstance(numeral, Numeral)
    if not isinstance(other, Number) or other.value.denominator != 1 or abs(other.value) > 10**999:
        return False
    return (numeral.digits or "0") == str(other.value)


def _same_ratio(want: Node, got: Node, check: Comparison) -> bool | None:
    wanted, given = (
        node.terms if isinstance(node, Ratio) else (node, integer(1)) for node in (want, got)
    )
    if len(wanted) != len(given):
        return False
    if not all(isinstance(term, Expression) for term in wanted + given):
        return check.in_order(wanted, given) or None

    def share(terms: tuple[Node, ...], at: int) -> Node:
        return terms[at] if terms[-1] == integer(1) else call("div", terms[at], terms[-1])

    return all_same(
        same_expression(share(wanted, at), share(given, at), check) for at in range(len(wanted) - 1)
    )
