"""What one comparison knows and has found so far."""

from collections.abc import Callable, Iterable, Sequence

from ..limits import UnreadableError
from ..verdict import Step
from .arithmetic import UndefinedError, within
from .evaluate import Evaluator
from .tree import Node

Rule = Callable[[Node, Node, "Comparison"], bool | None]


class Comparison:
    def __init__(
        self, prompt: str, rounding: int | None, rule: Rule, tolerance: float | None = None
    ) -> None:
        self._rule = rule
        self.prompt = prompt
        self.rounding = rounding
        self.tolerance = tolerance
        self.evaluator = Evaluator()
        self.step: Step = "parse"
        self.asked_sympy = False
        self.has_parts = False
        """Whether the reference has several parts, which share their constants."""
        self.log_bases: tuple[int | None, ...] | None = None
        """The base in which an earlier part's bare `log` matched."""
        self.notes: dict[bool | None, str] = {}

    def same(self, want: Node, got: Node) -> bool | None:
        """Compares two parts of the answers, whatever their kinds."""
        return self._rule(want, got, self)

    def in_order(self, wanted: Sequence[Node], given: Sequence[Node]) -> bool | None:
        return len(wanted) == len(given) and all_same(map(self.same, wanted, given))

    def is_within(self, want: Node, got: Node, share: float) -> bool:
        """Whether two constants differ by at most this share of the first."""
        try:
            return within(self.evaluator.value(want, {}), self.evaluator.value(got, {}), share)
        except (UndefinedError, UnreadableError):
            return False

    def says(self, same: bool | None, why: str) -> bool | None:
        """A result, with the reason to give if it turns out to be the final one."""
        self.notes[same] = why
        return same


def all_same(results: Iterable[bool | None]) -> bool | None:
    """One part that differs settles it, even if another is unknown."""
    outcome: bool | None = True
    for result in results:
        if result is False:
            return False
        outcome = outcome and result
    return outcome


def any_same(results: Iterable[bool | None]) -> bool | None:
    outcome: bool | None = False
    for result in results:
        if result:
            return True
        outcome = None if result is None else outcome
    return outcome
