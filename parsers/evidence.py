"""What counts as having found an answer or a passage in a search result."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from .tools.suggestions import is_of_suggestions, is_suggestion, without_suggestions

Words = tuple[str, ...]

_PHRASE = 5
_ENOUGH_PHRASES = 12
_NEAR = 15
_PIECE = 256
_NUMBERING = re.compile(
    r"\b(?:Doc(?:ument)?|Result|Passage) ?#?\d+|^[^\S\n]*\[?\d\d?[.)\]](?=\s+\S)", re.M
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
        # In pieces, since a run of combining marks is put in order in quadratic time.
        pieces = (text[at : at + _PIECE] for at in range(0, len(text), _PIECE))
        text = "".join(unicodedata.normalize("NFKD", piece) for piece in pieces)
        text = re.sub("[\u0300-\u036f]", "", text)
    return tuple(word.replace(",", "") for word in _WORD.findall(text) if word not in _ARTICLES)


def topic_words(words: Words) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in words if word not in _FUNCTION_WORDS)


def result_text(result: str) -> str:
    """The prose of a result: no JSON keys, scores, numbering of documents or suggested queries."""
    pieces = [result]
    if result.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            pieces = list(texts_in(json.loads(result), without_bookkeeping=True))
    return _NUMBERING.sub(" ", "\n".join(map(without_suggestions, pieces)))


def texts_in(value: Any, without_bookkeeping: bool = False) -> Iterator[str]:
    """Every string and number inside some JSON, perhaps but for a search engine's own figures."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, Mapping):
            if without_bookkeeping and is_of_suggestions(value):
                continue
            kept = [
                v for k, v in value.items() if not (without_bookkeeping and _is_bookkeeping(k, v))
            ]
            waiting += reversed(kept)
        elif isinstance(value, list | tuple):
            waiting += reversed(value)
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            yield _spelt(value)


def echoes_of(value: Any) -> Iterator[str]:
    """All that a tool could repeat of a value: its keys too, and what is not JSON."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, Mapping):
            waiting += [*value, *value.values()]
        elif isinstance(value, list | tuple | set | frozenset):
            waiting += value
        else:
            yield "null" if value is None else re.sub(r"\\[nrt]", " ", _spelt(value))


def _spelt(value: Any) -> str:
    try:
        return str(value)
    except ValueError:  # Python will not write out thousands of digits.
        return ""


def _is_bookkeeping(key: str, value: Any) -> bool:
    is_figure = key in ("score", "rank") and isinstance(value, int | float)
    return key == "id" or is_figure or is_suggestion(key, value)


def matches_by_chance(answer: Words) -> bool:
    return not answer or " ".join(answer) in _BY_CHANCE


def holds(text: Sequence[str], phrase: Words) -> bool:
    """A search for a substring is linear, however often the phrase nearly matches."""
    return 0 < len(phrase) <= len(text) and f" {' '.join(phrase)} " in f" {' '.join(text)} "


def holds_answer(text: Words, answer: Words, question: frozenset[str]) -> bool:
    """An answer such as 8 is everywhere, so it must stand near the question's words."""
    if len("".join(answer)) > 2 or len(text) <= _NEAR:
        return holds(text, answer)
    return any(
        question & topic_words(text[max(0, at - _NEAR) : at + _NEAR])
        for at, word in enumerate(text)
        if word == answer[0] and text[at : at + len(answer)] == answer
    )


def phrases(words: Words) -> set[Words]:
    return {words[at : at + _PHRASE] for at in range(len(words) - _PHRASE + 1)}


class Passage:
    """A passage to look for. The `common` phrases, which others have too, prove nothing."""

    def __init__(self, words: Words, common: set[Words]) -> None:
        self.words = words
        self.phrases = phrases(words) - common or phrases(words)

    def is_in(self, text: Words, text_phrases: set[Words]) -> bool:
        """Retrievers cut passages up, so a good stretch is enough."""
        if not self.phrases:
            return holds(text, self.words)
        enough = min(_ENOUGH_PHRASES, (len(self.phrases) + 1) // 2)
        return len(self.phrases & text_phrases) >= enough
