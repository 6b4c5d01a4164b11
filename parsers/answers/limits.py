"""The caps that keep every check quick. `docs/verifier.md` states them for users."""

from ..._support.errors import FairturnError

WINDOW = 50_000
"""Characters at the end of a completion that are searched for its answer."""
LENGTH = 2_000
"""Characters in an answer that has to be parsed."""
WORKING = 10_000
"""Characters of working in which a conclusion is looked for."""
SHORT_TEXT = 8
"""Words in a reference that a policy could be expected to write out exactly."""
DEPTH = 24
"""Levels of brackets, powers and functions."""
ITEMS = 64
"""Parts in a list of answers."""
BITS = 200_000
"""Size of any number that is computed, exact or not."""
TERMS = 1_000_000
"""Terms in a finite sum or product."""
WORK = 20_000
"""Arithmetic steps in one comparison. A step on a long number counts as several."""
SYMPY_SECONDS = 0.7
"""CPU time for one comparison in sympy."""
SYMPY_MEMORY = 1 << 30


class TooLargeError(FairturnError):
    """Past one of the limits."""


class UnreadableError(FairturnError):
    """Prose, or notation that the rules do not know."""
