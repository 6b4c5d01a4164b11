"""A patch, whether it came as a diff or as files before and after."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..._support.errors import FairturnError

UNNAMED = "(unnamed file)"

Event = Literal["created", "deleted", "renamed", "binary", "mode changed"]


class Line(NamedTuple):
    """One added, removed or kept line."""

    added: bool
    text: str
    at: int
    """Its place in the old file."""


@dataclass(slots=True)
class FileChange:
    """All that a patch does to one file."""

    lines: list[Line] = field(default_factory=list)
    events: set[Event] = field(default_factory=set)
    old_paths: set[str] = field(default_factory=set)
    """Other names that the patch gives to the file as it was."""
    kept: list[Line] = field(default_factory=list)
    """The unchanged lines that are known: a diff's context and headings, or all of a file's."""


Patch = dict[str, FileChange]
"""By path."""


class UnreadablePatchError(FairturnError, ValueError):
    """The text makes changes that cannot be counted."""
