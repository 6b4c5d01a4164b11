"""Widen a few tokens to the whole phrase, as the policy wrote it."""

from collections import Counter

import numpy as np

from .phrases import LETTER, Index, kind
from .search import Candidate

MAX_CHARACTERS = 160
_EXAMPLES = 40
_AGREEMENT = 0.8


def spread(items: np.ndarray, count: int) -> list[int]:
    """Up to `count` items, evenly apart."""
    return items[np.linspace(0, len(items) - 1, min(count, len(items))).astype(int)].tolist()


def wording(index: Index, candidate: Candidate) -> str:
    """The commonest spelling, with as much of its line as most of its uses share."""
    uses = [
        (index.texts[text], *span)
        for text in spread(candidate.texts, _EXAMPLES)
        for span in index.spans(candidate.phrase, text)[:1]
    ]
    core = Counter(text[start:end] for text, start, end in uses).most_common(1)[0][0]
    uses = [(text, start, end) for text, start, end in uses if text[start:end] == core]
    room = max(MAX_CHARACTERS - len(core), 0)
    left = _shared([text[:start][::-1] for text, start, _ in uses], room // 2)[::-1]
    right = _shared([text[end:] for text, _, end in uses], room - len(left))
    return (left + core + right).strip()[:MAX_CHARACTERS]


def _shared(texts: list[str], limit: int) -> str:
    """The start that most of the texts share, in whole words and within one line."""
    needed, size = max(_AGREEMENT * len(texts), 2), 0
    for at in range(limit + 1):
        following = [text[at : at + 1] or "\n" for text in texts]
        inside = at and kind(texts[0][at - 1]) == LETTER
        if not inside or sum(kind(each) != LETTER for each in following) >= needed:
            size = at
        character, count = Counter(following).most_common(1)[0]
        if count < needed or character in "\r\n":
            break
        texts = [text for text, each in zip(texts, following, strict=True) if each == character]
    return texts[0][:size]
