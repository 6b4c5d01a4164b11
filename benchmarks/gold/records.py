"""Labelled rollouts, in one shape for every kind of label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from ...parsers import Rollout
from ..disk_list import DiskList

Kind = Literal["answers", "scores", "pairs", "turns"]
Labels = tuple[float | None, ...]


@lru_cache(maxsize=1024)
def shared_labels(*labels: float | None) -> Labels:
    """Rows with equal labels get the same tuple, which saves memory in a large file."""
    return labels


@dataclass(frozen=True, slots=True)
class StoredRollouts(Sequence[Rollout]):
    """A case's rollouts, read back from a temporary file at each use."""

    store: DiskList[Sequence[Rollout]]
    position: int

    def __getitem__(self, index: Any) -> Any:
        return self.store[self.position][index]

    def __iter__(self) -> Iterator[Rollout]:
        return iter(self.store[self.position])

    def __len__(self) -> int:
        return len(self.store[self.position])


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """One row of a gold file."""

    id: str
    question: str
    """Rows of one question are not independent, so they are split and resampled together."""
    subset: str | None
    rollouts: Sequence[Rollout]
    """One, or the chosen and then the rejected."""
    labels: Labels
    """For each rollout, from 0 to 1."""
    turn_labels: Labels = ()
    """For each turn of the rollout: 1 good, 0.5 neutral, 0 bad."""
    place: str | None = field(default=None, repr=False)
    """Its file and line, if that file is not the whole source."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Gold:
    """Labelled rollouts, as `read_gold` gives them.

    >>> from fairturn.benchmarks import read_gold
    >>> case = read_gold("examples/rollouts.jsonl").cases[0]
    >>> len(case.rollouts), case.labels
    (1, (1.0,))
    """

    name: str
    kind: Kind
    cases: tuple[Case, ...]
    bad_rows: tuple[str, ...] = ()
    """Why each row that was left out could not be read."""
    unlabelled: int = 0
    score_range: tuple[float, float] | None = None
    """The labels' own scale, if they had to be put on ours."""
    credit: str | None = None
    """Whose work the set is, if it is a named suite."""

    def where(self, case: Case) -> str:
        return case.place or f"{self.name}: row {case.id}"
