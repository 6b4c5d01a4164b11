"""Labelled rollouts, in one shape for every kind of label."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from ...parsers import Rollout
from ..disk_list import DiskList

Kind = Literal["answers", "scores", "pairs", "turns"]
Labels = tuple[float | None, ...]


class PackedRollouts(Sequence[Rollout]):
    """The rollouts of a case on disk. They stay pickled until used, as most passes need none."""

    def __init__(self, rollouts: Sequence[Rollout]) -> None:
        self._content = pickle.dumps(rollouts, pickle.HIGHEST_PROTOCOL)

    def __getitem__(self, index: Any) -> Any:
        return pickle.loads(self._content)[index]

    def __iter__(self) -> Iterator[Rollout]:
        return iter(self[:])

    def __len__(self) -> int:
        return len(self[:])


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """One row of a gold file."""

    id: str
    question: str
    """Rows of one question are not independent, so they are split and resampled together."""
    subset: str | None = None
    rollouts: Sequence[Rollout]
    """One, or the chosen and then the rejected."""
    labels: Labels
    """For each rollout, from 0 to 1."""
    turn_labels: Labels = ()
    """For each turn of the rollout: 1 good, 0.5 neutral, 0 bad."""
    place: str | None = field(default=None, repr=False)
    """Its file and line, if that file is not the whole source."""
    is_hard: bool = field(default=False, repr=False)
    """Whether it says `picked: hard`. Such rows are no sample, so no figure may count them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Gold:
    """Labelled rollouts, as `read_gold` gives them.

    >>> from fairturn.benchmarks import read_gold
    >>> case = read_gold("examples/rollouts.jsonl").cases[0]
    >>> len(case.rollouts), case.labels
    (1, (1.0,))
    """

    name: str
    """The name of the files or the suite."""
    kind: Kind
    """What the labels are."""
    cases: Sequence[Case]
    """The labelled rows. Each has an `id`, its `rollouts`, and their `labels` from 0 to 1."""
    bad_rows: tuple[str, ...] = ()
    """Why each row that was left out could not be read."""
    unlabelled: int = 0
    """How many rows were left out for having no label."""
    score_range: tuple[float, float] | None = None
    """The worst and the best grade, if the labels were scaled to run from 0 to 1."""
    credit: str | None = None
    """Whose work the set is, if it is a named suite."""
    hard: int = field(default=0, repr=False)
    """How many rows were left out for being picked as hard."""
    is_selected: bool = field(default=False, repr=False)
    """Whether a judge's verdicts chose these rows, so that its report has no random sample."""

    def with_cases(self, cases: Iterable[Case], **changes: Any) -> Self:
        """A copy with other cases. They are kept on disk if the old ones were.

        Args:
            cases: Some of this set's own cases, changed or not.
            **changes: New values for other fields.
        """
        store = DiskList if isinstance(self.cases, DiskList) else tuple
        return replace(self, cases=store(cases), **changes)

    def where(self, case: Case) -> str:
        """The file and row of a case, for a message.

        Args:
            case: One of this set's cases.
        """
        return case.place or f"{self.name}: row {case.id}"
