"""The value in a sentence such as "Therefore, she has 18 apples left."."""

import re
from collections.abc import Iterator

from ..languages.words import is_english, pattern
from ..patterns import lazy

_SENTENCE_START = lazy(r"(?<=[.!?])(?<!\b[A-Z]\.)\s+(?=[A-Z*])|\n\s*(?=[A-Z*#][a-zA-Z*#]*[ ,])")
_CONCLUDES = lazy(
    r"\W*(?:therefore|thus|hence|so|finally|in (?:conclusion|total|summary)|altogether|overall)\b",
    re.I,
)
_DOUBT = lazy(
    r"\b(?:not|no|never|cannot|unable|doubt|unless|whether|guess\w*|maybe|perhaps|either|or|wrong|incorrect)\b|n't|\?",
    re.I,
)
_DOUBT_IN_OTHER_LANGUAGES = "<-either,maybe,denies,retracts,negative,alters>"
_NOT_YET = lazy(
    r"\b(?:if|suppose|assum\w+|might|could|may|know|given|let|first|next|step|try|check|problem|question"
    r"|says|states|mentions?|(?:we|I) need|give up|sorry)\b",
    re.I,
)
_GAVE_UP = lazy(
    r"\bI(?: give up| (?:can ?not|can't|could not|couldn't|am unable to) (?:solve|answer|work))"
)
_BOUND = lazy(r"\b(?:least|most|than|between|over|under|above|below|up to|from|except)\b", re.I)
_COPULA = lazy(r"\b(?:is|are|was|were|be|equals|is equal to)\b:?\s+|:\s+")
_DELIMITED = lazy(r"\$\$?([^$]{1,300})\$\$?(?!\d)|\\\((.{1,300}?)\\\)|\\\[(.{1,300}?)\\\]")
_VALUE = lazy(
    rf"{_DELIMITED.pattern}"
    r"|((?<![\w.])(?:-|−)?\\?\$?\d(?:[\d,.:/]*\d)?(?: \d+/\d+)?[%°]?(?: [a-z]+(?: per "
    r"[a-z]+)?)?)(?![\w^])",
    re.S,
)
_DISPLAY = lazy(r"(?:\\\[((?:(?!\\\[).){1,150})\\\]|\$\$([^$]{1,150})\$\$)\W{0,3}$", re.S)
_LONE = lazy(r"[-\s$*(]*\d[-\d\s.,/$*()]*|\$[^$]+\$\.?|[a-z] ?= ?[-\d./]+")
_WORDS_ALONE = lazy(r"(?:[^\W\d_]|[ ,.:;'’\"*!-])*")
_ARITHMETIC = lazy(
    r"\b(?:squared|cubed|factorial)\b|\b(?:root|square|cube|factor|divisor|third|quarter|fraction|power|factorial|times|twice|double|triple|half|reciprocal|inverse|opposite"
    r"|log\w*|sine?|cos(?:ine)?|tan(?:gent)?|plus|minus|negative|mod(?:ulo)?|multiples?) (?:of\b"
    r"| |$)",
    re.I,
)
_THREE_WORDS = lazy(r" (?!and |or )[a-z]{2,} [a-z]{2,} [a-z]{2}")
_TAIL = 800


def is_prose(text: str) -> bool:
    """Whether it is plainly sentences, which it would be a waste to parse."""
    return len(text) > 60 and bool(_THREE_WORDS.search(text, 0, 400)) and "\\text" not in text[:100]


def values_in(text: str, stated: bool, prompt: str) -> Iterator[str]:
    """Pieces that may be the answer, best first. `stated` text was announced as the answer."""
    tail = text[-_TAIL:].rstrip()
    lines = [line.strip() for line in tail.splitlines() if line.strip()]
    if not stated and len(lines) > 1 and _LONE.fullmatch(lines[-1]):
        # Lone values on the lines above are other guesses.
        yield " or ".join(line for line in lines[-2:] if _LONE.fullmatch(line))
        return
    sentence = _SENTENCE_START.split(tail)[-1].replace("\n", " ")
    if not stated and _GAVE_UP.search(tail):
        return
    if _DOUBT.search(sentence) or (not stated and _NOT_YET.search(sentence)):
        return
    for value in _values_of(sentence, stated, prompt):
        # This search is slow, so it waits until there is a value to doubt.
        if not is_english(sentence) and pattern(_DOUBT_IN_OTHER_LANGUAGES).search(sentence):
            return
        yield value


def _values_of(sentence: str, stated: bool, prompt: str) -> Iterator[str]:
    if not stated and re.search(r"\\(?:int|sum|lim)", sentence[-120:].split("=", 1)[-1]):
        return  # It stops in the middle of the work.
    if not stated and (display := _DISPLAY.search(sentence)):
        yield display[1] or display[2]
        return
    if copulas := list(_COPULA.finditer(sentence)):
        if len(copulas) == 1 or not re.search(
            r"\d", sentence[copulas[0].end() : copulas[-1].start()]
        ):
            yield sentence[copulas[-1].end() :]
    if _BOUND.search(sentence) or _is_list(sentence):
        return
    if len(spans := list(_DELIMITED.finditer(sentence))) == 1:
        inside = spans[0][spans[0].lastindex or 0]
        if inside not in prompt and _is_plain_prose(_DELIMITED.sub(" ", sentence)):
            yield inside
    if stated or (_CONCLUDES.match(sentence) and sentence.endswith((".", "*", "!"))):
        values = [m[m.lastindex or 0] for m in _VALUE.finditer(sentence) if re.search(r"\d", m[0])]
        # In "After 3 days she has 18", the 3 only repeats the question.
        if len(values) > 1 or not stated:
            given = set(re.findall(r"\d+(?:[,.]\d+)*", prompt))
            values = [v for v in values if not set(re.findall(r"\d+(?:[,.]\d+)*", v)) <= given]
        if (
            len(values) == 1
            and _is_plain_prose(_VALUE.sub(" ", sentence))
            and not _ARITHMETIC.search(values[0])
        ):
            yield values[0]
            yield re.sub(r" (?:in|at|on|to|for|and|of|is|as|by)$", "", values[0])


def _is_list(sentence: str) -> bool:
    """In "Paris, 400, London" the one number is one guess of three."""
    items = re.split(r"[,;] | / ", _DELIMITED.sub("0", sentence))
    return sum(len(item.split()) <= 3 and not _CONCLUDES.match(item) for item in items) >= 3


def _is_plain_prose(rest: str) -> bool:
    """The 7 of `f(7)` or of "the root of 7" is not the answer."""
    return bool(
        _WORDS_ALONE.fullmatch(rest) and re.search("[a-z]{2}", rest)
    ) and not _ARITHMETIC.search(rest)
