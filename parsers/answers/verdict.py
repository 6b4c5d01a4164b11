"""What the verifier says about one completion."""

from dataclasses import dataclass
from typing import Literal

Step = Literal["extract", "exact", "parse", "evaluate", "sympy"]
Finding = tuple[bool | None, Step, str]
"""Whether an answer matches one reference, which step decided, and why."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """The result of `verify`. It is truthy only if the answer is right.

    >>> from fairturn.parsers import verify
    >>> verdict = verify("The answer is 5.", "4")
    >>> verdict.correct, verdict.answer, verdict.reason
    (False, '5', '"5" differs from "4"')
    """

    correct: bool | None
    """True if the answer is right, False if it is wrong, and None if the rules cannot tell."""
    answer: str | None
    """The text that was taken as the final answer, if there is one."""
    reason: str
    """Why the verifier gave this verdict, in words."""
    step: Step
    """The step that decided, or that gave up. The steps run in this order:

    - `extract` finds the answer in the visible text, without looking at the reference's value.
    - `exact` compares text, option letters, integers and fractions.
    - `parse` reads both sides into trees, and compares their shapes.
    - `evaluate` computes both at fixed positive and negative points, exactly or to 50 digits.
    - `sympy` settles limits, integrals and long sums, in a separate process with a deadline.
    """

    def __bool__(self) -> bool:
        return self.correct is True
