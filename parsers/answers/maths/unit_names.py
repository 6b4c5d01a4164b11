"""How units are spelt. Only their names are here: Pint knows their sizes."""

from functools import cache

Meaning = tuple[str, int]
"""Pint's name for a unit, and the power of ten of its prefix."""

_PREFIXES = {"f": -15, "p": -12, "n": -9, "mu": -6, "u": -6, "m": -3, "c": -2, "d": -1, "h": 2}
_PREFIXES |= {"k": 3, "M": 6, "G": 9, "T": 12}
_LONG_PREFIXES = {"femto": -15, "pico": -12, "nano": -9, "micro": -6, "milli": -3, "centi": -2}
_LONG_PREFIXES |= {"deci": -1, "hecto": 2, "kilo": 3, "mega": 6, "giga": 9, "tera": 12}

# Each entry is a name, its symbols, and the prefixes that those take in practice.
# With every prefix, `kT`, `hc` and `am` would be units too.
_SI = """
meter m: f p n mu u m c d k M G | second s: f p n mu u m k M G | gram g: p n mu u m c d k M
liter L l: n mu u m c d h k | mole mol: f p n mu u m k | molar M: f p n mu u m | kelvin K: n mu m k
newton N: p n mu m k M G | joule J: f p n mu u m k M G T | watt W: p n mu u m k M G T
pascal Pa: mu m h k M G | hertz Hz: m k M G T | volt V: n mu u m k M G | ampere A: p n mu u m k M
coulomb C: p n mu u m k | farad F: f p n mu u m | henry H: n mu u m | tesla T: p n mu u m
siemens S: n mu u m k | weber Wb: mu m | ohm Omega: mu m k M G | electron_volt eV: mu m k M G T
watt_hour Wh: m k M G T | ampere_hour Ah: m | calorie cal: k | bar bar: m k | torr Torr torr: m
becquerel Bq: k M G | curie Ci: mu m | gray Gy: mu m c | sievert Sv: mu m | dalton Da: k M
parsec pc: k M G | radian rad: mu m | year yr: k M G | byte: | bit: | gauss: | tonne:
"""
# Each entry is a name, with any power of ten, and its other spellings. Words may take a plural.
_OTHERS = """
meter metre м 米 | meter,3 Km KM км 千米 公里 | meter,-2 CM см 厘米 | meter,-3 мм 毫米
meter,-6 micron | meter,-10 Å angstrom | inch in inches | foot ft feet | yard yd | mile mi
light_year ly lightyear | astronomical_unit AU au | second sec с 秒 | minute min мин 分钟
hour h hr hrs ч 小时 | day 天 | week | month | gram г 克 | gram,3 Kg KG кг 千克 公斤 | gram,-6 mcg
tonne t ton 吨 | pound lb lbs | ounce oz | dalton amu | liter litre л 升 | liter,-3 cc мл 毫升
gallon gal | quart | pint | cup | hectare | acre | mile_per_hour mph | kilometer_per_hour kph kmh
knot | hertz hz HZ Гц | newton Н | force_pound lbf | dyne dyn | joule Дж | joule,3 KJ kj кДж | erg
electron_volt ev electronvolt | hartree | Btu | calorie,3 Cal | watt Вт | watt,3 KW Kw kw кВт
horsepower hp | pascal Па | pascal,3 кПа | atmosphere atm | psi | torr mmHg | ampere amp | volt В
ohm Ом | gauss G | henry henries | debye | lumen | lux | candela | rpm | ppm | byte,3 kB KB
bit,6 Mb | bit,9 Gb | byte,6 MB | byte,9 GB | byte,12 TB | degree ° deg
degree_Celsius celsius centigrade degC | degree_Fahrenheit fahrenheit degF
percent % | dollar $ USD | dollar,-2 cent | euro € EUR
sterling £ GBP | yen ¥ yuan | rupee ₹
"""
CURRENCIES = frozenset({"dollar", "euro", "sterling", "yen", "rupee"})


def _entries(table: str) -> list[str]:
    return table.strip().replace("\n", "|").split("|")


@cache
def _spellings() -> dict[str, Meaning]:
    known: dict[str, Meaning] = {}
    for entry in _entries(_OTHERS):
        head, *spellings = entry.split()
        name, _, power = head.partition(",")
        known |= dict.fromkeys(spellings, (name, int(power or 0))) | {name: (name, 0)}
    for entry in _entries(_SI):
        (name, *symbols), prefixes = (half.split() for half in entry.split(":"))
        words = [name, *({"meter": ["metre"], "liter": ["litre"]}.get(name, []))]
        known |= dict.fromkeys(words + symbols, (name, 0))
        known |= {p + symbol: (name, _PREFIXES[p]) for p in prefixes for symbol in symbols}
        known |= {p + word: (name, power) for p, power in _LONG_PREFIXES.items() for word in words}
    return known


@cache
def _in_any_case() -> dict[str, Meaning | None]:
    """`KHz` can only be kHz, but `mpa` may be mPa or MPa."""
    known: dict[str, Meaning | None] = {}
    for spelling, meaning in _spellings().items():
        lower = spelling.lower()
        if len(lower) > 2 and not spelling.startswith("mu"):
            known[lower] = meaning if known.get(lower, meaning) == meaning else None
    return known | {"cal": ("calorie", 0)}


def meaning_of(word: str) -> Meaning | None:
    if (meaning := _spellings().get(word)) or len(word) < 3:
        return meaning
    return _in_any_case().get(word.lower()) or _in_any_case().get(word.lower().removesuffix("s"))
