"""How far a number may lie from the reference: by a setting, or by the question's own words."""

import re
from functools import lru_cache

FLOAT_DIGITS = 15
"""A decimal with this many digits may have been printed from a binary float."""

_PERCENTAGE = r"(?<![\d.,])(\d{1,2}(?:[.,]\d{1,4})?)[ $]{0,3}(?:\\[, ])?(?:\\?[%％]|per ?cent)"
_ALLOWS = (
    r"within|toleran|error|accura|precis|précis|margin|deviat|±|\\pm|\+/-|off by|erreur|erro\b"
    r"|tolér|tolerâ|tolleran|près|fehler|abweich|genau|погрешн|точност|допуск|误差|誤差|以内|精度"
    r"|오차|이내|خطأ|حدود|त्रुटि|भीतर"
)


def may_be_near(decimal: str, prompt: str, tolerance: float | None) -> bool:
    """Whether a plain number that differs from a whole reference still needs a closer look."""
    may_be_float = FLOAT_DIGITS < len(decimal) < 2 * FLOAT_DIGITS and "." in decimal
    return bool(tolerance or may_be_float or stated_tolerance(prompt) or stated_margin(prompt))


def stated_tolerance(prompt: str) -> float:
    """The 0.02 of "within 2%", or 0. It may be about something else, so it never earns credit."""
    if "tol" in prompt and (named := re.search(r"\br(?:el_?)?tol\W{1,4}(0\.\d{1,9})", prompt)):
        return float(named[1])
    return _stated(prompt) if "%" in prompt or "％" in prompt or "cent" in prompt else 0


def stated_margin(prompt: str) -> float:
    """The 0.05 of "to within 0.05", or 0. It never earns credit either."""
    return _margin(prompt) if "0." in prompt or "0," in prompt else 0


@lru_cache(maxsize=256)
def _margin(prompt: str) -> float:
    found = re.findall(rf"(?i)(?:{_ALLOWS})[^\d.?=]{{0,20}}0[.,](\d{{1,9}})(?!\d| ?\\?%)", prompt)
    return max((float(f"0.{digits}") for digits in found), default=0)


@lru_cache(maxsize=256)
def _stated(prompt: str) -> float:
    shares = (
        float(found[1].replace(",", ".")) / 100
        for found in re.finditer(_PERCENTAGE, prompt)
        if re.search(_ALLOWS, prompt[max(0, found.start() - 40) : found.end() + 25].lower())
    )
    return max(shares, default=0)


def is_tolerance(value: object) -> bool:
    """At 1 or more, an answer of 0 would be right for every question."""
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1
