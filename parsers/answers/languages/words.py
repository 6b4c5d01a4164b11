"""Patterns made from the table, compiled on first use."""

import re
from functools import cache

from .table import LANGUAGES

# Chinese and Japanese have no spaces, and Korean joins its endings to the word before.
_UNSPACED = ("Chinese", "Japanese", "Korean")
LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u0e31-\u0e4e])"
_SPACED_LETTER = r"[a-zà-öø-ɏа-яё\u0621-\u065f\u0900-\u0963]"


@cache
def any_of(*fields: str, english: bool = True) -> str:
    """A pattern for the words of these fields, in all languages."""
    spaced: list[str] = []
    unspaced: list[str] = []
    for name, language in LANGUAGES.items():
        if english or name != "English":
            words = filter(None, (getattr(language, field) for field in fields))
            (unspaced if name in _UNSPACED else spaced).extend(words)
    whole_word = rf"(?<!{_SPACED_LETTER})(?<!\\)(?:{'|'.join(spaced)})(?!{_SPACED_LETTER})"
    return f"(?:{'|'.join([whole_word, *unspaced] if spaced else unspaced)})"


@cache
def pattern(template: str) -> re.Pattern[str]:
    """`<either,maybe>` stands for the words of those fields, and `<-either>` leaves out English.

    >>> bool(pattern("3 <either> 5").match("3 oder 5"))
    True
    """
    return re.compile(
        re.sub(
            r"(?<!\?P)<(-?)([a-z_,]+)>",
            lambda slot: any_of(*slot[2].split(","), english=not slot[1]),
            template,
        ),
        re.I,
    )


@cache
def _common(name: str) -> re.Pattern[str]:
    words = LANGUAGES[name].common
    return re.compile(words if name in _UNSPACED else rf"(?<![\w\\])(?:{words})(?!\w)")


def language_of(text: str) -> str | None:
    """The language with the most common words in the text, if any has one."""
    text = text.lower()
    counts = {name: len(_common(name).findall(text)) for name in LANGUAGES}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else None


def is_english(text: str) -> bool:
    """A quick test, which may miss."""
    return text.isascii() and bool(_common("English").search(text.lower()))
