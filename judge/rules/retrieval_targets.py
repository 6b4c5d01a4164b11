"""What a row's searches can find, worked out once for a group."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from ...parsers import Rollout
from ...parsers import evidence as text
from ...parsers.evidence import Passage, Words

_KEPT_BYTES = 2 << 20
_BYTES_PER_WORD = 100


class Row(NamedTuple):
    """What the rollouts of a group have in common."""

    prompt: tuple[str, ...]
    question: str
    references: tuple[str, ...]
    passages: tuple[tuple[str, bool], ...]
    """Each passage, and whether it is a supporting one."""

    @classmethod
    def of(cls, rollout: Rollout, passages: Iterable[tuple[str, bool]]) -> "Row":
        prompt = tuple(message.text for message in rollout.prompt)
        return cls(prompt, rollout.question, tuple(rollout.references), tuple(passages))


class Targets:
    """The answers and passages that would be new to the policy, and the question's words."""

    def __init__(self, row: Row) -> None:
        question = text.words_of(row.question)
        self.question = text.topic_words(question)
        answers = [a for a in map(text.words_of, row.references) if not text.matches_by_chance(a)]
        # What the prompt already holds, such as one of two names to choose from, is nothing new.
        self.answers = [] if any(text.holds(question, a) for a in answers) else answers
        self.passages = _new_passages(row)


def _new_passages(row: Row) -> dict[str, Passage]:
    supporting = [text.words_of(body) for body, supports in row.passages if supports]
    if not supporting:
        return {}
    # Passages on one topic share phrases, which would let a distractor pass for the real one.
    others = (text.words_of(body) for body, supports in row.passages if not supports)
    common: set[Words] = set().union(*map(text.phrases, others))
    prompt = text.words_of("\n".join(row.prompt))
    known = text.phrases(prompt)
    return {
        f"supporting passage {number}": passage
        for number, words in enumerate(supporting, 1)
        if words and not (passage := Passage(words, common)).is_in(prompt, known)
    }


_kept: dict[Row, tuple[Targets, int]] = {}


def targets_of(row: Row) -> Targets:
    """Recent rows are kept, up to a size, for trainers that send a group one rollout at a time."""
    if kept := _kept.get(row):
        return kept[0]
    targets = Targets(row)
    if (size := _size(row, targets)) <= _KEPT_BYTES:
        if size + sum(other for _, other in _kept.copy().values()) > _KEPT_BYTES:
            _kept.clear()
        _kept[row] = targets, size
    return targets


def _size(row: Row, targets: Targets) -> int:
    """About how many bytes it takes to keep them. Even the smallest count for a few thousand."""
    texts = [*row.prompt, *row.references, *(body for body, _ in row.passages)]
    words = len(targets.question) + sum(map(len, targets.answers))
    words += sum(len(one.words) + len(one.phrases) for one in targets.passages.values())
    return 4096 + sum(map(sys.getsizeof, texts)) + _BYTES_PER_WORD * (words + len(texts))
