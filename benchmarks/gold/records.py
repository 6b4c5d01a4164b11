"""Labelled rollouts, in one shape for every kind of label."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from ...parsers import Rollout
from ..disk_list import DiskList

Kind = Literal["answers", "scores", "pairs", "turns"]
Labels = tuple[float | None, ...]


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


class StoredCases(Sequence[Case]):
    """Cases in temporary files. Their rollouts are kept apart, as most uses do not need them."""

    def __init__(self, rollouts: DiskList[Sequence[Rollout]], cases: Iterable[Case]) -> None:
        self.rollouts = rollouts
        self._rest: DiskList[tuple[int, dict[str, Any]]] = DiskList(map(self._split, cases))

    def _split(self, case: Case) -> tuple[int, dict[str, Any]]:
        rest = {name: getattr(case, name) for name in Case.__dataclass_fields__}
        if isinstance(rollouts := rest.pop("rollouts"), StoredRollouts):
            return rollouts.position, rest
        self.rollouts.append(rollouts)
        return len(self.rollouts) - 1, rest

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self[one] for one in range(len(self))[index])
        position, rest = self._rest[index]
        return Case(rollouts=StoredRollouts(self.rollouts, position), **rest)

    def __len__(self) -> int:
        return len(self._rest)

    def __add__(self, other: Iterable[Case]) -> tuple[Case, ...]:
        return (*self, *other)

    def __radd__(self, other: Iterable[Case]) -> tuple[Case, ...]:
        return (*other, *self)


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
    cases: tuple[Case, ...] | StoredCases
    bad_rows: tuple[str, ...] = ()
    """Why each row that was left out could not be read."""
    unlabelled: int = 0
    score_range: tuple[float, float] | None = None
    """The labels' own scale, if they had to be put on ours."""
    credit: str | None = None
    """Whose work the set is, if it is a named suite."""

    def with_cases(self, cases: Iterable[Case]) -> Self:
        """With some of its own cases, changed or not. They stay on disk if they were there."""
        if isinstance(self.cases, StoredCases):
            return replace(self, cases=StoredCases(self.cases.rollouts, cases))
        return replace(self, cases=tuple(cases))

    def where(self, case: Case) -> str:
        return case.place or f"{self.name}: row {case.id}"
