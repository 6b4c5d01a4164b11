"""Judges that let a test see, and hold up, what a server does."""

import asyncio
import multiprocessing
import re
import signal
import time
from pathlib import Path

from fairturn.judge import Judge, Score

ERRORS = {"exit": SystemExit, "interrupt": KeyboardInterrupt, "cancel": asyncio.CancelledError}
ODD = {"huge": {"x": 9**9999}, "keyed": {"x": {(1, 2): 3}}, "code": {"x": print}}


def held(rollout):
    """Blocks its event loop until the file in the row's `until` column exists."""
    while "until" in rollout.meta and not Path(rollout.meta["until"]).exists():
        time.sleep(0.01)
    return 1 / len(rollout.final_text)


async def held_awaiting(rollout):
    return await asyncio.to_thread(held, rollout)


class Held(Judge):
    async def score(self, rollout):
        time.sleep(rollout.meta.get("seconds", 0))
        return Score(value=held(rollout))


def backtracks(rollout):
    """Keeps the interpreter's lock, so that no other thread runs."""
    Path(rollout.meta["started"]).touch()
    return bool(re.match("(a+)+b", "a" * 100))


def ends_a_child(rollout):
    """Gives 1 if SIGTERM ends a forked process."""
    fork = multiprocessing.get_context("fork")
    running = fork.Event()
    child = fork.Process(target=lambda: (running.set(), time.sleep(20)))
    child.start()
    running.wait()
    child.terminate()
    child.join()
    return child.exitcode == -signal.SIGTERM


class Quits(Judge):
    """Does what a judge that runs the policy's code might."""

    async def score(self, rollout):
        if error := ERRORS.get(rollout.final_text):
            raise error
        signal.signal(signal.SIGALRM, signal.SIG_IGN)  # Only the main thread may.
        return Score(value=1, details=ODD.get(rollout.final_text, {}))


class Mates(Judge):
    """Tells which rollouts it saw in each one's group."""

    @property
    def needs_groups(self):
        return True

    async def score_many(self, rollouts):
        return [
            Score(value=1, reason=" ".join(m.final_text for m in rollouts if m.group == one.group))
            for one in rollouts
        ]
