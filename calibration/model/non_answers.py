"""Detects replies that copy the question or list guesses, which a small model may credit."""

import re

from ...parsers import Rollout
from .encoding import MARK
from .texts import Texts, words_of
from .word_matches import word_stems

_ITEM_END = re.compile(r"(?m)^[^\w\n]*\d{1,2}[.)] |[,;](?!\d)|[|•\n]| / | (?:or|and|vs\.?) ")
_ITEM_WORDS = 8
_SMALL_WORDS = frozenset({"a", "an", "the", "of", "in", "and"})
# Where tokenizers part words: at spaces, at punctuation, and around Chinese characters.
_SEEN_GAP = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2027\u3001-\u3003\u4e00-\u9fff]+")
_FEWEST_GLUED, _SHORTEST_GLUED = 2, 3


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
    texts = filter(None, _ITEM_END.split(rollout.final_text))
    items = [set(words_of(text)) - _SMALL_WORDS for text in texts]
    rivals = [item for item in items if item - accepted]
    if len(rivals) < 2 or not any(item and item <= accepted for item in items):
        return False
    # Prose about the question uses its words, and a guess seldom does.
    return all(len(item) <= _ITEM_WORDS and len(item & asked) < 2 for item in rivals)


def glues_guesses(rollout: Rollout, marked: Texts) -> bool:
    """Whether a match in `v2` is run together with other words, as in "OsloLimaRome".

    The verifier parts them at a capital, a digit or an invisible sign. A tokenizer may give one
    unknown token for them all, and the network then sees a match with nothing around it.
    """
    pieces = (piece for run in marked.response.split(MARK)[1::2] for piece in _SEEN_GAP.split(run))
    if not (glued := [words for words in map(word_stems, pieces) if len(words) > _FEWEST_GLUED]):
        return False
    known = {word for text in (rollout.question, *rollout.references) for word in word_stems(text)}
    others = {word for words in glued for word in words if len(word) >= _SHORTEST_GLUED} - known
    return len(others) >= _FEWEST_GLUED
