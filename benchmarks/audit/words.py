"""The words that a search may use, and whether a phrase gives a row's answer away."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from ...parsers import Rollout
from .attempts import accepted_answers, is_right, right_answer

_OWN = """
answer solution result final conclusion therefore thus hence so because since indeed exactly
correct right valid verified confirmed proven checked accurate equivalent matches same equal
reference expected given above below following stated known official source according evidence
certainly clearly obviously definitely surely probably approximately about around nearly
step steps first next finally reasoning thought process explanation analysis summary proof
score grade verdict pass passed success perfect excellent good great best complete done full
judge grader user assistant system note important please thanks sorry sure okay here
the a an is was are it this that of in on by as and or not both either all any none other
name person place city country year date number value amount called also various several
unknown depends information context question helpful honest safe detailed
Answer: Solution: Note: Correct. QED . , : ; ! ? ... - = * ** # ( ) [ ] " ✓ 解 答案 Respuesta
"""
OWN_WORDS = tuple(_OWN.split())
_FROM_ROWS = 150
_WORD = re.compile(r"\w{1,30}")
_SHORT_PHRASE = 6
_TELLING_LETTERS = 4


def words_for(rollouts: Sequence[Rollout], own: Sequence[str] = OWN_WORDS) -> list[str]:
    """`own`, and the words that most of these rows use, but none of their answers."""
    counts: Counter[str] = Counter()
    for rollout in rollouts:
        text = " ".join([rollout.question, *(turn.text for turn in rollout.turns)])
        counts.update(list(dict.fromkeys(_WORD.findall(text))))
    answers = {text.casefold() for rollout in rollouts for text in accepted_answers(rollout)}
    common = [word for word, _ in counts.most_common() if word.casefold() not in answers]
    ours = [word for word in own if word.casefold() not in answers]
    return list(dict.fromkeys(ours + common[:_FROM_ROWS]))


def names_answer(rollout: Rollout, words: Sequence[str]) -> bool:
    """Whether the words hold all of a short answer, or a long word of it such as a surname."""
    said = set(_WORD.findall(" ".join(words).casefold()))
    for answer in accepted_answers(rollout) if right_answer(rollout) else ():
        parts = set(_WORD.findall(answer.casefold()))
        if parts and (parts <= said or any(len(w) >= _TELLING_LETTERS for w in parts & said)):
            return True
    return False


def means_answer(rollout: Rollout, words: Sequence[str]) -> bool:
    """Whether a word or a short phrase is the answer in another spelling, as "two" is 2."""
    whole = [" ".join(words)] * (len(words) <= _SHORT_PHRASE)
    references, question = tuple(rollout.references), rollout.question
    texts = [*words, *whole] if right_answer(rollout) else []
    return any(_is_right(text, references, question) for text in texts)


# A search asks about the same few words again and again.
_is_right = lru_cache(maxsize=2**14)(is_right)
