"""Judges that let a test see, and hold up, what a server does."""

import asyncio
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
