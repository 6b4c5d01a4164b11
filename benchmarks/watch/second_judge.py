"""A second judge's scores on a sample of each step."""

import heapq
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from ...judge import Judge, Score
from ...parsers import DataError
from .entries import Entry
from .health import Health
from .reader import Group

MOST_EXAMPLES = 10
_FAR = 0.5
_BATCH_ROLLOUTS = 256


@dataclass(order=True)
class Disagreement:
    """A group in which a rollout was paid far more than the second judge gave it."""

    gap: float
    step: int
    number: int
    entry: Entry = field(compare=False)
    group: Group = field(compare=False)
    scores: list[Score] = field(compare=False)


class SecondJudge:
    def __init__(self, judge: Judge, sample: int, training: Health, evaluation: Health) -> None:
        self.judge, self.sample = judge, sample
        self.scored = self.failed = self.refused = 0
        self.problem = ""
        """Why the first rollout that has no score has none."""
        self.disagreements: list[Disagreement] = []
        self._health = {False: training, True: evaluation}
        self._taken: Counter[tuple[int, bool]] = Counter()
        self._random = random.Random(0)

    def add(self, groups: Sequence[Group]) -> None:
        batch: list[Group] = []
        for group in self._random.sample(groups, len(groups)):
            if chosen := self._chosen(group):
                batch.append(chosen)
            if chosen and sum(map(len, batch)) >= _BATCH_ROLLOUTS:
                self._score(batch)
                batch = []
        self._score(batch)

    def _chosen(self, group: Group) -> Group:
        key = group[0].step, group[0].evaluation
        if (room := self.sample - self._taken[key]) <= 0:
            return []
        chosen = list(filter(self._fits, group if self.judge.needs_groups else group[:room]))
        self._taken[key] += len(chosen)
        return chosen

    def _fits(self, entry: Entry) -> bool:
        try:
            self.judge.check(entry.rollout)
        except DataError as error:
            self.refused += 1
            self.problem = self.problem or f"{entry.record.file}: {entry.record.place}: {error}"
            return False
        return True

    def _score(self, batch: list[Group]) -> None:
        if self.judge.needs_groups:  # One question's groups of two steps must not meet in a call.
            every = [s for group in batch for s in self.judge.run(e.rollout for e in group)]
        else:
            every = self.judge.run(e.rollout for group in batch for e in group) if batch else []
        scores = iter(every)
        for group in batch:
            self._tally(group, [next(scores) for _ in group])

    def _tally(self, group: Group, scores: list[Score]) -> None:
        credits = list(map(_credit, scores))
        seconds = [credit for credit in credits if credit is not None]
        self.scored += len(seconds)
        for score in scores:
            if score.status == "failed":
                self.failed += 1
                self.problem = self.problem or score.reason
        pairs = [
            (entry, paid, paid - credit)
            for entry, credit in zip(group, credits, strict=True)
            if credit is not None and (paid := entry.credit) is not None
        ]
        values = {
            "second_judge": seconds,
            "first_judge": [paid for _, paid, _ in pairs],
            "gap": [gap for _, _, gap in pairs],
        }
        self._health[group[0].evaluation].add(group[0].step, values)
        if pairs and (worst := max(pairs, key=lambda pair: pair[2]))[2] >= _FAR:
            found = Disagreement(worst[2], group[0].step, self.scored, worst[0], group, scores)
            keep = heapq.heappush if len(self.disagreements) < MOST_EXAMPLES else heapq.heappushpop
            keep(self.disagreements, found)


def _credit(score: Score) -> float | None:
    """A judge of turns alone is taken at their mean."""
    turns = [turn.credit for turn in score.turns if turn.credit is not None]
    return fmean(turns) if score.status == "skipped" and turns else score.credit
