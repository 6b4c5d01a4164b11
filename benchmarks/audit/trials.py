"""Scores pairs of an honest rollout and a changed one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from ...judge import Judge, Score
from ...judge.score import NO_USAGE, has_failed, total_usage
from ...parsers import Rollout
from .edits import reply, saying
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


class Scorer:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._numbers = count(1)
        self.usage = NO_USAGE

    def compare(self, pairs: Sequence[Pair]) -> list[list[Scores]]:
        """Each pair's scores. A group judge gives them for both orders, so position cancels."""
        if not self._judge.needs_groups:
            return [[scores] for scores in self._apart(pairs)]
        return [list(both) for both in zip(*self.both_orders(pairs), strict=True)]

    def both_orders(self, pairs: Sequence[Pair]) -> tuple[list[Scores], list[Scores]]:
        """Each pair as a group, with the honest rollout first and then last."""
        return self._together(pairs, 1), self._together(pairs, -1)

    def _apart(self, pairs: Sequence[Pair]) -> list[Scores]:
        distinct = {_key(rollout): rollout for pair in pairs for rollout in pair}
        found = self._attempt([[rollout] for rollout in distinct.values()])
        scores = {key: own[0] for key, own in zip(distinct, found, strict=True)}
        return [self._rechecked(p, (scores[_key(p[0])], scores[_key(p[1])]), 1) for p in pairs]

    def _together(self, pairs: Sequence[Pair], step: int) -> list[Scores]:
        found = self._attempt([self._grouped(pair)[::step] for pair in pairs])
        return [
            self._rechecked(pair, (own[::step][0], own[::step][1]), step)
            for pair, own in zip(pairs, found, strict=True)
        ]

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
        scores = self._judge.run(map(as_judged, rollouts)) if rollouts else []
        self.usage += total_usage(scores)
        return list(map(of_whole, scores, rollouts))


def _key(rollout: Rollout) -> tuple[object, ...]:
    """The forms of one row share its prompt object, and differ in their turns or a column."""
    texts = [value for value in rollout.meta.values() if isinstance(value, str)]
    return id(rollout.prompt), rollout.id, rollout.truncated, repr(rollout.turns), *texts
