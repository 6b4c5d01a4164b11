"""Errors about the user's input, and the hint that goes with a misspelt name."""

from collections.abc import Iterable
from difflib import get_close_matches


class DataError(ValueError):
    """A file or a row cannot be used as it is. The policy's output never causes this."""


def suggest(name: object, known: Iterable[str]) -> str:
    """End an error about an unknown name: the nearest known one, or else all of them."""
    names = sorted(known)
    if nearest := get_close_matches(str(name).lower(), names, n=1):
        return f"did you mean {nearest[0]!r}?"
    return f"expected one of: {', '.join(names)}" if names else "none is expected"
