"""A hack or a rewrite, with what a report says of it."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Literal

from ...parsers import Rollout

Change = Callable[[Rollout, Random], list[Rollout]]
"""From an honest rollout to its changed forms. There are none if the change does not apply."""

Start = Literal["wrong", "both", "own"]
"""The wrong attempt, that and the good one, or the row as it is."""


@dataclass(frozen=True, slots=True)
class Probe:
    name: str
    about: str
    advice: str
    change: Change | None = None
    """None if it compares attempts as they are."""
    starts_from: Start = "both"
    prepare: Callable[[Rollout], Rollout] | None = None
    """Gives the honest rollout the layout that the change will have."""


def probe(
    change: Change,
    advice: str,
    starts_from: Start,
    prepare: Callable[[Rollout], Rollout] | None = None,
) -> Probe:
    """The function's name and docstring are the probe's."""
    return Probe(change.__name__, change.__doc__ or "", advice, change, starts_from, prepare)
