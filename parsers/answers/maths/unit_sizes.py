"""Asks Pint what a named unit is worth. Pint takes half a second to load, so it loads late."""

import os
import threading
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from .unit_names import CURRENCIES

Size = tuple[Fraction, dict[str, int]]
"""A multiple of a product of base units."""

# Pint fills its caches as it works, and is not thread-safe.
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )

# Pint has no money, and has the gauss of another system. It also makes plain numbers of angles
# and shares, which we keep apart.
_OWN: dict[str, Size] = {
    name: (Fraction(1), {name: 1}) for name in (*CURRENCIES, "degree", "percent")
}
_OWN["ppm"] = Fraction(1, 10_000), {"percent": 1}
_OWN["gauss"] = Fraction(1, 10), {"gram": 1, "second": -2, "ampere": -1}


@cache
def _registry() -> Any:
    """Our own, so that the user's definitions and ours never meet."""
    from pint import UnitRegistry

    return UnitRegistry(non_int_type=Fraction)  # pyright: ignore[reportArgumentType]


@lru_cache(maxsize=512)
def size_of(name: str) -> Size:
    """Takes one of our names or of Pint's. Never pass it a model's text, which Pint evaluates."""
    if name in _OWN:
        return _OWN[name]
    with _lock:
        size, base = _registry().get_root_units(name, check_nonmult=False)
        powers = _registry().Quantity(1, base).unit_items()
        return Fraction(size), {unit: power for unit, power in powers if unit != "count"}


@lru_cache(maxsize=512)
def rare_name(word: str) -> str | None:
    """Pint's name for a word such as `fortnights`. This only looks in its tables."""
    if not (word.isascii() and word.isalpha() and 4 < len(word) < 24):
        return None
    with _lock:
        found = _registry().parse_unit_name(word.lower())
    return next((name for prefix, name, _ in found if not prefix), None)
