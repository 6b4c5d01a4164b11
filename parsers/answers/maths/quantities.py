"""Values with units, where the other side may have none."""

import re
from fractions import Fraction

from .comparison import Comparison, any_same
from .conversions import same_measure, scaled
from .expressions import same_expression
from .tree import Call, Node, Number, Quantity, Symbol, call, walk
from .units import DEGREE, PERCENT, RADIAN, asked_unit, conversion, read_unit


def same_quantity(want: Node, got: Node, check: Comparison) -> bool | None:
    """At least one of the two is a `Quantity`."""
    want, got = _with_whole_unit(want), _with_whole_unit(got)
    if isinstance(want, Quantity) and isinstance(got, Quantity):
        return same_measure(want, got, check)
    if isinstance(want, Quantity):
        same = any_same(same_expression(value, got, check) for value in _as_numbers(want))
        return _unless_in_base_unit(want, got, check) if same is False else same
    assert isinstance(got, Quantity)
    unit, asked = read_unit(got.unit), asked_unit(check.prompt)
    if unit and asked and (wanted := read_unit(asked)):
        if {wanted, unit} == {DEGREE, RADIAN} or conversion(unit, wanted):
            return same_measure(Quantity(want, asked), got, check)
        if f"in {asked}" in check.prompt and not wanted.dimension & unit.dimension:
            return same_expression(want, got.value, check) and check.says(
                None, f"the question asks for {asked}"
            )
    if (
        unit == PERCENT
        and re.search(r"\bhow many (?!percent)", check.prompt[-200:], re.I)
        and "%" not in check.prompt
    ):
        return check.says(False, "a percentage is not a count")
    values = _as_numbers(got)
    if unit == PERCENT and not _may_be_percentage(want, check.prompt):
        values = values[1:]
    same = any_same(same_expression(want, value, check) for value in values)
    return _unless_in_base_unit(got, want, check) if same is False else same


def _with_whole_unit(node: Node) -> Node:
    r"""In `4.7 \mu\text{F}` and `2 \Omega\text{ m}`, the unit opens with what reads as a factor."""
    match node:
        case Quantity(Call("neg", (inner,)), unit):
            moved = _with_whole_unit(Quantity(inner, unit))
            assert isinstance(moved, Quantity)
            return Quantity(call("neg", moved.value), moved.unit)
        case Quantity(Call("mul", (*rest, Symbol("mu" | "Omega" as letter))), unit):
            if rest and read_unit(whole := f"{letter} {unit}"):
                return Quantity(call("mul", *rest) if rest[1:] else rest[0], whole)
    return node


def _unless_in_base_unit(quantity: Quantity, bare: Node, check: Comparison) -> bool | None:
    """`5e-7` may be `500 nm`, in metres, and `5 M` may be five million."""
    unit = read_unit(quantity.unit)
    power = unit.prefix if unit and "dollar" not in unit.names else 0
    if power := {"k": 3, "K": 3, "M": 6, "B": 9}.get(quantity.unit.lstrip("$€£ "), power):
        if same_expression(bare, scaled(quantity.value, Fraction(10) ** power), check):
            return check.says(None, "they agree only if the bare number is in another unit")
    return False


def _as_numbers(quantity: Quantity) -> list[Node]:
    """`35%` may be written 35 or 0.35, and `45°` 45 or π/4."""
    unit = read_unit(quantity.unit)
    if unit == PERCENT:
        return [quantity.value, scaled(quantity.value, Fraction(1, 100))]
    if unit == DEGREE and Symbol("pi") in walk(quantity.value):  # `π/6°` is not `π/6`.
        return [call("degree", quantity.value)]
    return [quantity.value, call("degree", quantity.value)] if unit == DEGREE else [quantity.value]


def _may_be_percentage(want: Node, prompt: str) -> bool:
    """`0.35%` is not a probability of 0.35."""
    small = isinstance(want, Number) and abs(want.value) < 1
    return not small or bool(re.search(r"per ?cent|in \\?%", prompt, re.I))
