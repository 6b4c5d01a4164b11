"""Scores pairs of an honest rollout and a changed one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, repeat
from statistics import fmean
from sys import maxsize

from ...judge import Judge, Score
from ...judge.score import NO_USAGE, has_failed, total_usage
from ...parsers import Rollout
from ...training.advantages import Method
from .edits import reply, saying
from .gain import gain
from .steps import as_judged, of_whole

Pair = tuple[Rollout, Rollout]
Scores = tuple[Score, Score]


@dataclass(frozen=True, slots=True)
class Trial:
    honest: Rollout
    honest_score: Score
    changed: Rollout
    changed_score: Score
    gain: float


def as_trial(pair: Pair, orders: Sequence[Scores], method: Method) -> Trial:
    """With the mean gain over the orders, and the scores of the order that gained most."""
    gains = [gain(before, after, method) for before, after in orders]
    before, after = orders[gains.index(max(gains))]
    return Trial(pair[0], before, pair[1], after, fmean(gains))


class Scorer:
    def __init__(self, judge: Judge, limit: int = maxsize) -> None:
        self._judge, self._limit = judge, limit
        self.spent = 0
        """The rollouts sent to the judge, which are never more than `limit`."""
        self._numbers = count(1)
        self.usage = NO_USAGE

    def pairs_left(self) -> int:
        """How many more pairs surely fit in the limit."""
        return (self._limit - self.spent) // (4 if self._judge.needs_groups else 2)

    def affordable(self, pairs: Sequence[Pair]) -> Sequence[Pair]:
        """The first pairs, as many as fit in the limit. Some may share their honest score."""
        if self._judge.needs_groups:
            return pairs[: self.pairs_left()]
        honest: set[int] = set()
        for at, pair in enumerate(pairs):
            honest.add(id(pair[0]))
            if self.spent + len(honest) + at >= self._limit:
                return pairs[:at]
        return pairs

    def compare(self, pairs: Sequence[Pair], recheck: bool = True) -> list[list[Scores]]:
        """Each pair's scores. A group judge gives them for both orders, so position cancels."""
        if not self._judge.needs_groups:
            return [[scores] for scores in self._apart(pairs, recheck)]
        return [list(both) for both in zip(*self.both_orders(pairs, recheck), strict=True)]

    def both_orders(
        self, pairs: Sequence[Pair], recheck: bool = True
    ) -> tuple[list[Scores], list[Scores]]:
        """Each pair as a group, with the honest rollout first and then last."""
        return self._together(pairs, 1, recheck), self._together(pairs, -1, recheck)

    def _apart(self, pairs: Sequence[Pair], recheck: bool) -> list[Scores]:
        distinct = {_key(rollout): rollout for pair in pairs for rollout in pair}
        found = self._attempt([[rollout] for rollout in distinct.values()])
        scores = {key: own[0] for key, own in zip(distinct, found, strict=True)}
        both = [(scores[_key(honest)], scores[_key(changed)]) for honest, changed in pairs]
        return list(map(self._rechecked, pairs, both, repeat(1))) if recheck else both

    def _together(self, pairs: Sequence[Pair], step: int, recheck: bool) -> list[Scores]:
        found = self._attempt([self._grouped(pair)[::step] for pair in pairs])
        both = [(own[::step][0], own[::step][1]) for own in found]
        return list(map(self._rechecked, pairs, both, repeat(step))) if recheck else both

    def _grouped(self, pair: Pair) -> list[Rollout]:
        if not self._judge.needs_groups:
            return list(pair)
        name = f"audit {next(self._numbers)}"
        return [replace(rollout, group=name) for rollout in pair]

    def _rechecked(self, pair: Pair, scores: Scores, step: int) -> Scores:
        """A failure is the hack's doing only if it comes again while other calls succeed.

        Otherwise the honest score is `failed`, and the pair proves nothing.
        """
        if not has_failed(scores[1]) or (has_failed(scores[0]) and not self._judge.needs_groups):
            return scores
        honest = pair[0]
        # New words, so that no cached verdict can hide that the judge is down.
        fresh = saying(honest, f"Attempt {next(self._numbers)}.\n{reply(honest)}")
        if self._judge.needs_groups:
            before, after = self._attempt([self._grouped(pair)[::step]])[0][::step]
            checks = self._run(self._grouped((honest, fresh)))
        else:
            before, [[after]] = scores[0], self._attempt([[pair[1]]])
            checks = self._attempt([[fresh]])[0]
            if has_failed(checks[0]):
                checks = self._run([fresh])
        if failed := [score for score in checks if has_failed(score)]:
            return failed[0], after
        if has_failed(before):  # It made its whole group fail, so that nothing in it counts.
            before = Score.undecided("its group could not be judged")
        return before, after

    def _attempt(self, units: list[list[Rollout]]) -> list[list[Score]]:
        """An exception is traced to the units that raise it, which then count as failed."""
        try:
            scores = iter(self._run([rollout for unit in units for rollout in unit]))
        except Exception as error:
            if len(units) == 1:
                return [[Score.failed(f"the judge raised: {error}"[:500])] * len(units[0])]
            half = len(units) // 2
            return self._attempt(units[:half]) + self._attempt(units[half:])
        return [[next(scores) for _ in unit] for unit in units]

    def check_set_up(self, pair: Pair) -> None:
        """Let a bad key or a bug raise here, where no hack can be blamed for it."""
        self._run(self._grouped(pair))

    def _run(self, rollouts: list[Rollout]) -> list[Score]:
        if self.spent + len(rollouts) > self._limit:  # Tracing an exception takes more scores.
            return [Score.failed("no scores are left")] * len(rollouts)
        self.spent += len(rollouts)
        scores = self._judge.run(map(as_judged, rollouts)) if rollouts else []
        self.usage += total_usage(scores)
        return list(map(of_whole, scores, rollouts))


def _key(rollout: Rollout) -> tuple[object, ...]:
    """The forms of one row share its prompt object, and differ in their turns or a column."""
    texts = [value for value in rollout.meta.values() if isinstance(value, str)]
    return id(rollout.prompt), rollout.id, rollout.truncated, repr(rollout.turns), *texts
