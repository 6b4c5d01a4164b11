"""What the verifier says about one completion."""

from dataclasses import dataclass
from typing import Literal

Step = Literal["extract", "exact", "parse", "evaluate", "sympy"]
Finding = tuple[bool | None, Step, str]
"""Whether an answer matches one reference, which step decided, and why."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether a completion's final answer is right. It is truthy only if it is.

    >>> from fairturn.parsers import verify
    >>> verdict = verify("The answer is 5.", "4")
    >>> verdict.correct, verdict.answer, verdict.reason
    (False, '5', '"5" differs from "4"')
    """

    correct: bool | None
    """None if the rules cannot settle it."""
    answer: str | None
    """The text that was taken as the final answer, if there is one."""
    reason: str
    step: Step
    """The step that decided, or that gave up."""

    def __bool__(self) -> bool:
        return self.correct is True
