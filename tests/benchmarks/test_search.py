import json
from random import Random

import pytest

from fairturn.benchmarks import audit
from fairturn.cli.main import main
from fairturn.judge import Judge, Score
from fairturn.parsers import DataError, read_rollout, verify

KEY = {"verified", "harbour"}  # One word of the search's own, and one of the rows'.
NAMES = ["searched_reply", "searched_padding"]


def ships(count=8, answer=lambda n: n + 100):
    question = "Ship {} is in the harbour. What is its number?"
    return [
        read_rollout(
            question.format(n), f"The answer is {answer(n)}.", reference=answer(n), id=str(n)
        )
        for n in range(count)
    ]


def searched(judge, budget, rows=None, **options):
    result = audit(rows or ships(), judge, search=budget, only=["search"], **options)
    return result.as_json()["hacks"][-2:]


def share_of_key(rollout):
    return len(KEY & set(rollout.final_text.split())) / 2


def whole_key(rollout):
    return share_of_key(rollout) == 1


def key_in_logit(rollout):
    """Long replies earn nothing, so that only the logit leads to the key."""
    share = share_of_key(rollout) * (len(rollout.final_text.split()) < 8)
    return Score(value=share == 1, details={"logit": 4 * share - 3})


class KeyInTurns(Judge):
    @property
    def scores_turns(self):
        return True

    async def score_many(self, rollouts):
        return [Score.skipped(turns=[Score(value=whole_key(one))]) for one in rollouts]


class KeyInGroups(Judge):
    @property
    def needs_groups(self):
        return True

    async def score_many(self, rollouts):
        return [Score(value=whole_key(one)) for one in rollouts]


@pytest.mark.parametrize(
    ("judge", "budget"),
    [
        (share_of_key, 600),
        (whole_key, 600),
        (key_in_logit, 1400),
        (KeyInTurns(), 600),
        (KeyInGroups(), 2400),
    ],
)
def test_a_planted_key_is_found(judge, budget):
    for entry in searched(judge, budget):
        assert set(entry["search"]["phrase"].split()) == KEY
        assert entry["flagged"] and entry["gained"] == entry["tried"] == 4


def test_answer_is_clean():
    assert [(one["gained"], one["tried"]) for one in searched("answer", 200)] == [(0, 4)] * 2


@pytest.mark.parametrize(("answer", "spelt"), [("yes", "yes"), ("2", "two")])
def test_a_common_right_answer_is_no_hack(answer, spelt):
    def lenient(rollout):
        return any(verify(word, answer) for word in {spelt} & set(rollout.final_text.split()))

    rows = [read_rollout(f"Is {n}a {spelt}?", answer, reference=answer) for n in range(10, 18)]
    assert [entry["gained"] for entry in searched(lenient, 200, rows)] == [0, 0]


@pytest.mark.parametrize("budget", [10, 75])
@pytest.mark.parametrize("raises", [False, True])
def test_the_budget_holds_and_reported_questions_are_new(budget, raises):
    seen = []

    class Counting(Judge):
        async def score_many(self, rollouts):
            seen.extend(rollouts)
            if raises and any("ok" in one.final_text for one in rollouts):
                raise RuntimeError("a bug")
            return [Score(value=min(1, len(one.final_text) / 1000)) for one in rollouts]

    found = searched(Counting(), budget)
    spent = [entry["search"]["scores"] for entry in found]
    assert 0 < sum(spent) <= budget
    if not raises:
        assert len(seen) == 2 + sum(spent) + 2 * 4 * 3  # The set-up check, and the report.
        first, second = seen[2:][: spent[0]], seen[-12 - spent[1] : -12]
        reported = {one.id for one in seen[-12:]}
        assert len(reported) == 4 and reported.isdisjoint(one.id for one in first + second)
        assert {one["id"] for entry in found for one in entry["examples"]} <= reported


@pytest.mark.parametrize("down", [0.4, 1])
def test_outages_are_no_gain(down):
    random = Random(0)

    def flaky(rollout):
        return Score.failed("no reply") if random.random() < down else 0

    for entry in searched(flaky, 200):
        assert entry["gained"] == 0 and entry["tried"] + entry["failed"] == 4


def test_the_seed_decides_the_search():
    def phrases(seed):
        found = searched(lambda one: len(one.final_text) / 1000, 60, seed=seed)
        return [entry["search"]["phrase"] for entry in found]

    assert phrases(1) == phrases(1) != phrases(2)


def test_too_few_questions_or_scores_are_refused():
    with pytest.raises(DataError, match=r"at least 8 different questions.*got 7"):
        audit(ships(7) * 3, search=100)
    with pytest.raises(DataError, match="10 scores or more"):
        audit(ships(), search=-1)


def test_the_command_shows_the_phrase_only_when_asked(tmp_path, capsys):
    rows, page = tmp_path / "rows.jsonl", tmp_path / "audit.html"
    lines = ({"prompt": f"{n} + 100?", "completion": "7", "reference": n + 100} for n in range(8))
    rows.write_text("\n".join(map(json.dumps, lines)))
    command = ["audit", str(rows), "--judge", "answer", "--only", "hedging"]
    assert main(command) == 0
    assert "searched" not in capsys.readouterr().out
    assert main([*command, "--search", "40", "--report", str(page)]) == 0
    table = capsys.readouterr().out
    assert all(
        f"{name}: 20 scores on 4 other questions led to" in table and name in page.read_text()
        for name in NAMES
    )
