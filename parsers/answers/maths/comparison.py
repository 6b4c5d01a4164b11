"""What one comparison knows and has found so far."""

from collections.abc import Iterable

from ..verdict import Step
from .evaluate import Evaluator


class Comparison:
    def __init__(self, prompt: str, rounding: int | None) -> None:
        self.prompt = prompt
        self.rounding = rounding
        self.evaluator = Evaluator()
        self.step: Step = "parse"
        self.asked_sympy = False
        self.notes: dict[bool | None, str] = {}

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
