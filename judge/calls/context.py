"""How a whole run wants its calls made. A context variable reaches through any combinator."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from ..score import Usage

NOT_ASKED = "not asked in a dry run"


@dataclass
class Tally:
    """The calls that a dry run would have made."""

    by_model: defaultdict[str, Usage] = field(default_factory=lambda: defaultdict(Usage))
    seen: set[str] = field(default_factory=set)
    """The requests that the cache would hold by now."""
    has_tools: bool = False


@dataclass(frozen=True, slots=True)
class Mode:
    streaming: bool = False
    """Batches overlap and queue, so none can leave it to the next to report a dead provider."""
    tally: Tally | None = None
    """Makes it a dry run."""
    found_working: set[object] | None = None
    """Joins the steps of many tool loops into one batch: the lines that it has seen in health."""


_mode: ContextVar[Mode] = ContextVar("mode")


def current_mode() -> Mode:
    return _mode.get(Mode())


@contextmanager
def calling(mode: Mode) -> Iterator[None]:
    token = _mode.set(mode)
    try:
        yield
    finally:
        _mode.reset(token)
