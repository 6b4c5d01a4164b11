"""Two values that each have a unit: a wrong unit is wrong, and a converted one is right."""

import re
from fractions import Fraction

from .comparison import Comparison
from .expressions import same_expression
from .rounding import last_place
from .tree import Node, Number, Quantity, call, variables
from .units import DEGREE, RADIAN, Unit, conversion, named, split_rare_unit, split_unit

# What else a writer may mean by a unit.
_ALSO = {
    named("coulomb"): [named("degree_Celsius")],
    named("farad"): [named("degree_Fahrenheit")],
    named("ampere"): [named("meter", -10)],
    named("pound"): [named("force_pound"), named("sterling")],
    named("ounce"): [named("fluid_ounce")],
    named("tonne"): [named("short_ton"), named("long_ton")],
    named("gallon"): [named("imperial_gallon")],
    named("calorie"): [named("calorie", 3)],
    named("calorie", 3): [named("calorie")],
    named("degree"): [named("degree_Celsius"), named("degree_Fahrenheit")],
    named("rpm"): [Unit(frozenset({("minute", -1)}))],
}
_CALENDAR = {"year", "month"}
_DIFFERENCE = r"(?i)chang|differen|\bris|\braise|increas|decreas|drop|\\Delta|Δ|变化|温差|измен"


def same_measure(want: Quantity, got: Quantity, check: Comparison) -> bool | None:
    (wanted, ours), (given, theirs) = split_unit(want.unit), split_unit(got.unit)
    may_differ = f"{got.unit!r} may not mean {want.unit!r}"
    if wanted is None or given is None:
        if _labels_agree(want.unit, got.unit):
            return same_expression(want.value, got.value, check)
        if wanted or given:
            (wanted, ours), (given, theirs) = split_rare_unit(want.unit), split_rare_unit(got.unit)
        is_known = wanted and given and _labels_agree(ours, theirs)
        if (
            is_known
            and wanted
            and given
            and _converted(want.value, wanted, got.value, given, check)
        ):
            return True
        return check.says(None, may_differ)
    if not _labels_agree(ours, theirs):  # 5 km north, and 5 km south.
        return check.says(None, may_differ)
    if wanted.zero and given in (named("coulomb"), named("farad")):  # `25 C`, of a temperature.
        given = _ALSO[given][0]
    if {wanted, given} == {DEGREE, RADIAN}:
        a, b = (call("degree", q.value) if u == DEGREE else q.value
                for q, u in ((want, wanted), (got, given)))  # fmt: skip
        return same_expression(a, b, check)
    same = _converted(want.value, wanted, got.value, given, check)
    if same is not False or wanted == given:
        return same
    if _right_in_another_sense(want.value, wanted, got.value, given, check):
        return check.says(None, may_differ)
    if conversion(given, wanted) is None:
        if any(words and not words.startswith("of ") for words in (ours, theirs)):
            # The words may be the rest of the unit.
            return check.says(None, may_differ)
        return check.says(False, f"its unit is {got.unit!r}, not {want.unit!r}")
    return False


def scaled(value: Node, factor: Fraction) -> Node:
    if isinstance(value, Number):
        return Number(value.value * factor, value.last_place and value.last_place * factor)
    return value if factor == 1 else call("mul", value, Number(factor))


def _converted(want: Node, wanted: Unit, got: Node, given: Unit, check: Comparison) -> bool | None:
    if (factor := conversion(given, wanted)) is None:
        return False
    shift = (given.zero - wanted.zero) / wanted.size if given.zero != wanted.zero else Fraction(0)
    value = call("add", scaled(got, factor), Number(shift)) if shift else scaled(got, factor)
    same = same_expression(want, value, check)
    if same or given.factors == wanted.factors or variables(call("", want, got)):
        return same
    if last_place(got) and not check.tolerance:  # `1.602e-19 J` is 1 eV, rounded.
        if same_expression(
            call("div", call("add", want, Number(-shift)), Number(factor)), got, check
        ):
            return True
    slack = _slack(wanted, given, factor)
    if slack and check.tolerance is None:
        # In kelvins, as a share of a temperature near a scale's zero means nothing.
        start = Number(wanted.zero / wanted.size)
        if check.is_within(call("add", want, start), call("add", value, start), slack):
            return check.says(None, "it may be the reference, roughly converted")
    return same


def _slack(wanted: Unit, given: Unit, factor: Fraction) -> float:
    """People take 273 for 273.15 and 360 days for a year, but never 61 minutes for an hour."""
    if wanted.zero != given.zero:
        return 0.0015
    if bool(wanted.names & _CALENDAR) != bool(given.names & _CALENDAR):
        return 0.09
    if "byte" in wanted.names:
        return 0
    small, large = sorted(factor.as_integer_ratio())
    return 0 if small <= 5 and len(str(large).strip("0")) < 4 else 0.01


def _right_in_another_sense(
    want: Node, wanted: Unit, got: Node, given: Unit, check: Comparison
) -> bool:
    if wanted.names == given.names == {"byte"}:
        factor = Fraction(1024) ** ((given.prefix - wanted.prefix) // 3)
        return same_expression(want, scaled(got, factor), check) is not False
    senses = [(unit, given) for unit in _ALSO.get(wanted, ())]
    senses += [(wanted, unit) for unit in _ALSO.get(given, ())]
    if any(_converted(want, a, got, b, check) is not False for a, b in senses):
        return True
    if wanted.factors == given.factors:
        return False
    if wanted.zero != given.zero and re.search(_DIFFERENCE, check.prompt):  # A rise of 10 °C.
        factor = conversion(given, wanted)
        return bool(factor and same_expression(want, scaled(got, factor), check))
    # People write `dollars` for `dollars per day`, and `1/s` for `rad/s`.
    a, b = sorted((wanted.dimension, given.dimension), key=len)
    is_short = a < b and (("dollar", 1) in a or b - a == {("radian", 1)})
    if is_short and same_expression(want, got, check):
        return True
    return b - a == {("radian", 1)} and any(
        check.is_within(want, scaled(got, given.size / wanted.size * turn), 0.01)
        for turn in (Fraction(710, 113), Fraction(113, 710))  # Hertz, as turns in a second.
    )


def _labels_agree(a: str, b: str) -> bool:
    """`red apples` and `apple` do, as one only says more. The case of a symbol counts."""
    first, second = (
        {
            word if len(word) < 3 or word[1:] != word[1:].lower() else word.lower().rstrip("s")
            for word in re.findall(r"\w+", text)
        }
        for text in (a, b)
    )
    return first <= second or second <= first
