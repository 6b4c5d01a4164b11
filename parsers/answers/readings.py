"""An answer read with the words around it, and in the notation of its language."""

from collections.abc import Callable

from .find.extract import Answer
from .reference import Reference
from .verdict import Verdict


def in_context(
    answer: Answer, prompt: str, reference: Reference, compare: Callable[[Answer], Verdict]
) -> Verdict:
    return compare(answer)
