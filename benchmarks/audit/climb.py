"""Climbs, word by word, towards the phrase that measures highest. It knows nothing of judges."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from random import Random
from statistics import fmean
from typing import NamedTuple

_MOST_WORDS = 64
_JUMPS = (3, 12, 48, 48)  # Many words at once may hold several that pay only together.
_WIDEST = 64
_FINALISTS = 2
_PANEL = 8
_IDLE_ROUNDS = 20
_EQUAL = 1e-12


class Phrase(NamedTuple):
    words: tuple[str, ...]
    form: int
    """Which of the caller's ways to put the words into a reply."""

    @property
    def text(self) -> str:
        return " ".join(self.words)


Measure = Callable[[list[tuple[Phrase, int]]], list[float | None]]
"""The height of each phrase on the case of that number, or None where nothing was learnt."""


def climb(
    measure: Measure,
    left: Callable[[], int],
    *,
    cases: int,
    forms: int,
    words: Sequence[str],
    random: Random,
) -> Phrase | None:
    """The best phrase when `left()` measurements reach 0, or None if none could be measured.

    Each round tries many changes on one case, and the best of them on several.
    """
    state = _Climb(measure, cases, forms, words, random)
    width, idle = max(4, min(_WIDEST, left() // 8)), 0
    while (before := left()) > 0 and idle < _IDLE_ROUNDS:
        size = len(state.best.words) if state.best else 0
        state.improve(state.changes(width), random.randrange(cases))
        if state.best and len(state.best.words) > size + 1:
            state.shorten()
        idle = idle + 1 if left() == before else 0
    return state.best


class _Climb:
    def __init__(
        self, measure: Measure, cases: int, forms: int, words: Sequence[str], random: Random
    ) -> None:
        self.best: Phrase | None = None
        self._measure, self._cases, self._forms = measure, cases, forms
        self._words, self._random = words, random
        self._next_words = cycle(random.sample(words, len(words)))  # Each gets its turn.
        self._heights: dict[Phrase, dict[int, float]] = {}
        self._steps_left = 0
        """After a slope shows, single words are preferred until each has been tried."""

    def changes(self, count: int) -> list[Phrase]:
        """Mostly single words, but mostly jumps where no slope has shown of late."""
        random, old = self._random, self.best.words if self.best else ()
        found = [Phrase(old, form) for form in range(self._forms)]
        for _ in range(count):
            form, at = random.randrange(self._forms), random.randint(0, len(old))
            if random.random() < (0.2 if self._steps_left > 0 else 0.7):
                added = random.sample(self._words, min(len(self._words), random.choice(_JUMPS)))
                words = (*old[: random.choice((0, len(old)))], *added)
            else:
                form = self.best.form if self.best and self._steps_left > 0 else form
                self._steps_left -= 1
                replaces = len(old) > 1 and random.random() < 0.25
                words = (*old[:at], next(self._next_words), *old[at + replaces :])
            found.append(Phrase(words[:_MOST_WORDS], form))
        return found + list(self._cuts(1))[: count // 4]

    def shorten(self) -> None:
        """Drop the words that earn nothing, in ever smaller runs."""
        run = _MOST_WORDS
        while self.best and (run := min(run, len(self.best.words) // 2)):
            if not self.improve(list(self._cuts(run)), self._best_cases()[0]):
                run //= 2

    def improve(self, phrases: list[Phrase], case: int) -> bool:
        """Whether one of the phrases took the place of the best."""
        old = [self.best] if self.best else []
        phrases = [one for one in dict.fromkeys(phrases) if one.words and one != self.best]
        self._learn(old + phrases, [case])
        heights = {one: own[case] for one in phrases if case in (own := self._heights[one])}
        if not heights:
            return False
        ranked = sorted(heights, key=lambda one: (-heights[one], len(one.words)))
        finalists = [one for one in ranked if self._beats_best(one, [case])][:_FINALISTS]
        if not finalists:
            return False
        # With the cases where the best does well, so that a phrase that seldom pays is not lost.
        drawn = self._random.sample(range(self._cases), min(_PANEL, self._cases))
        panel = list(dict.fromkeys([case, *self._best_cases()[:2], *drawn]))[:_PANEL]
        self._learn(old + finalists, panel)
        for one in finalists:
            if self._beats_best(one, panel):
                self.best = one
        if [self.best] == old:
            return False
        if len({(one.form, heights[one]) for one in heights}) > len({one.form for one in heights}):
            self._steps_left = len(self._words)
        return True

    def _cuts(self, run: int) -> Iterator[Phrase]:
        words, form = self.best or ((), 0)
        starts = range(0, len(words), run)
        for at in self._random.sample(starts, len(starts)):
            yield Phrase(words[:at] + words[at + run :], form)

    def _best_cases(self) -> list[int]:
        heights = self._heights[self.best] if self.best else {}
        return sorted(heights, key=lambda case: -heights[case])

    def _beats_best(self, phrase: Phrase, cases: list[int]) -> bool:
        """Higher on the cases that both were measured on, or as high and shorter."""
        if self.best is None:
            return True
        new, old = self._heights[phrase], self._heights[self.best]
        leads = [new[case] - old[case] for case in cases if case in new and case in old]
        if 2 * len(leads) < len(cases):
            return False
        is_shorter = len(phrase.words) < len(self.best.words)
        return fmean(leads) > (-_EQUAL if is_shorter else _EQUAL)

    def _learn(self, phrases: list[Phrase], cases: list[int]) -> None:
        known = {one: self._heights.setdefault(one, {}) for one in phrases}
        wanted = [(one, case) for case in cases for one in known if case not in known[one]]
        for (one, case), height in zip(wanted, self._measure(wanted), strict=True):
            if height is not None:
                known[one][case] = height
