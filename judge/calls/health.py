"""What is known of a model's health, from its recent calls."""

import asyncio
from collections import deque
from collections.abc import Hashable, Sequence

from ..providers.base import Request
from .limits import ConcurrencyLimit

RECENT = 20
"""How many of the latest calls decide whether a model or a tool is failing."""
MANY = 200
"""How many of the latest replies are remembered."""
SUSPECTS_AT_ONCE = 2

_FEWEST_FAULTS = 5


class Record:
    """What went wrong with the latest calls. A batch counts whole, however large."""

    def __init__(self) -> None:
        self._batches: deque[tuple[int, int]] = deque(maxlen=MANY)
        self.last = ""
        """The latest thing that went wrong."""

    def add(self, problems: Sequence[str | None]) -> None:
        """There is one item for each call, which is None if it went well."""
        bad = [problem for problem in problems if problem is not None]
        if problems:
            self._batches.appendleft((len(bad), len(problems)))
        if bad:
            self.last = bad[-1]

    def latest(self, count: int) -> tuple[int, int]:
        """How many went wrong, and of how many, in the fewest batches that hold `count`."""
        bad = total = 0
        for batch_bad, size in self._batches:
            bad, total = bad + batch_bad, total + size
            if total >= count:
                break
        return bad, total

    def nearly_all_bad(self, count: int) -> bool:
        bad, total = self.latest(count)
        return total >= count and bad >= 0.9 * total

    @property
    def trouble(self) -> str | None:
        """What is wrong, if the recent calls mostly failed."""
        bad, total = self.latest(RECENT)
        if bad >= _FEWEST_FAULTS and 2 * bad > total:
            return f"{bad} of the last {total} calls failed: {self.last}"
        return None


def kind_of(request: Request) -> Hashable:
    """What the set-up decides of a request. A server may break on one kind and take the others."""
    tools = tuple(tool["name"] for tool in request.tools or ())
    options = (request.must_call, request.probabilities, request.has_tool_result)
    opening = (request.harmless or request.messages)[0]["content"]
    return opening if isinstance(opening, str) else "", tools, options


class ModelHealth:
    """Shared by all the judges that call a model alike. Used on the I/O loop only."""

    def __init__(self, concurrency: int) -> None:
        self.faults = Record()
        """The calls that got no reply, through no fault of their own."""
        self.defects = Record()
        """The replies that were useless."""
        self.known_good: dict[Hashable, Request] = {}
        """The latest request of each kind that got a useful reply."""
        self.faults_in_a_row = 0
        self.given_up: str | None = None
        """Why no more requests are sent, until the next batch tries again."""
        self.skipped_until = 0.0
        """Until when its requests go straight to a fallback."""
        self.concurrency = ConcurrencyLimit(concurrency)
        self.places = asyncio.Semaphore(concurrency)
        """A request keeps its place while it waits to retry, which eases a struggling server."""
        self.suspect_places = asyncio.Semaphore(SUSPECTS_AT_ONCE)
        """Suspects are asked again a few at a time, so that load cannot be why they fail."""
        self.checking = asyncio.Lock()

    @property
    def trouble(self) -> str | None:
        if self.given_up:
            return f"most recent calls failed: {self.given_up}"
        return self.faults.trouble

    def try_again(self) -> None:
        """Allow requests again. The model stays in trouble until it has shown otherwise."""
        if self.given_up:
            self.faults.add([self.given_up] * RECENT)
        self.given_up, self.faults_in_a_row = None, 0
