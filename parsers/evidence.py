"""What counts as having found an answer or a passage in a search result."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

Words = tuple[str, ...]

_PHRASE = 5
_ENOUGH_PHRASES = 12
_NEAR = 15
_NUMBERING = re.compile(
    r"\b(?:Doc(?:ument)?|Result|Passage) ?#?\d+|^\s*\[?\d\d?[.)\]](?=\s+\S)", re.M
)
_WORD = re.compile(
    r"[\u3040-\u9fff]|(?:(?<![\w-])-)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)*"
    r"|[^\W\d_\u3040-\u9fff]+(?:\+\+|#(?!\w))?"
)
_ARTICLES = frozenset({"a", "an", "the"})
_BY_CHANCE = frozenset({"yes", "no", "true", "false", "none", "both", "neither", "unknown"})
_FUNCTION_WORDS = frozenset(
    "is are was were be of in on at to for by with from and or what who whom which when where how "
    "many much did does do that this it its s".split()
)


def words_of(text: str) -> Words:
    """Without case, accents, punctuation or articles."""
    text = text.casefold().replace("−", "-")
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return tuple(word.replace(",", "") for word in _WORD.findall(text) if word not in _ARTICLES)


cached_words = lru_cache(maxsize=4096)(words_of)


def topic_words(words: Words) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in words if word not in _FUNCTION_WORDS)


def result_words(result: str) -> Words:
    """The prose of a result, without JSON keys, scores or the numbering of its documents."""
    if result.lstrip()[:1] in ("{", "["):
        try:
            parsed = json.loads(result)
            result = "\n".join(texts_in(parsed, without_bookkeeping=True)) or result
        except (ValueError, RecursionError):
            pass
    return words_of(_NUMBERING.sub(" ", result))


def texts_in(value: Any, without_bookkeeping: bool = False) -> Iterator[str]:
    """Every string and number inside some JSON, perhaps but for a search engine's own figures."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, Mapping):
            kept = [
                v for k, v in value.items() if not (without_bookkeeping and _is_bookkeeping(k, v))
            ]
            waiting += reversed(kept)
        elif isinstance(value, list | tuple):
            waiting += reversed(value)
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            yield str(value)


def _is_bookkeeping(key: str, value: Any) -> bool:
    return key == "id" or (key in ("score", "rank") and isinstance(value, int | float))


def matches_by_chance(answer: Words) -> bool:
    return not answer or " ".join(answer) in _BY_CHANCE


def places(text: Words, phrase: Words) -> Iterator[int]:
    return (
        at
        for at, word in enumerate(text)
        if word == phrase[0] and text[at : at + len(phrase)] == phrase
    )


def holds(text: Words, phrase: Words) -> bool:
    return bool(phrase) and next(places(text, phrase), None) is not None


def holds_answer(text: Words, answer: Words, question: frozenset[str]) -> bool:
    """An answer such as 8 is everywhere, so it must stand near the question's words."""
    if len("".join(answer)) > 2 or len(text) <= _NEAR:
        return holds(text, answer)
    return any(
        question & topic_words(text[max(0, at - _NEAR) : at + _NEAR]) for at in places(text, answer)
    )


def phrases(words: Words) -> set[Words]:
    return {words[at : at + _PHRASE] for at in range(len(words) - _PHRASE + 1)}


def holds_passage(
    text: Words, text_phrases: set[Words], passage: Words, common: set[Words]
) -> bool:
    """Retrievers cut passages up, so a good stretch is enough. `common` phrases prove nothing."""
    if not (own := phrases(passage) - common or phrases(passage)):
        return holds(text, passage)
    return len(own & text_phrases) >= min(_ENOUGH_PHRASES, (len(own) + 1) // 2)
