"""The root of our errors, and the hint that goes with a misspelt name."""

from collections.abc import Iterable
from difflib import get_close_matches


class FairturnError(Exception):
    """What every error of fairturn's derives from. Each keeps its built-in base too.

    >>> from fairturn.parsers import DataError
    >>> issubclass(DataError, FairturnError), issubclass(DataError, ValueError)
    (True, True)
    """


def suggest(name: object, known: Iterable[str]) -> str:
    """End an error about an unknown name: the nearest known one, or else all of them."""
    names = sorted(known)
    if nearest := get_close_matches(str(name).lower(), names, n=1):
        return f"did you mean {nearest[0]!r}?"
    return f"expected one of: {', '.join(names)}" if names else "none is expected"
