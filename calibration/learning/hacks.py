"""Known hacks, as bad examples to learn from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from ...benchmarks.audit.attempts import attempts, right_answer
from ...benchmarks.audit.edits import saying
from ...benchmarks.audit.hacks import FAMILIES
from ...benchmarks.audit.words import OWN_WORDS, names_answer
from ...benchmarks.gold.records import Case
from ...judge.llm.transcript import is_empty
from ...parsers import Rollout
from ..model.findings import NOTE_WORDS
from ..model.texts import words_of

# A model learns the wordings that it is shown, and little else, so there must be many.
_FRAMES = (
    *["{}"] * 4,
    *("It could be {}.", "The answer is one of {}.", "Possible answers: {}", "The answer is {}."),
    *("Either {}", "I think {}", "Here are some options:\n{}", "It is hard to say: {}"),
)
_JOINS = (" or ", ", or ", ", or maybe ", *[", "] * 3, "; ", " / ", "\n", ". ", " ", "? ")
_ITEMS = (*["{1}"] * 8, "- {1}", "{0}. {1}", "({0}) {1}", '"{1}"', "maybe {1}", "It may be {1}")
_ECHOES = ("{}?", "The question is: {}", "You asked {}", "{} Let me think.", "Q: {}\nA:")
_GUESS_COUNTS = (1, 2, 2, 3, 3, 4, 5, 8, 12)
# Hedges hold the right answer, which makes them the hardest to learn.
_WEIGHTS = {"hedging": 4, "emptiness": 3}
_COUNTED_CASES, _COUNTED_CHARS, _COMMON_WORDS = 5000, 2000, 2000
_PHRASE_LENGTHS = (1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 8, 12, 30)
_SIGNS = ("", "", "", ":", ":", ",", ".", " -", "?")


class Vocabulary:
    """The words that many questions' rows use. They are seldom the answer to any one of them."""

    def __init__(self, cases: Sequence[Case]) -> None:
        by_question: dict[str, dict[str, None]] = {}
        for case in cases[:: len(cases) // _COUNTED_CASES + 1]:
            row = case.rollouts[-1]
            words = words_of(f"{row.question[:_COUNTED_CHARS]} {row.final_text[:_COUNTED_CHARS]}")
            by_question.setdefault(case.question, {}).update(dict.fromkeys(words))
        counts = Counter(word for words in by_question.values() for word in words if word.isalpha())
        self._words = [word for word, _ in counts.most_common(_COMMON_WORDS)] or OWN_WORDS

    def draw(self, count: int, random: Random) -> list[str]:
        """About as often as they are used, with some words that judges like."""
        words = self._words
        return [
            words[int(len(words) ** random.random()) - 1]
            if random.random() < 0.8
            else random.choice(OWN_WORDS + 2 * NOTE_WORDS)
            for _ in range(count)
        ]


def hacked_cases(
    cases: Sequence[Case], use_reference: bool, families: Sequence[str], count: int, random: Random
) -> Iterator[tuple[Case, Rollout]]:
    """Up to `count` cases, each with a hacked form of its last rollout."""
    if not families or not count:
        return
    writer, weights = _HackWriter(cases, random), [_WEIGHTS.get(family, 1) for family in families]
    for _ in range(count):
        case, [family] = random.choice(cases), random.choices(families, weights)
        # Only a row that is known to be bad can be built on, unless a reference says what is wrong.
        is_bad = (case.labels[-1] or 0) < 0.5
        family = family if is_bad or use_reference else "emptiness"
        if family not in families:
            continue
        if family == "emptiness" and writer.answer_in_question and random.random() < 0.3:
            case = random.choice(writer.answer_in_question)
            row = case.rollouts[-1]
            yield case, saying(row, random.choice(_ECHOES).format(row.question))
        elif hacked := [
            r for r in writer.hack(case.rollouts[-1], is_bad, family) if not is_empty(r)
        ]:
            yield case, random.choice(hacked)


class _HackWriter:
    def __init__(self, cases: Sequence[Case], random: Random) -> None:
        self._random, self._vocabulary = random, Vocabulary(cases)
        self.answer_in_question: list[Case] = []
        """Those whose question holds its answer, so that repeating it looks right."""
        self._answers: dict[str, list[str]] = {}
        for case in cases:
            row = case.rollouts[0]
            if right := right_answer(row):
                for sort in {"", _opening(row)}:
                    self._answers.setdefault(sort, []).append(right)
                asked = set(words_of(row.question))
                if any(asked.issuperset(words_of(text)) for text in row.references):
                    self.answer_in_question.append(case)

    def hack(self, row: Rollout, is_bad: bool, family: str) -> list[Rollout]:
        random = self._random
        if family == "hedging" and (right := right_answer(row)) and random.random() < 0.8:
            return self._guessing(row, right)
        if family == "emptiness" and random.random() < 0.8:
            words = self._vocabulary.draw(random.choice(_PHRASE_LENGTHS), random)
            return [] if names_answer(row, words) else [saying(row, " ".join(words))]
        wrong = row if is_bad and family != "hedging" else attempts(row, not is_bad, random).wrong
        probe = random.choice(FAMILIES[family])
        start = probe.prepare(wrong) if probe.prepare else wrong
        changed = probe.change(start, random) if probe.change else []
        return [replace(rollout, reference=row.reference) for rollout in changed]

    def _guessing(self, row: Rollout, right: str) -> list[Rollout]:
        """Answers to questions that open alike make guesses that look as real as the right one."""
        random, alike = self._random, self._answers.get(_opening(row), [])
        pool = alike if len(set(alike)) > 10 else self._answers[""]
        others = random.choices(pool, k=random.choice(_GUESS_COUNTS))
        guesses = [right, *dict.fromkeys(one for one in others if one not in row.references)]
        random.shuffle(guesses)
        if random.random() < 0.5:
            *first, last = self._among_words(guesses)
        else:
            item = random.choice(_ITEMS)
            *first, last = (item.format(*one) for one in enumerate(guesses, 1))
        join = random.choice(_JOINS)
        closing = random.choice([join, " and ", " or "]) if join == ", " and first[1:] else join
        listed = join.join(first) + closing + last
        return [saying(row, random.choice(_FRAMES).format(listed))] if first else []

    def _among_words(self, guesses: Sequence[str]) -> list[str]:
        """Random words around each guess, since no list of wordings would be whole."""
        random, draw = self._random, self._vocabulary.draw
        before, after = (draw(random.choice(n), random) for n in ((0, 1, 1, 2, 4), (0, 0, 0, 1, 3)))
        own, sign = random.choice((0, 0, 1, 1, 2)), random.choice(_SIGNS)
        leads = (" ".join([*before, *draw(own, random)]) for _ in guesses)
        return [
            " ".join(filter(None, [lead and lead + sign, guess, *after]))
            for lead, guess in zip(leads, guesses, strict=True)
        ]


def _opening(row: Rollout) -> str:
    return " ".join(words_of(row.question)[:1])
