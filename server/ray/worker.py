"""What runs on any worker, and how its errors and warnings get back to the command."""

import asyncio
import logging
import os
import pickle
import threading
import traceback
from collections import deque
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from ..._support.extras import MissingExtraError
from ..._support.runtime import shared
from ...judge import JudgeError, SpecError
from ...parsers import DataError

T = TypeVar("T")

_CLEAR_ERRORS = (JudgeError, SpecError, DataError, MissingExtraError, OSError)
"""The errors that need no traceback."""

_MOST_MESSAGES = 100


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.waiting: deque[tuple[str, int, str]] = deque(maxlen=_MOST_MESSAGES)
        logger = logging.getLogger("fairturn")
        logger.addHandler(self)
        logger.setLevel(logging.INFO)
        logger.propagate = False

    def emit(self, record: logging.LogRecord) -> None:
        self.waiting.append((record.name, record.levelno, record.getMessage()))


def keep_messages() -> _Messages:
    """From now on, what the library logs in this process goes out with the next reply."""
    return shared("worker messages", _Messages)


def judging_loop() -> asyncio.AbstractEventLoop:
    """One loop for all of a worker's batches, which leaves Ray's own threads free."""
    return shared("judging loop", _start_loop)


def on_judging_loop(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(coroutine, judging_loop())


def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()

    def run() -> None:
        try:
            loop.run_forever()
        finally:  # A judge called sys.exit. Ray replaces a dead worker, but waits on a stuck one.
            os._exit(1)

    threading.Thread(target=run, name="fairturn-judging", daemon=True).start()
    return loop


def write_reply(result: object, error: Exception | None = None) -> bytes:
    """An error is a reply like any other, so Ray neither retries it nor wraps it."""
    handler = keep_messages()
    with handler.lock:  # pyright: ignore[reportOptionalContextManager]
        messages = list(handler.waiting)
        handler.waiting.clear()
    return pickle.dumps((result, error and _portable(error), messages))


def read_reply(reply: bytes) -> tuple[Any, Exception | None]:
    result, error, messages = pickle.loads(reply)
    for name, level, message in messages:
        logging.getLogger(name).log(level, "%s", message)
    return result, error


def start_fault(error: Exception) -> JudgeError:
    return JudgeError(f"a Ray worker cannot load the judge: {_portable(error)}")


def _portable(error: Exception) -> Exception:
    """The user's own exception class may not pickle, and a traceback never does."""
    for kind in _CLEAR_ERRORS:
        if isinstance(error, kind):
            return kind(str(error))
    return RuntimeError(f"on a Ray worker:\n{''.join(traceback.format_exception(error))}")
