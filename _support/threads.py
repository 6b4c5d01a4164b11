"""Runs blocking code that may never return."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def in_daemon_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but work that hangs delays neither other work nor Python's exit.

    Cancelling ends the wait, and leaves the work running.
    """
    done: Future[T] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(call_for_future(work))
        except BaseException as error:
            done.set_exception(error)

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=[run], name="fairturn-call", daemon=True).start()
    return await asyncio.wrap_future(done)


def call_for_future(work: Callable[[], T]) -> T:
    """An asyncio future cannot hold `StopIteration`, and would never finish."""
    try:
        return work()
    except StopIteration as error:
        raise RuntimeError("StopIteration") from error
