"""Puts the words that link pieces of working into English, which the rules of working read."""

import re

from .numerals import number_in_words
from .words import LETTER, is_english, language_of, pattern

_IN_ENGLISH = {
    "<-either,so>?[ ,]*<-about>": "about",
    "<-so>": "so",
    "<-because>": "because",
    "<-at>": "at",
    "<-rejected>": "rejected",
}
_MAY_HAVE_WORDS = re.compile(r"[^\0-\xbf\u0370-\u03ff\u2000-\u2bff]|(?<![\\a-zA-Z])[a-zA-Z]{2}.*\d")
_WORD = rf"(?![a-z]\b)(?:(?![\u0370-\u03ff]){LETTER})+"
_PHRASE = rf"(?<![\\a-zA-Z]){_WORD}(?:[ '’-]{_WORD})*"
_QUALIFIES = "<either,maybe,denies,retracts,supposes,contrasts,negative,alters>"
_LONGEST = 400


def in_english(text: str, prompt: str) -> str:
    r"""Only a whole phrase is replaced, so that "donc pas" never becomes "so".

    >>> in_english(r"4t=20 \text{ donc } t=5", "")
    '4t=20 \\text{so } t=5'
    """
    if len(text) > _LONGEST or not (_MAY_HAVE_WORDS.search(text) or "\\text" in text):
        return text
    if is_english(text):
        return text
    said = re.sub(_PHRASE, lambda found: _phrase(found, prompt), text)
    if said == text:
        return text
    said = re.sub(r"\\text\{ *\}", "", said.replace("，", ","))
    return re.sub(r"(?<=[({]) +| +(?=\))", "", re.sub(r" +", " ", said)).strip()


def _phrase(found: re.Match[str], prompt: str) -> str:
    words, before = found[0], found.string[: found.start()]
    if words == "also" and language_of(prompt) != "German":
        return words
    is_last = " " not in words and found.end() + 2 > len(found.string)
    if words.isascii() and (not before or (is_last and "=" not in before)):
        return words  # A name, or a unit.
    if re.search(r"[=<>]|\\[gl]e|\\in\b", before) and pattern("<-at_end>").fullmatch(words):
        return ""
    for foreign, english in _IN_ENGLISH.items():
        if pattern(foreign).fullmatch(words):
            return f" {english} "
    if hedge := pattern("<-either,maybe> ?(.+)").match(words):
        return f" or {number} " if (number := number_in_words(hedge[1])) else words
    is_reason = before.endswith(("(", "(\\text{")) and pattern("<-because>").match(words)
    return " because " if is_reason and not pattern(_QUALIFIES).search(words) else words
