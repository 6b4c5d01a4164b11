"""Event loops and per-process resources, safe across threads and forks.

Judges run on the caller's loop, or on one that `run_sync` keeps for the calling thread.
An async client belongs to one loop for life, so all clients live on one background loop,
which `on_io_loop` reaches from any other.
"""

import asyncio
import atexit
import contextvars
import os
import threading
import weakref
from collections.abc import Callable, Coroutine, Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_CLEAN_UP_SECONDS = 5

_resources: dict[Hashable, Any] = {}
_opening: dict[Hashable, threading.Lock] = {}
_this_thread = threading.local()
# Closing a parent's loop or socket in a forked child would break it for the parent too.
_inherited: list[object] = []


def shared(key: Hashable, open_resource: Callable[[], T]) -> T:
    """This process's one resource for `key`, opened on first use."""
    if key not in _resources:
        with _opening.setdefault(key, threading.Lock()):
            if key not in _resources:
                _resources[key] = open_resource()
    return _resources[key]


def _forget_parent() -> None:
    global _this_thread
    _inherited.extend([dict(_resources), _this_thread])
    _resources.clear()
    _opening.clear()
    _this_thread = threading.local()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parent)


class _ThreadLoop:
    """A thread's own loop. It outlasts a call, since users' async clients are tied to it."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.stand_in = ThreadPoolExecutor(1, thread_name_prefix="fairturn-run")
        weakref.finalize(self, self._close, self.loop, os.getpid())

    @staticmethod
    def _close(loop: asyncio.AbstractEventLoop, owner: int) -> None:
        if os.getpid() != owner:
            _inherited.append(loop)
        elif not loop.is_running():
            loop.close()


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end from any thread, even one whose own loop is running."""
    if not hasattr(_this_thread, "own"):
        _this_thread.own = _ThreadLoop()
    own: _ThreadLoop = _this_thread.own
    if _running_loop() is not None:
        return _run_in(own.stand_in, coroutine)
    task = own.loop.create_task(coroutine)
    try:
        return own.loop.run_until_complete(task)
    finally:
        if task.cancel():  # Interrupted: leave no work behind that the next call would resume.
            own.loop.run_until_complete(asyncio.gather(task, return_exceptions=True))


def _run_in(thread: ThreadPoolExecutor, coroutine: Coroutine[Any, Any, T]) -> T:
    started: Future[Any] = Future()

    async def work() -> T:
        started.set_result(asyncio.current_task())
        return await coroutine

    def cancel(_: object) -> None:
        task = started.result()
        task.get_loop().call_soon_threadsafe(task.cancel)

    try:
        return thread.submit(contextvars.copy_context().run, run_sync, work()).result()
    except KeyboardInterrupt:  # As in a notebook: the next call must not queue behind this one.
        started.add_done_callback(cancel)
        raise


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def start_loop(name: str) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()

    def run() -> None:
        while True:
            # The task that raised one of these has it too, and the others must go on.
            with suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()

    threading.Thread(target=run, name=name, daemon=True).start()
    return loop


def io_loop() -> asyncio.AbstractEventLoop:
    """The loop that owns this process's clients. Nothing may block it."""
    return shared("io loop", lambda: start_loop("fairturn-io"))


def close_at_exit(client: Any) -> None:
    """For a client on the I/O loop. A forked child leaves its parent's clients open."""
    owner = os.getpid()

    def close() -> None:
        if os.getpid() == owner:
            with suppress(Exception):
                asyncio.run_coroutine_threadsafe(client.close(), io_loop()).result(timeout=2)

    atexit.register(close)


async def on_io_loop(coroutine: Coroutine[Any, Any, T]) -> T:
    """Await a coroutine on the loop that owns the clients.

    Cancelling reaches it, and waits for its clean-up, which could not run once Python is exiting.
    """
    loop = io_loop()
    if _running_loop() is loop:
        return await coroutine
    tasks: list[asyncio.Task[T]] = []
    ended: Future[asyncio.Task[T]] = Future()

    def start() -> None:
        tasks.append(loop.create_task(coroutine))
        tasks[0].add_done_callback(ended.set_result)

    loop.call_soon_threadsafe(start)
    waiting = asyncio.wrap_future(ended)
    try:
        return (await asyncio.shield(waiting)).result()
    except asyncio.CancelledError:
        loop.call_soon_threadsafe(lambda: tasks[0].cancel())
        await asyncio.wait([waiting], timeout=_CLEAN_UP_SECONDS)
        if waiting.done() and not tasks[0].cancelled():
            tasks[0].exception()  # Nobody wants it now, and asyncio would log it.
        raise


async def gather(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run coroutines together, in order. The first error cancels the rest and is raised as is."""
    tasks = [asyncio.ensure_future(coroutine) for coroutine in coroutines]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise
