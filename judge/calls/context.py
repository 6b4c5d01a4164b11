"""How a run wants its calls made. A context variable carries this through any combinator."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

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
    outlasts_outages: bool = False
    """The caller has a reward for failures, so no outage raises, however long it lasts."""
    tally: Tally | None = None
    """With a tally it is a dry run, in which calls are counted and not made."""
    healthy_models: set[object] | None = None
    """The models that worked earlier in this batch of tool loops."""
    sample: int = 0
    """Which repeat of a question is being asked."""
    recording: bool = False
    """Whether scores keep each request and its ruling, for a student model to learn from."""
    meter: Callable[..., AbstractAsyncContextManager[None]] | None = None
    """Entered around each try with its provider, request and bill. It may raise to forbid one."""


_mode: ContextVar[Mode] = ContextVar("mode", default=Mode())  # noqa: B039
current_mode = _mode.get


@contextmanager
def calling(**changes: Any) -> Iterator[None]:
    """Change these fields of the mode, also for the tasks that are started meanwhile."""
    token = _mode.set(replace(_mode.get(), **changes))
    try:
        yield
    finally:
        _mode.reset(token)
