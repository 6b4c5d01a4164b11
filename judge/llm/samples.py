"""Which repeat of a question is being asked. It reaches LLM judges inside any combinator."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any, TypeVar

MOST_SAMPLES = 1000

T = TypeVar("T")
_SAMPLE = ContextVar("sample", default=0)


def current_sample() -> int | None:
    """None for the first, which so shares its cached verdicts with a judge on its own."""
    return _SAMPLE.get() or None


async def as_sample(number: int, work: Callable[..., Awaitable[T]], *arguments: Any) -> T:
    token = _SAMPLE.set(_SAMPLE.get() * MOST_SAMPLES + number)
    try:
        return await work(*arguments)
    finally:
        _SAMPLE.reset(token)
