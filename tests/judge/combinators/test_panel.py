import pytest

from fairturn.judge import load


@pytest.mark.parametrize(
    ("votes", "mean", "vote"),
    [
        ("1,1,1,0", "0.75", "1"),
        ("1,1,0,0", "0.5", "0"),
        ("1,undecided,undecided,undecided", "0.25", "0"),
        ("undecided,undecided,undecided,skipped", "undecided", "undecided"),
        ("1,1,1,failed", "failed", "1"),
        ("1,1,0,failed", "failed", "failed"),
        ("1,skipped,skipped,skipped", "1", "1"),
        ("1 0 1,1 0 1,1 1 1,1 0 0", "1 0.25 0.75", "1 0 1"),
    ],
)
def test_mean_and_vote(told, verdict, votes, mean, vote):
    meta = dict(zip("abcd", votes.split(","), strict=True))
    spec = {"type": "panel", "judges": [told(column=c, turns=" " in votes) for c in meta]}
    assert (verdict(spec, **meta), verdict(spec | {"by": "vote"}, **meta)) == (mean, vote)


def test_samples_are_asked_and_cached_apart(scripted, answers):
    labels = iter(["correct", "incorrect", "correct"])
    scripted.script = lambda _: scripted.verdict(next(labels))
    inner = {"type": "cascade", "judges": [scripted.spec]}
    panel = load({"type": "panel", "judges": [inner], "samples": 3})
    [first], [again] = panel.run(answers("Paris")), panel.run(answers("Paris"))
    assert first.value == again.value == pytest.approx(2 / 3)
    assert first.details["disagreement"] == pytest.approx(2 / 3)
    assert (first.usage.calls, again.usage.cache_hits) == (3, 3)
