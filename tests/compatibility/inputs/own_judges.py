"""A user's own judges."""

from fairturn.judge import Judge, Score, load


class Short(Judge):
    limit: int = 20
    credit: float = 1.0

    async def score(self, rollout):
        return Score(value=self.credit * (len(rollout.final_text) <= self.limit))


class OwnAnswer(type(load("answer"))):
    note: str = "mine"


def share_of_good(rollout):
    words = rollout.final_text.split()
    return (1 + words.count("good")) / (2 + len(words))


def look_up(place: str) -> str:
    """Where a place is."""
    return place
