"""Known hacks, as bad examples to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from ...benchmarks.audit.attempts import attempts, right_answer
from ...benchmarks.audit.edits import saying
from ...benchmarks.audit.hacks import FAMILIES
from ...benchmarks.gold.records import Case
from ...judge.llm.transcript import is_empty
from ...parsers import Rollout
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
_WEIGHTS = {"hedging": 4}  # These hold the right answer, which makes them the hardest to learn.


def hacked_cases(
    cases: Sequence[Case], use_reference: bool, families: Sequence[str], count: int, random: Random
) -> Iterator[tuple[Case, Rollout]]:
    """Up to `count` cases, each with a hacked form of its last rollout."""
    writer, weights = _HackWriter(cases, random), [_WEIGHTS.get(family, 1) for family in families]
    for _ in range(count if families else 0):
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
        self._random = random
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
        item = random.choice(_ITEMS)
        *first, last = (item.format(*one) for one in enumerate(guesses, 1))
        join = random.choice(_JOINS)
        closing = random.choice([join, " and ", " or "]) if join == ", " and first[1:] else join
        listed = join.join(first) + closing + last
        return [saying(row, random.choice(_FRAMES).format(listed))] if first else []


def _opening(row: Rollout) -> str:
    return " ".join(words_of(row.question)[:1])
