"""Values with units: a wrong unit is wrong, and a converted one is right."""

import re
from fractions import Fraction

from .comparison import Comparison, any_same
from .expressions import same_expression
from .tree import Node, Number, Quantity, Symbol, call, walk
from .units import DEGREE, PERCENT, RADIAN, UNIT_GRAMMAR, Unit, asked_unit, is_unit_word, read_unit


def same_quantity(want: Node, got: Node, check: Comparison) -> bool | None:
    """At least one of the two is a `Quantity`."""
    if isinstance(want, Quantity) and isinstance(got, Quantity):
        return _both_with_units(want, got, check)
    if isinstance(want, Quantity):
        return any_same(same_expression(value, got, check) for value in _as_numbers(want))
    assert isinstance(got, Quantity)
    unit, asked = read_unit(got.unit), asked_unit(check.prompt)
    if unit and asked and (wanted := read_unit(asked)):
        if wanted.dimension == unit.dimension or {wanted, unit} == {DEGREE, RADIAN}:
            return _both_with_units(Quantity(want, asked), got, check)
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
    return any_same(same_expression(want, value, check) for value in values)


def _as_numbers(quantity: Quantity) -> list[Node]:
    """`35%` may be written 35 or 0.35, and `45°` 45 or π/4."""
    unit = read_unit(quantity.unit)
    if unit == PERCENT:
        return [quantity.value, _scaled(quantity.value, Fraction(1, 100))]
    if unit == DEGREE and Symbol("pi") in walk(quantity.value):  # `π/6°` is not `π/6`.
        return [call("degree", quantity.value)]
    return [quantity.value, call("degree", quantity.value)] if unit == DEGREE else [quantity.value]


def _may_be_percentage(want: Node, prompt: str) -> bool:
    """`0.35%` is not a probability of 0.35."""
    small = isinstance(want, Number) and abs(want.value) < 1
    return not small or bool(re.search(r"per ?cent|in \\?%", prompt, re.I))


def _scaled(value: Node, factor: Fraction) -> Node:
    if isinstance(value, Number):
        return Number(value.value * factor, value.last_place and value.last_place * factor)
    return call("mul", value, Number(factor))


def _both_with_units(want: Quantity, got: Quantity, check: Comparison) -> bool | None:
    wanted, given = read_unit(want.unit), read_unit(got.unit)
    may_differ = f"{got.unit!r} may not mean {want.unit!r}"
    if wanted is None or given is None:
        same = same_expression(want.value, got.value, check)
        return (
            same if not same or _labels_agree(want.unit, got.unit) else check.says(None, may_differ)
        )
    if not _labels_agree(_label(want.unit), _label(got.unit)):  # 5 km north, and 5 km south.
        return check.says(None, may_differ)
    if {wanted, given} == {DEGREE, RADIAN}:
        sides = (
            call("degree", q.value) if read_unit(q.unit) == DEGREE else q.value for q in (want, got)
        )
        return same_expression(next(sides), next(sides), check)
    if wanted.dimension != given.dimension:
        if _one_is_short_for_other(wanted, given) and same_expression(want.value, got.value, check):
            return check.says(None, may_differ)
        return check.says(False, f"its unit is {got.unit!r}, not {want.unit!r}")
    value = got.value if wanted.size == given.size else _scaled(got.value, given.size / wanted.size)
    if given.zero != wanted.zero:
        value = call("add", value, Number((given.zero - wanted.zero) / wanted.size))
    return same_expression(want.value, value, check)


def _label(unit: str) -> str:
    """The words that stand beside the unit itself."""
    words = (word for word in unit.split() if word.isalpha() and word not in UNIT_GRAMMAR)
    return " ".join(word for word in words if not is_unit_word(word))


def _labels_agree(a: str, b: str) -> bool:
    """`red apples` and `apple` do, as one only says more than the other."""
    first, second = (
        {word.removesuffix("s") for word in re.findall(r"\w+", t.lower())} for t in (a, b)
    )
    return first <= second or second <= first


def _one_is_short_for_other(a: Unit, b: Unit) -> bool:
    """People write `dollars` for `dollars per day`, and `degrees` for `degrees Celsius`."""
    if DEGREE in (a, b):
        return bool(a.zero or b.zero)
    return any(
        x.dimension < y.dimension and ("dollar", 1) in x.dimension for x, y in ((a, b), (b, a))
    )
