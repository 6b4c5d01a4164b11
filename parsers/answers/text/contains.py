"""Whether a sentence holds a short reference. Users opt in, since a list of guesses does too."""

import re
from functools import lru_cache

from .words import plain_words

_FILLERS = frozenset({"of", "in", "on", "at", "and", "by", "to", "from", "for", "with"})
_ASIDE = re.compile(r" ?[(\[][^()\[\]]*[)\]]")


@lru_cache(maxsize=64)  # A row's accepted answers are tried in turn.
def stems(text: str) -> tuple[str, ...]:
    words = plain_words(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text))
    kept = [word for word in words if word not in _FILLERS] or words
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in kept)


def contains(text: str, reference: str, prompt: str) -> bool:
    """The reference's words in order, whole, and not straight after a "not"."""
    wanted, words = stems(_ASIDE.sub("", reference) or reference), stems(text)
    if not wanted or not set(wanted).issubset(words):
        return False
    # Repeating the question must not pay, unless it offers a choice.
    return _holds(words, wanted) and not (
        " or " not in prompt and _holds(stems(prompt[-2000:]), wanted)
    )


def _holds(words: tuple[str, ...], wanted: tuple[str, ...]) -> bool:
    """One other word may stand among them, such as a middle name."""
    for at, word in enumerate(words):
        if word == wanted[0] and words[at - 1 : at] != ("not",):
            nearby = iter(words[at : at + len(wanted) + 1])
            if all(part in nearby for part in wanted):
                return True
    return False
