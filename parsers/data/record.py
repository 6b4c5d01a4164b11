"""One row of a data file, before its columns have roles."""

from dataclasses import dataclass, field
from typing import Any

MAX_ROW_CHARS = 64_000_000
TOO_LONG = f"a row may have at most {MAX_ROW_CHARS:,} characters"


@dataclass(frozen=True, slots=True)
class Record:
    """A row's values by column name, or why it could not be read."""

    place: str
    """Where it starts: `line 7`, or `row 7` in a file that has no lines."""
    values: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    exact: dict[str, Any] | None = None
    """The same values with each decimal number as it was written, if the row has any."""
    all_text: bool = False
    """Whether the format has only text, so that lists and messages are spelt out in cells."""
    file: str = ""
    """The name of its file, if it has one."""
