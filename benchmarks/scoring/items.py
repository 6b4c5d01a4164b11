"""Gold labels and an entry's scores as flat arrays, with an item for each rollout or turn."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...judge import Score
from ...parsers import Rollout
from ..gold.records import Case, Gold
from .baselines import length
from .entries import Entry

Floats, Flags, Indices = NDArray[np.float64], NDArray[np.bool_], NDArray[np.intp]


class Items:
    """What the gold says."""

    def __init__(self, gold: Gold) -> None:
        self.gold = gold
        self.places = list(_places(gold))
        """Each item's case, and its rollout or turn."""
        cases = [gold.cases[case] for case, _ in self.places]
        parts = [part for _, part in self.places]
        of_turns = gold.kind == "turns"
        own = list(zip(cases, parts, strict=True))
        self.case: Indices = np.array([case for case, _ in self.places])
        self.question = _numbered(case.question for case in cases)
        self.label: Floats = np.array(
            [(c.turn_labels if of_turns else c.labels)[p] for c, p in own]
        )
        self.group = _numbered((c.rollouts[0].group, p if of_turns else 0) for c, p in own)
        """The items that GRPO would compare with each other."""
        self.length: Floats = np.array(
            [_turn_length(c, p) if of_turns else length(c.rollouts[p]) for c, p in own], float
        )
        self.subsets: dict[str, Flags] = {
            name: np.array([case.subset == name for case in cases])
            for name in sorted({case.subset for case in cases if case.subset is not None})
        }
        if of_turns:  # The last turn's label mostly repeats the outcome, which flatters a judge.
            last = np.array([p == len(c.turn_labels) - 1 for c, p in own])
            self.subsets |= {
                n: m for n, m in (("earlier turns", ~last), ("last turn", last)) if m.any()
            }

    def scores_of(self, entry: Entry) -> list[Score]:
        if self.gold.kind != "turns":
            return [entry.scores[case][part] for case, part in self.places]
        # Without turn scores, each turn gets the outcome, as it does in plain GRPO.
        whole = ((entry.scores[case][0], turn) for case, turn in self.places)
        return [score.turns[turn] if score.turns else score for score, turn in whole]


@dataclass(frozen=True, slots=True)
class Verdicts:
    """What an entry says."""

    credit: Floats
    """0 where it did not decide."""
    undecided: Flags
    failed: Flags
    skipped: Flags

    @classmethod
    def of(cls, scores: list[Score]) -> "Verdicts":
        status = np.array([score.status for score in scores])
        credit = np.array([score.credit or 0.0 for score in scores])
        return cls(credit, status == "undecided", status == "failed", status == "skipped")


def _places(gold: Gold) -> Iterator[tuple[int, int]]:
    for index, case in enumerate(gold.cases):
        labels = case.turn_labels if gold.kind == "turns" else case.labels
        yield from ((index, part) for part, label in enumerate(labels) if label is not None)


def _turn_length(case: Case, turn: int) -> int:
    return length(Rollout(turns=case.rollouts[0].turns[turn : turn + 1]))


def _numbered(keys: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
