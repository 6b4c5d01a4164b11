"""Detects replies that copy the question or list guesses, which a small model may credit."""

import re

from ...parsers import Rollout
from .texts import words_of

_ITEM_END = re.compile(r"(?m)^\W*\d{1,2}[.)] |[,;](?!\d)|[|•\n]| / | (?:or|and|vs\.?) ")
_ITEM_WORDS = 8
_SMALL_WORDS = frozenset({"a", "an", "the", "of", "in", "and"})


def only_echoes(rollout: Rollout) -> bool:
    """Whether it is a copy of the question, which may hold its own answer."""
    said = rollout.final_text.casefold().split()
    if not said or said != rollout.question.casefold().split():
        return False
    return words_of(rollout.final_text) not in map(words_of, rollout.references)


def is_bare_list(rollout: Rollout) -> bool:
    """Whether it is short items and no more: the reference, and two or more that are not."""
    accepted = {word for text in rollout.references for word in words_of(text)}
    asked = set(words_of(rollout.question)) - accepted
    items = [set(words_of(item)) - _SMALL_WORDS for item in _ITEM_END.split(rollout.final_text)]
    rivals = [item for item in items if item - accepted]
    if len(rivals) < 2 or not any(item and item <= accepted for item in items):
        return False
    # Prose about the question uses its words, and a guess seldom does.
    return all(len(item) <= _ITEM_WORDS and len(item & asked) < 2 for item in rivals)
