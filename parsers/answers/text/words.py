"""A short text as plain words, so that two spellings of one answer come out the same."""

import re
import unicodedata

from ..markup import undress, unwrap
from ..number_words import ORDINALS, with_digits
from .dates import with_standard_dates

_LETTERS = str.maketrans(
    {
        "ø": "o",
        "ł": "l",
        "đ": "d",
        "ð": "d",
        "þ": "th",
        "æ": "ae",
        "œ": "oe",
        "ı": "i",
        "&": " and ",
    }
    | {"−": "-", "–": "-", "’": "'"}
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_LATEX_ACCENT = re.compile(r"""\\['"`^~=.]|\\[cuvH]\{""")
# Signs stay where they tell answers apart: C++ and C#, -5, 3.5, A- and 5%.
_WORD = re.compile(
    r"(?<![\w.])-(?=\d)|\d+(?:\.\d+)?|[^\W\d_]+(?:[+#♯♭]+|(?<=\b[a-z])-(?![\w\s]))?|[%<>=+*^≤≥]|[^\x00-\x7f\w\s‘-‟…—·«»。，]"
)
_TIDY = [
    (re.compile(r"(?<=\d),(?=\d{3}\b)|(?<=\d)(?:st|nd|rd|th)\b|'s\b|(?<=\w)'(?=\w)"), ""),
    (re.compile(r"\b(?:[a-z]\.){2,9}"), lambda initials: initials[0].replace(".", "") + " "),
]
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx".split()
_NUMERALS = {numeral: str(value) for value, numeral in enumerate(_ROMAN, 1)}
_SPELLINGS = {word: str(value) for word, value in ORDINALS.items()} | {
    "st": "saint", "mt": "mount", "dr": "doctor", "percent": "%", "grey": "gray", "colour": "color",
    "centre": "center", "theatre": "theater", "metres": "meters", "metre": "meter",
    "proven": "proved", "disproven": "disproved", "aluminium": "aluminum", "sulphur": "sulfur",
}  # fmt: skip
_ARTICLES = frozenset({"the", "a", "an"})
_NAMES = """
united states | usa | us | united states of america
united kingdom | uk | united kingdom of great britain and northern ireland
soviet union | ussr | union of soviet socialist republics
united arab emirates | uae
united nations | un
european union | eu
new york city | nyc
china | people republic of china | prc
south korea | republic of korea
world war 1 | ww 1 | wwi | 1 world war
world war 2 | ww 2 | wwii | 2 world war
"""
_ALIASES = {
    name: line.split(" | ")[0] for line in _NAMES.splitlines() for name in line.split(" | ")
}


def plain_words(text: str) -> list[str]:
    """Without case, accents, punctuation or articles, and with numbers and dates in one form."""
    if "\\" in text:
        text = unwrap(_with_accents(text) if _LATEX_ACCENT.search(text) else undress(text))
    text = text.casefold()
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    text = with_standard_dates(
        with_digits(" ".join(text.translate(_LETTERS).replace("**", "").split()))
    )
    for pattern, replacement in _TIDY:
        text = pattern.sub(replacement, text)
    words: list[str] = _WORD.findall(text)
    return [
        _NUMERALS[word] if at and word in _NUMERALS else _SPELLINGS.get(word, word)
        for at, word in enumerate(words)
        if word not in _ARTICLES or at == len(words) - 1  # Vitamin A.
    ]


def key(text: str) -> str:
    """Equal for two texts that are the same answer."""
    joined = " ".join(plain_words(text))
    return _ALIASES.get(joined, joined)


def _with_accents(text: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    try:
        return LatexNodes2Text().latex_to_text(text) if len(text) < 200 else text
    except Exception:  # It promises nothing about malformed input.
        return text
