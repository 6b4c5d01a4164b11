"""Gold labels and an entry's scores as flat arrays, with an item for each rollout or turn."""

from collections.abc import Hashable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from ...judge import Score
from ...parsers import Rollout
from ..gold.records import Gold
from .baselines import length
from .entries import Entry, with_labels

Floats, Flags, Indices = NDArray[np.float64], NDArray[np.bool_], NDArray[np.intp]

_ITEM = [("case", "i4"), ("part", "i4"), ("group", "i4"), ("label", "f8"), ("length", "i4")]
_VERDICT = [("credit", "f8"), ("undecided", "?"), ("failed", "?"), ("skipped", "?")]


class Items:
    """What the gold says."""

    def __init__(self, gold: Gold) -> None:
        self.gold = gold
        table = np.fromiter(_items(gold), _ITEM)
        self.case: Indices = table["case"]
        self.part: Indices = table["part"]
        """Which of its case's rollouts or turns each item is."""
        self.label: Floats = table["label"]
        self.length: Floats = table["length"]
        self.question = _numbered(case.question for case in gold.cases)[self.case]
        turn = self.part if gold.kind == "turns" else 0
        groups = table["group"].astype(np.int64) * (self.part.max(initial=0) + 1) + turn
        self.group: Indices = np.unique(groups, return_inverse=True)[1].astype("i4")
        """The items that GRPO would compare with each other."""
        self.are_steps = gold.kind == "turns" and any(c.rollouts[0].has_steps for c in gold.cases)

    def largest_subsets(self, most: int) -> dict[str, Flags]:
        """In the order of their names."""
        cases = self.gold.cases
        names = sorted({case.subset for case in cases if case.subset is not None})
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
        subset = np.array([numbers.get(case.subset, len(names)) for case in cases])[self.case]
        largest = np.argsort(-np.bincount(subset)[: len(names)], kind="stable")[:most]
        found = {names[number]: subset == number for number in largest}
        if self.gold.kind == "turns" and not self.are_steps:
            # The last turn's label mostly repeats the outcome, which flatters a judge.
            last = self.part == np.array([len(case.turn_labels) - 1 for case in cases])[self.case]
            found |= {n: m for n, m in (("earlier turns", ~last), ("last turn", last)) if m.any()}
        kept = sorted(found, key=lambda name: -found[name].sum())[:most]
        return {name: found[name] for name in sorted(kept)}

    def scores_of(self, entry: Entry) -> Iterator[Score]:
        for case, scores in zip(self.gold.cases, entry.scores, strict=True):
            yield from (score for score, _ in with_labels(case, scores))


class Verdicts:
    """What an entry says."""

    def __init__(self, items: Items, entry: Entry) -> None:
        rows = (
            (s.credit or 0.0, s.status == "undecided", s.status == "failed", s.status == "skipped")
            for s in items.scores_of(entry)
        )
        table = np.fromiter(rows, _VERDICT)
        self.credit: Floats = table["credit"]
        """0 where it did not decide."""
        self.undecided: Flags = table["undecided"]
        self.failed: Flags = table["failed"]
        self.skipped: Flags = table["skipped"]
        self.scored: Flags = ~(self.undecided | self.failed | self.skipped)


def _items(gold: Gold) -> Iterator[tuple[int, int, int, float, int]]:
    """The fields of `_ITEM`, for each labelled rollout or turn."""
    groups: dict[str | None, int] = {}
    for index, case in enumerate(gold.cases):
        parts, labels = tuple(case.rollouts), case.labels
        group = groups.setdefault(parts[0].group, len(groups))
        if gold.kind == "turns":
            parts, labels = [Rollout(turns=(turn,)) for turn in parts[0].turns], case.turn_labels
        for part, label in enumerate(labels):
            if label is not None:
                yield index, part, group, label, length(parts[part])


def _numbered(keys: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), "i4")
