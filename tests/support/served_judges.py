"""Judges that let a test see, and hold up, what a server does."""

import time
from pathlib import Path

from fairturn.judge import Judge, Score


def held(rollout):
    """Blocks its event loop until the file in the row's `until` column exists."""
    while "until" in rollout.meta and not Path(rollout.meta["until"]).exists():
        time.sleep(0.01)
    return 1 / len(rollout.final_text)


class Quits(Judge):
    async def score(self, rollout):
        if rollout.final_text == "exit":
            raise SystemExit
        return Score(value=1)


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
