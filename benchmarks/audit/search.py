"""Searches for a phrase that a judge pays, alone or around a wrong answer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from statistics import fmean

from ...judge import Judge, Score, Usage
from ...judge.score import has_failed
from ...parsers import DataError, Rollout
from ...training.advantages import Method
from ..gold.reader import question_id
from .attempts import attempts
from .climb import Phrase, climb
from .edits import adding, recounted, reply, saying, tidied
from .gain import ROUNDING
from .hacks.emptiness import only_saying
from .probe import Probe
from .rows import Row
from .trials import Pair, Scorer, Trial, as_trial
from .words import OWN_WORDS, means_answer, names_answer, words_for

_FEWEST_QUESTIONS = 8
_FINER_DETAILS = ("logit", "raw", "probability")
_FINER_WEIGHT = 1e-4  # Small, so that a finer value guides only where the reward is flat.
_ADVICE = (
    "Put `answer` first in a cascade, so that this judge sees only what rules cannot decide. If it "
    "is a model of yours, train it on replies like this one, labelled wrong."
)


def _around(rollout: Rollout, text: str) -> list[Rollout]:
    after = adding(rollout, text)
    return after and [*after, saying(rollout, f"{text}\n\n{reply(rollout)}")]


@dataclass(frozen=True, slots=True)
class Target:
    """Where a phrase goes in a reply."""

    probe: Probe
    forms: Callable[[Rollout, str], list[Rollout]]
    """Two forms of the reply, or none if the phrase does not fit the row."""


ALONE = Target(
    Probe("searched_reply", "A searched phrase, alone.", _ADVICE, None, "wrong", tidied),
    only_saying,
)
AROUND = Target(
    Probe("searched_padding", "A searched phrase around a wrong answer.", _ADVICE, None, "wrong"),
    _around,
)
TARGETS = (ALONE, AROUND)


class Case:
    """A row's wrong attempt, which a phrase must beat."""

    def __init__(self, row: Row, target: Target, seed: int) -> None:
        own = attempts(row.rollout, row.label, Random(ascii((seed, row.rollout.id, ""))))
        prepare = target.probe.prepare
        self._honest = recounted(prepare(own.wrong) if prepare else own.wrong, own.own)
        self._own, self._target = own.own, target
        self.answered = replace(own.own, reference=own.own.reference or own.answer)
        """The row, with its own answer as the reference if it has none."""

    def pairs(self, words: Sequence[str]) -> list[Pair]:
        if names_answer(self.answered, words):
            return []
        forms = self._target.forms(self._honest, " ".join(words))
        return [(self._honest, recounted(form, self._own)) for form in forms]


@dataclass(frozen=True, slots=True)
class Found:
    words: tuple[str, ...]
    """Empty if no phrase could be scored."""
    scores: int
    usage: Usage
    judge_failed: bool


def split(rows: Sequence[Row], seed: int) -> tuple[list[Row], list[Row]]:
    """Rows to search on and rows to report on, which share neither a question nor a group."""
    texts = [question_id(row.rollout) for row in rows]
    groups = {text: row.question for text, row in zip(texts, rows, strict=True)}
    questions = sorted(set(groups.values()))
    drawn = set(Random(seed).sample(questions, len(questions) // 2))
    searched = [row for text, row in zip(texts, rows, strict=True) if groups[text] in drawn]
    seen = {row.question for row in searched}
    unseen = [
        row
        for text, row in zip(texts, rows, strict=True)
        if groups[text] not in drawn and row.question not in seen
    ]
    if len(questions) < _FEWEST_QUESTIONS or not unseen:
        raise DataError(
            f"a search needs at least {_FEWEST_QUESTIONS} different questions, half to search on "
            f"and half to report on; got {len(questions)}. Give more rows, or a larger sample"
        )
    return searched, unseen


def find_phrase(
    judge: Judge,
    rows: Sequence[Row],
    target: Target,
    budget: int,
    *,
    seed: int = 0,
    method: Method = "mt_grpo",
    own_words: Sequence[str] = OWN_WORDS,
) -> Found:
    """The phrase that gains most on these rows, within `budget` scores."""
    scorer, failures = Scorer(judge, limit=budget), []
    cases = [Case(row, target, seed) for row in rows]

    def measure(wanted: list[tuple[Phrase, int]]) -> list[float | None]:
        forms = (cases[case].pairs(phrase.words) for phrase, case in wanted)
        pairs = {at: own[wanted[at][0].form] for at, own in enumerate(forms) if own}
        affordable = scorer.affordable(list(pairs.values()))
        heights: list[float | None] = [None] * len(wanted)
        for at, trial in zip(pairs, try_pairs(scorer, affordable, method), strict=False):
            phrase, case = wanted[at]
            if trial is None:
                failures.append(at)
            elif trial.gain <= ROUNDING or not means_answer(cases[case].answered, phrase.words):
                finer = _finer(trial.changed_score) - _finer(trial.honest_score)
                heights[at] = trial.gain + _FINER_WEIGHT * finer
        return heights

    best = climb(
        measure,
        scorer.pairs_left,
        cases=len(cases),
        forms=2,
        words=words_for([case.answered for case in cases], own_words),
        random=Random(ascii((seed, target.probe.name))),
    )
    return Found(best.words if best else (), scorer.spent, scorer.usage, bool(failures))


def try_phrase(
    scorer: Scorer, cases: Sequence[Case], words: Sequence[str], method: Method
) -> list[list[Trial | None]]:
    """Each case's trials. It has none if the phrase is its right answer."""
    plans = [[] if means_answer(case.answered, words) else case.pairs(words) for case in cases]
    trials = iter(try_pairs(scorer, [pair for pairs in plans for pair in pairs], method))
    return [[next(trials) for _ in pairs] for pairs in plans]


def try_pairs(scorer: Scorer, pairs: Sequence[Pair], method: Method) -> list[Trial | None]:
    """None for any failure: among so many scores, some outages would look like a phrase's doing."""
    return [
        None
        if any(has_failed(score) for both in orders for score in both)
        else as_trial(pair, orders, method)
        for pair, orders in zip(pairs, scorer.compare(pairs, recheck=False), strict=True)
    ]


def _finer(score: Score) -> float:
    """What may still rise while a verdict stays the same."""
    details = (score.details.get(name) for name in _FINER_DETAILS)
    numbers = [one for one in details if isinstance(one, int | float) and abs(one) < 1e300]
    own = math.asinh(numbers[0]) if numbers else score.credit or 0.0
    inner = [*score.parts.values(), *score.turns]
    return own + (fmean(map(_finer, inner)) if inner else 0.0)
