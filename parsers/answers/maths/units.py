"""Units of measure: which are the same, and which convert."""

import re
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from math import prod
from typing import NamedTuple

from .unit_names import Meaning, meaning_of
from .unit_sizes import rare_name, size_of

_ZEROS = {"degree_Celsius": Fraction("273.15"), "degree_Fahrenheit": Fraction("459.67") * 5 / 9}
_POWERS = {"square": 2, "sq": 2, "cubic": 3}
_HIGHEST_POWER = 9
_PART = re.compile(r"(/|per\b)|\^ ?(-?\d+)|([^\s/^*()]+)")
_RESPELT = [
    (r"(?i)(?:° ?|\bdeg(?:rees?)? )c(?:elsius|entigrade)?\b", " celsius"),
    (r"(?i)(?:° ?|\bdeg(?:rees?)? )f(?:ahrenheit)?\b", " fahrenheit"),
    (r"(?i)(?:° ?|\bdeg(?:rees?)? )k(?:elvin)?\b", " kelvin"),
    (r"\b(mu|[kMG](?= Omega)|m(?= Omega$)|mm(?= Hg)|light(?= year)|electron(?= volt)) ", r"\1"),
    (r"\b(k?N)(m|s)\b", r"\1 \2"),
]


class Unit(NamedTuple):
    """Spellings of one unit are equal. Only `size` and `dimension` load Pint."""

    factors: frozenset[tuple[str, int]]
    prefix: int = 0
    """The power of ten that its prefixes come to."""

    @property
    def size(self) -> Fraction:
        sizes = (size_of(name)[0] ** power for name, power in self.factors)
        return prod(sizes, start=Fraction(10) ** self.prefix)

    @property
    def dimension(self) -> frozenset[tuple[str, int]]:
        powers = Counter[str]()
        for name, power in self.factors:
            powers.update({base: n * power for base, n in size_of(name)[1].items()})
        return frozenset(item for item in powers.items() if item[1])

    @property
    def names(self) -> set[str]:
        return {name for name, _ in self.factors}

    @property
    def zero(self) -> Fraction:
        """Where a temperature scale starts, in kelvins. In `J/°C` a degree is only a step."""
        starts = (zero for name, zero in _ZEROS.items() if self.factors == {(name, 1)})
        return next(starts, Fraction(0))


def named(name: str, prefix: int = 0) -> Unit:
    return Unit(frozenset({(name, 1)}), prefix)


DEGREE, RADIAN, PERCENT = named("degree"), named("radian"), named("percent")


def conversion(given: Unit, wanted: Unit) -> Fraction | None:
    """How many of the wanted unit make one of the given. None if they measure different things."""
    if given.factors == wanted.factors:
        return Fraction(10) ** (given.prefix - wanted.prefix)
    return given.size / wanted.size if given.dimension == wanted.dimension else None


def is_unit_word(word: str) -> bool:
    return meaning_of(word) is not None


def read_unit(text: str) -> Unit | None:
    """The unit that the text opens with, as in `km/h` or `hours ago`. None for a mere label."""
    return split_unit(text)[0]


@lru_cache(maxsize=1024)
def split_unit(text: str) -> tuple[Unit | None, str]:
    """The unit, and the words after it."""
    return _split(text, meaning_of)


def split_rare_unit(text: str) -> tuple[Unit | None, str]:
    """As `split_unit`, with all that Pint knows. That is a guess: it knows `points` and `turns`."""
    return _split(text, lambda w: meaning_of(w) or ((name, 0) if (name := rare_name(w)) else None))


def _split(text: str, look_up: Callable[[str], Meaning | None]) -> tuple[Unit | None, str]:
    for pattern, new in _RESPELT if len(text) > 1 else ():
        text = re.sub(pattern, new, text)
    factors: list[tuple[Meaning, int]] = []
    sign = power = 1
    rest = ""
    for part in _PART.finditer(text):
        per, exponent, word = part.groups()
        if per:
            sign = -1
        elif word in _POWERS:
            power = _POWERS[word]
        elif exponent and factors and len(exponent) < 3:
            factors[-1] = (factors[-1][0], factors[-1][1] * int(exponent))
        elif word and not (factors and word == "in" and sign > 0) and (meaning := look_up(word)):
            factors.append((meaning, sign * power))
            power = 1
        else:
            rest = text[part.start() :]
            break
    if not factors or any(abs(power) > _HIGHEST_POWER for _, power in factors):
        return None, text
    powers = Counter[str]()
    for (name, _), power in factors:
        powers[name] += power
    prefix = sum(prefix * power for (_, prefix), power in factors)
    return Unit(frozenset(item for item in powers.items() if item[1]), prefix), rest


_ASKED = re.compile(
    r"\b(?:how many|number of|in|or)(?: more| fewer| total)? ((?:square |cubic )?"
    r"(?:[a-z]{2,}|[a-z](?=/)|(?-i:[JKVW])(?=[.?)]))(?:(?: per |/)[a-z]+)?(?:\^\d)?)",
    re.I,
)


def asked_unit(prompt: str) -> str | None:
    """The unit that the question's last sentences ask for: "How many minutes ...?"."""
    asked = [unit for unit in _ASKED.findall(prompt[-300:]) if read_unit(unit)]
    return asked[0] if len(set(asked)) == 1 else None
