import pytest

from fairturn.judge import Judge, Score, Usage, load
from fairturn.parsers import read_rollout


def read_score(word, **fields):
    if word.isalpha():
        return Score(status=word, reason=f"told to be {word}", **fields)
    return Score(value=float(word), **fields)


class Told(Judge):
    """Gives the score that a column spells: the outcome, then each turn's. Costs one call."""

    column: str
    turns: bool = False
    groups: bool = False

    @property
    def name(self):
        return self.column

    @property
    def scores_turns(self):
        return self.turns

    @property
    def needs_groups(self):
        return self.groups

    async def score(self, rollout):
        outcome, *turns = rollout.meta[self.column].split()
        return read_score(outcome, turns=[read_score(t) for t in turns], usage=Usage(calls=1))


@pytest.fixture(scope="session")
def told():
    return Told


@pytest.fixture(scope="session")
def row():
    """A rollout of two turns, with these columns."""
    messages = [
        {"role": "assistant", "content": "Which one?"},
        {"role": "user", "content": "The first."},
        {"role": "assistant", "content": "Done."},
    ]
    return lambda group=None, **meta: read_rollout("Do it.", messages, group=group, meta=meta)


@pytest.fixture(scope="session")
def verdict(row):
    """A judge's score for one row, spelt as `Told` reads it."""

    def verdict(spec, **meta):
        [score] = load(spec).run([row(**meta)])
        scores = (score, *score.turns)
        return " ".join(s.status if s.value is None else f"{s.value:g}" for s in scores)

    return verdict
