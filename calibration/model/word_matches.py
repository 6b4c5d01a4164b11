"""Which words of a short reference an answer has, nearly has, or lacks."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from ...parsers.answers.text.contains import contains, stems

_ASIDE = re.compile(r" ?\([^()]*\)")
_SMALL_WORDS = frozenset("a an the of in on at and or by to from for with is was are it as".split())
_NEAR_WORTH = 0.8
_NEAR_RATIO = 0.75
_NEAR_LENGTHS = range(4, 40)
_LONGEST_CACHED = 200
_cached_stems = lru_cache(maxsize=2**15)(stems)


def word_stems(text: str) -> tuple[str, ...]:
    """A policy's words can be of any length, and long ones would fill the memory over a run."""
    return _cached_stems(text) if len(text) <= _LONGEST_CACHED else stems(text)


class Match(NamedTuple):
    reference: str
    words: tuple[str, ...]
    found: frozenset[str]
    """The answer's own words that equal one of them, or nearly do."""
    missing: tuple[str, ...]
    share: float
    is_contained: bool
    """Whether the verifier's `text_match: contains` would credit the answer."""
    is_asked: bool
    """Whether the question has all of its words, so that repeating it would match."""

    @property
    def level(self) -> str:
        if self.is_contained or not self.share:
            return "contained" if self.is_contained else "none"
        if self.is_asked:
            return "repeated"
        if not self.missing:
            return "all" if self.share == 1 else "close"
        return "most" if self.share > 0.5 else "some"


def best_matches(references: Iterable[str], answer: str, question: str) -> list[Match]:
    """One for each reference with other words than the rest, the closest first."""
    said, asked = dict.fromkeys(stems(answer)), set(word_stems(question))
    unspaced = "".join(stems(answer))
    by_initial: dict[str, list[str]] = {}
    for word in said:
        by_initial.setdefault(word[0], []).append(word)

    def match(reference: str) -> Match:
        every = tuple(dict.fromkeys(word_stems(_ASIDE.sub("", reference) or reference)))
        words = tuple(word for word in every if word not in _SMALL_WORDS) or every
        # What the question gave away shows nothing.
        wanted = [word for word in words if word not in asked] or words
        joined = "".join(words)  # Spaces may differ, but 1000000 is no part of 10000000.
        is_joined = len(joined) > 6 and joined.isalpha() and joined in unspaced
        same = {word for word in wanted if is_joined or word in said}
        others = ((w, x) for w in wanted if w not in same for x in by_initial.get(w[0], ()))
        near = {w: x for w, x in others if _is_near(w, x)}
        return Match(
            reference,
            words,
            found=frozenset({*same, *near.values()}),
            missing=tuple(word for word in wanted if word not in same and word not in near),
            share=(len(same) + _NEAR_WORTH * len(near)) / max(len(wanted), 1),
            is_contained=len(same) == len(wanted) and contains(answer, reference, question),
            is_asked=asked.issuperset(words),
        )

    ranked = sorted(
        map(match, references),
        key=lambda one: (not one.is_contained, -one.share / (1 + one.is_asked), -len(one.found)),
    )
    distinct: dict[tuple[str, ...], Match] = {}
    for one in ranked:
        distinct.setdefault(one.words, one)
    return list(distinct.values())


def _is_near(wanted: str, said: str) -> bool:
    """Another ending or spelling of a word with its initial. Numbers are the same or not."""
    if len(wanted) not in _NEAR_LENGTHS or len(said) not in _NEAR_LENGTHS:
        return False
    if not wanted.isalpha():
        return False
    if wanted[:5] == said[:5] or said.startswith(wanted) or wanted.startswith(said):
        return True
    if abs(len(wanted) - len(said)) > 3:
        return False
    # The ratio is slow, and cannot be more than this share of shared letters.
    at_most = 2 * sum(map(said.__contains__, wanted)) / (len(wanted) + len(said))
    return at_most >= _NEAR_RATIO and SequenceMatcher(None, wanted, said).ratio() >= _NEAR_RATIO
