"""Labelled rollouts, in one shape for every kind of label."""

from dataclasses import dataclass, field
from typing import Literal

from ...parsers import Rollout

Kind = Literal["answers", "scores", "pairs", "turns"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """One row of a gold file."""

    id: str
    question: str
    """Rows of one question are not independent, so they are split and resampled together."""
    subset: str | None
    rollouts: tuple[Rollout, ...]
    """One, or the chosen and then the rejected."""
    labels: tuple[float | None, ...]
    """For each rollout, from 0 to 1."""
    turn_labels: tuple[float | None, ...] = ()
    """For each turn of the rollout: 1 good, 0.5 neutral, 0 bad."""
    place: str | None = field(default=None, repr=False)
    """Its file and line, if that file is not the whole source."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Gold:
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
