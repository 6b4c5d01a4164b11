"""What has been spent on a model, in a form that survives the loss of any one copy.

Each process adds to a counter of its own, and copies merge by taking the larger of each counter.
So a copy may be merged late or twice, and nothing is charged twice. A counter's name starts with
the time when it was opened, and a reset voids the counters opened before it.
"""

import json
import re
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..._support.atomic import write_atomically
from ..store.cache import FORMAT, usual_folder
from .client import PREFIX, digest

UNITS = 10**9
"""Units in a dollar. Whole numbers, unlike floats, give the same sum in any order."""

_COUNTER = re.compile(r"[0-9]{1,15}-[0-9a-f]+")


@dataclass(slots=True)
class SpendRecord:
    name: str
    """The model and its address."""
    reset: int = 0
    """When it was last reset, in milliseconds."""
    counters: dict[str, int] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return sum(self.counters.values())

    @property
    def key(self) -> str:
        return f"{PREFIX}spent:{digest(self.name)}"

    def copy(self) -> "SpendRecord":
        return SpendRecord(self.name, self.reset, dict(self.counters))

    def merge(self, reset: int, counters: Mapping[str, int]) -> None:
        if reset > self.reset:
            self.reset = reset
            self.counters = {c: n for c, n in self.counters.items() if opened(c) >= reset}
        for counter, spent in counters.items():
            if _COUNTER.fullmatch(counter) and opened(counter) >= self.reset:
                self.counters[counter] = max(spent, self.counters.get(counter, 0))

    def new_counter(self, now: float) -> str:
        return f"{max(int(now * 1000), self.reset)}-{uuid.uuid4().hex[:12]}"


def opened(counter: str) -> int:
    return int(counter.partition("-")[0])


def records_folder(database: str) -> Path:
    """Where this machine keeps its copies of the spending records in one Redis database."""
    return usual_folder().absolute() / "spent" / FORMAT / database


def read_record(file: Path) -> SpendRecord | None:
    """None if it is missing or damaged."""
    try:
        stored: Any = json.loads(file.read_bytes())
        record = SpendRecord(str(stored["name"]))
        record.merge(int(stored["reset"]), {c: int(n) for c, n in stored["counters"].items()})
    except (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return None
    return record


def merge_with_file(record: SpendRecord, folder: Path) -> SpendRecord:
    """Bring the record and this machine's copy up to date with each other. Raises `OSError`."""
    file = folder / f"{digest(record.name)}.json"
    stored = read_record(file) or SpendRecord(record.name)
    record.merge(stored.reset, stored.counters)
    if record != stored:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(file, json.dumps(asdict(record)))
    return record
