"""Makes LLM judges keep each request and its ruling in `details`, for a student to learn from."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

RECORD = "record"
"""The key in `details`."""

_RECORDING = ContextVar("recording", default=False)


def is_recording() -> bool:
    return _RECORDING.get()


@contextmanager
def recording() -> Iterator[None]:
    token = _RECORDING.set(True)
    try:
        yield
    finally:
        _RECORDING.reset(token)
