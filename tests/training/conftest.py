import pytest

from fairturn.judge import Score


def read_score(word):
    if word in ("failed", "undecided", "skipped"):
        return Score(status=word, reason=f"told to be {word}")
    return Score(value=float(word))


@pytest.fixture(scope="session")
def obedient():
    """A judge that gives the score that the completion spells: the outcome, then each turn's."""

    def obedient(rollout):
        outcome, *turns = map(read_score, rollout.final_text.split())
        return outcome.model_copy(update={"turns": turns})

    return obedient
