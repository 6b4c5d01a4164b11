"""Characters that show nothing, with which a policy could pass an empty text off as a full one."""

import unicodedata

# Letters and symbols by their category, but blank: Hangul's fillers, Braille's empty cell, and
# the musical null notehead.
_FILLERS = frozenset("\u115f\u1160\u3164\uffa0\u2800\U0001d159\U00013441\U00013442")


def is_visible(character: str) -> bool:
    """A mark, such as an accent or a variation selector, shows nothing without a base."""
    return unicodedata.category(character)[0] in "LNPS" and character not in _FILLERS


def is_blank(text: str) -> bool:
    return not any(map(is_visible, text))
