"""How much work a check may take. No limit is read off a clock, so load changes no verdict."""

from dataclasses import dataclass

from ...._support.errors import FairturnError

STEPS_PER_CHARACTER = 5
"""Of the value as JSON. A step is one subschema applied to one value."""
STEPS_PER_SCHEMA_CHARACTER = 0.25
"""Enough to pass over the whole schema, and try every branch of a wide union."""
SEARCH_SECONDS = 0.001
SEARCH_SECONDS_PER_CHARACTER = 2e-6


@dataclass
class Reserve:
    """What checks may take beyond their own shares. A rollout has one, however many its turns."""

    steps: float = 30_000
    seconds: float = 0.01


class LimitError(FairturnError):
    """A check has used up its share and the reserve."""
