"""Units of measure: which are the same, and which convert."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple


class Unit(NamedTuple):
    size: Fraction
    dimension: frozenset[tuple[str, int]]
    zero: Fraction = Fraction(0)
    """Where a temperature scale starts."""


# Each line: a size, its dimension, then its spellings. A longer name may take a plural `s`.
_TABLE = """
1 m: m meter metre | 0.0254 m: in inch inches | 0.3048 m: ft foot feet | 0.9144 m: yd yard
1609.344 m: mi mile | 1 s: s sec second | 60 s: min minute | 3600 s: h hr hour | 86400 s: day
604800 s: week | 1 month: month | 12 month: yr year | 0.001 kg: g gram | 1000 kg: tonne
0.45359237 kg: lb lbs pound | 0.028349523125 kg: oz ounce | 0.001 m3: L l liter litre
0.003785411784 m3: gal gallon | 0.000946352946 m3: quart | 0.000473176473 m3: pint
0.0002365882365 m3: cup | 0.000001 m3: cc | 10000 m2: hectare | 4046.8564224 m2: acre
0.44704 m,s-1: mph | 5/18 m,s-1: kph kmh | 1 s-1: Hz hertz | 1 kg,m,s-2: N newton
1 kg,m2,s-2: J joule | 4.184 kg,m2,s-2: cal calorie | 1.602176634e-19 kg,m2,s-2: eV
3600 kg,m2,s-2: Wh | 1 kg,m2,s-3: W watt | 1 kg,m-1,s-2: Pa pascal | 101325 kg,m-1,s-2: atm
1 A: A amp ampere | 1 A,s: C coulomb | 1 kg,m2,s-3,A-1: V volt | 1 kg,m2,s-3,A-2: Omega ohm
1 mol: mol mole | 1 K: K kelvin | 1 dollar: $ dollar USD | 0.01 dollar: cent | 1 euro: € euro EUR
1 sterling: £ GBP | 1 yen: ¥ yen yuan | 1 rupee: ₹ rupee | 1 degree: ° deg degree
1 radian: rad radian | 0.01 share: %
"""
_PREFIXES = {"k": 3, "c": -2, "d": -1, "m": -3, "mu": -6, "n": -9, "M": 6, "G": 9}
_LONG_PREFIXES = {
    "kilo": 3,
    "centi": -2,
    "deci": -1,
    "milli": -3,
    "micro": -6,
    "nano": -9,
    "mega": 6,
}
_PREFIXED = "m s g L l N J W Pa Hz V A mol eV Wh cal Omega".split()
_LONG_PREFIXED = "meter metre second gram liter litre newton joule watt pascal volt calorie".split()
_POWERS = {"square": 2, "sq": 2, "cubic": 3}
UNIT_GRAMMAR = frozenset({*_POWERS, "per", "F", "Celsius", "Fahrenheit", "celsius", "fahrenheit"})
_PART = re.compile(r"(/|per\b)|\^ ?(-?\d)|([^\s/^*]+)")


def _read_table() -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    for entry in re.split(r"[|\n]", _TABLE.strip()):
        meaning, _, names = entry.partition(":")
        size, dimension = meaning.split()
        powers = re.findall(r"([a-zA-Z]+)(-?\d)?", dimension)
        unit = Unit(Fraction(size), frozenset((base, int(power or 1)) for base, power in powers))
        units |= dict.fromkeys(names.split(), unit)
    for prefixes, names in ((_PREFIXES, _PREFIXED), (_LONG_PREFIXES, _LONG_PREFIXED)):
        for prefix, power in prefixes.items():
            for name in names:
                size, dimension, _ = units[name]
                units.setdefault(prefix + name, Unit(size * Fraction(10) ** power, dimension))
    return units


_UNITS = _read_table()
_CELSIUS = Unit(Fraction(1), _UNITS["K"].dimension, Fraction("273.15"))
_FAHRENHEIT = Unit(Fraction(5, 9), _UNITS["K"].dimension, Fraction("459.67") * Fraction(5, 9))
DEGREE, RADIAN, PERCENT = _UNITS["°"], _UNITS["rad"], _UNITS["%"]


def _named(word: str) -> Unit | None:
    if word in _UNITS or len(word) < 3:
        return _UNITS.get(word)
    singular = word.lower().removesuffix("s")
    return _UNITS.get(word.lower()) or (
        _UNITS.get(singular) if len(singular) > 2 or singular == "hr" else None
    )


def is_unit_word(word: str) -> bool:
    return _named(word) is not None


@lru_cache(maxsize=1024)
def read_unit(text: str) -> Unit | None:
    """The unit that the text opens with, as in `km/h` or `hours ago`. None for a mere label."""
    if scale := re.match(
        r"(?:° ?|degrees? )(c|f)(?:elsius|ahrenheit)?\b|(c)elsius|(f)ahrenheit", text, re.I
    ):
        return _CELSIUS if scale[scale.lastindex or 1].lower() == "c" else _FAHRENHEIT
    factors: list[tuple[Unit, int]] = []
    sign = power = 1
    for per, exponent, word in _PART.findall(text.replace("mu ", "mu")):
        if per:
            sign = -1
        elif word in _POWERS:
            power = _POWERS[word]
        elif exponent and factors:
            factors[-1] = (factors[-1][0], factors[-1][1] * int(exponent))
        elif (unit := _named(word)) and not (factors and word == "in"):
            factors.append((unit, sign * power))
            power = 1
        else:
            break
    return _product(factors) if factors else None


def _product(factors: list[tuple[Unit, int]]) -> Unit:
    size, powers = Fraction(1), dict[str, int]()
    for unit, power in factors:
        size *= unit.size ** max(-9, min(9, power))
        for base, exponent in unit.dimension:
            powers[base] = powers.get(base, 0) + exponent * power
    return Unit(size, frozenset(item for item in powers.items() if item[1]))


_ASKED = re.compile(
    r"\b(?:how many|number of|in|or)(?: more| fewer| total)? ((?:square "
    r"|cubic )?[a-z]{2,}(?:(?: per |/)[a-z]+)?)",
    re.I,
)


def asked_unit(prompt: str) -> str | None:
    """The unit that the question's last sentences ask for: "How many minutes ...?"."""
    asked = [unit for unit in _ASKED.findall(prompt[-300:]) if read_unit(unit)]
    return asked[0] if len(set(asked)) == 1 else None
