"""Which repeat of a question is being asked. It reaches LLM judges inside any combinator."""

from collections.abc import Awaitable
from contextvars import ContextVar
from typing import TypeVar

MOST_SAMPLES = 1000

T = TypeVar("T")
_SAMPLE = ContextVar("sample", default=0)


def current_sample() -> int | None:
    """None for the first, which so shares its cached verdicts with a judge on its own."""
    return _SAMPLE.get() or None


async def as_sample(number: int, work: Awaitable[T]) -> T:
    token = _SAMPLE.set(_SAMPLE.get() * MOST_SAMPLES + number)
    try:
        return await work
    finally:
        _SAMPLE.reset(token)
