"""Climbs from the original prompt, a change at a time, and tests the one that it ends with."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from ...benchmarks.gold.records import Case
from ...benchmarks.scoring.entries import Progress
from ...judge import Judge
from ...judge.calls.context import Tally, calling
from ...judge.errors import JudgeError, UnavailableError
from ...judge.groups import group_indices
from ...judge.llm.base import LLMJudge
from ...judge.score import NO_USAGE, Score, Usage
from ...parsers import DataError
from .budget import Budget, SpentError
from .comparison import MEASURES, Comparison
from .examples import with_examples
from .marks import Judged, marked
from .parts import Parts
from .target import Target
from .writer import CallFailedError, RejectedError, Writer

_LEVEL = 0.05
_BATCH_PER_PLACE = 8
_MOST_FAILED = 0.2

_log = logging.getLogger("fairturn")


@dataclass
class Attempt:
    round: int
    change: str
    value: float | None = None
    """On the choosing slice."""
    is_best_so_far: bool = False
    rejected: str | None = None


class Search:
    def __init__(
        self,
        target: Target,
        parts: Parts,
        writer: Writer,
        budget: Budget,
        on_progress: Progress | None,
    ) -> None:
        self._target, self._writer, self._on_progress = target, writer, on_progress
        self.parts, self.budget = parts, budget
        self.attempts: list[Attempt] = []
        self.failed = 0
        """The verdicts and the writer's replies that our side lost."""
        self.is_capped = False
        self.choice: Comparison | None = None
        """The original beside the best, on the choosing slice."""
        self.chance = 1.0
        """That of so large a gain by luck, in as many attempts."""
        self.test: Comparison | None = None
        self._best = self._original = target.llm
        self._tried = [self._original]
        self._best_rows: list[Judged] = []

    @property
    def is_improved(self) -> bool:
        return self.chance <= _LEVEL

    @property
    def judge(self) -> Judge:
        return self._target.using(self._best if self.is_improved else self._original)

    def run(self, examples: int) -> None:
        self._require_room()
        with calling(meter=self.budget.meter):
            try:
                self._climb(examples)
            except SpentError:
                self.is_capped = True
            if self.choice and self._best is not self._original:
                self.chance = min(1.0, self.choice.chance_of_gain() * (len(self._tried) - 1))
            self.budget.reserve = NO_USAGE
            with suppress(SpentError):
                before = after = self._judge("test, before", self._original, self.parts.test)
                if self.is_improved:
                    after = self._judge("test, after", self._best, self.parts.test)
                found = Comparison(self.parts.kind, before, after)
                self.test = found if found.items else None

    def _require_room(self) -> None:
        """For the original, one round's mistakes, one other prompt, and the test of both."""
        choosing, test = (
            self._needed(self._original, c) for c in (self.parts.choosing, self.parts.test)
        )
        least = (
            choosing + choosing + test + test + self._needed(self._original, self.parts.rounds[0])
        )
        if not self.budget.allows(least):
            cost = f" and ${least.cost:.2g}" if least.cost else ""
            raise DataError(
                f"trying one prompt and testing it takes about {least.calls:,} calls{cost}, which "
                "is over a cap: raise max_calls or max_cost, or lower the sample"
            )

    def _climb(self, examples: int) -> None:
        kind, original = self.parts.kind, self._original
        first = self._best_rows = self._if_affordable("original", original, self.parts.choosing)
        if _failed_share(first) > 0.5:
            why = next(
                s.reason
                for j in first
                for x in j.scores
                for s in (*x.turns, x)
                if s.status == "failed"
            )
            raise UnavailableError(f"the judge failed on most rows, so it cannot be tuned: {why}")
        self.choice = Comparison(kind, first, first)
        if not self.choice.items:
            raise DataError("the judge skips every row to choose on, so it cannot be tuned")
        _log.info("The original has %s %.3f to choose on.", MEASURES[kind], self.choice.values[0])
        for number, cases in enumerate(self.parts.rounds, 1):
            seen = self._if_affordable(f"round {number}, mistakes", self._best, cases)
            self._learn(
                number, [judged for judged in seen if judged.reached_a_model], examples, first
            )

    def _learn(self, number: int, seen: list[Judged], examples: int, first: list[Judged]) -> None:
        kind, writer = self.parts.kind, self._writer
        if not any(judged.is_mistake(kind) for judged in seen):
            _log.info("Round %s: the model made no mistake to learn from.", number)
            return
        changes: dict[str, Callable[[], LLMJudge | None]] = {
            "instructions": lambda: writer.rewrite(self._best, seen, number),
            "examples": lambda: with_examples(
                self._best, self._original, kind, seen, examples, writer
            ),
        }
        for name, change in changes.items():
            attempt = Attempt(number, name)
            try:
                if (candidate := change()) is None:
                    continue
                self._try(candidate, attempt, first)
            except RejectedError as error:
                attempt.rejected = str(error)
                self.failed += isinstance(error, CallFailedError)
            self.attempts.append(attempt)
            outcome = (
                f"rejected, as {attempt.rejected}" if attempt.rejected else f"{attempt.value:.3f}"
            )
            best = ", the best so far" * attempt.is_best_so_far
            _log.info("Round %s, %s: %s%s.", number, name, outcome, best)

    def _try(self, candidate: LLMJudge, attempt: Attempt, first: list[Judged]) -> None:
        if candidate in self._tried:
            raise RejectedError("it has been tried")
        name = f"round {attempt.round}, {attempt.change}"
        try:
            rows = self._if_affordable(name, candidate, self.parts.choosing)
        except UnavailableError:
            raise
        except JudgeError as error:  # Such as examples that overflow the model's context.
            raise CallFailedError(f"the judge stopped ({error})") from None
        self._tried.append(candidate)
        if (share := _failed_share(rows)) > _failed_share(first) + _MOST_FAILED:
            if all(score.usage.output_tokens for judged in rows for score in _failures(judged)):
                self.failed -= _failed_count(rows)  # The model replied, so a rerun would not help.
                raise RejectedError(f"no verdict could be read on {share:.0%} of the rows")
            raise RejectedError(f"the judge failed on {share:.0%} of the rows")
        best, attempt.value = Comparison(self.parts.kind, self._best_rows, rows).values
        if attempt.value > best:
            attempt.is_best_so_far, self._best, self._best_rows = True, candidate, rows
            self.choice = Comparison(self.parts.kind, first, rows)

    def _if_affordable(self, name: str, llm: LLMJudge, cases: Sequence[Case]) -> list[Judged]:
        """Only if the test of the original, and of whichever may win, can still be paid for."""
        before, *after = (
            self._needed(x, self.parts.test) for x in (self._original, self._best, llm)
        )
        reserve = before + Usage(
            calls=max(usage.calls for usage in after), cost=max(usage.cost or 0 for usage in after)
        )
        if not self.budget.allows(reserve + self._needed(llm, cases)):
            raise SpentError
        self.budget.reserve = reserve
        return self._judge(name, llm, cases)

    def _needed(self, llm: LLMJudge, cases: Sequence[Case]) -> Usage:
        with calling(tally=(tally := Tally())):
            self._target.counting(llm).run(r for case in cases for r in case.rollouts)
        return self.budget.needed(tally, llm.max_steps + 1)

    def _judge(self, name: str, llm: LLMJudge, cases: Sequence[Case]) -> list[Judged]:
        judge, batches = self._target.using(llm), [list[Case]()]
        for group in group_indices([case.rollouts[0] for case in cases]):
            if len(batches[-1]) >= _BATCH_PER_PLACE * llm.concurrency:
                batches.append([])
            batches[-1] += [cases[index] for index in group]
        found: list[Judged] = []
        for batch in batches:
            with calling(meter=partial(self.budget.meter, is_judge=True)):
                scores = iter(judge.run(rollout for case in batch for rollout in case.rollouts))
            found += [
                marked(self.parts.kind, c, list(islice(scores, len(c.rollouts)))) for c in batch
            ]
            if self._on_progress:
                self._on_progress(name, len(batch), len(cases))
        self.failed += _failed_count(found)
        return found


def _failures(judged: Judged) -> list[Score]:
    return [s for s in judged.scores if any(x.status == "failed" for x in (s, *s.turns))]


def _failed_count(rows: Sequence[Judged]) -> int:
    return sum(mark.has_failed for judged in rows for mark in judged.marks)


def _failed_share(rows: Sequence[Judged]) -> float:
    marks = [m for judged in rows for m in judged.marks if m.has_failed or m.said is not None]
    return sum(mark.has_failed for mark in marks) / max(len(marks), 1)
