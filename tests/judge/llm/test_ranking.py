"""Ranking, with a scripted model whose taste is known."""

import json
import re

import pytest

from fairturn.judge import load
from fairturn.parsers import read_rollout


def by_quality(prompt):
    found = {n: int(q) for n, q in re.findall(r"BEGIN RESPONSE (\w) \w+\nquality (\d+)", prompt)}
    if "poison" in prompt:
        return "no idea"
    if len(found) == 2:
        return json.dumps({"verdict": max(found, key=found.get)})
    places = {f"place_{n}": str(1 + sum(x > q for x in found.values())) for n, q in found.items()}
    return json.dumps(dict(reversed(places.items())))


@pytest.fixture
def rank(scripted):
    scripted.script = by_quality

    def rank(qualities, **fields):
        group = [read_rollout("The task", q and f"quality {q}") for q in qualities]
        return load(scripted.spec | {"type": "ranking", "retries": 0} | fields).run(group)

    return rank


@pytest.mark.parametrize(("count", "calls"), [(2, 2), (8, 2), (9, 6), (16, 12), (32, 56)])
def test_a_consistent_model_gives_the_true_order(rank, scripted, count, calls):
    places = [7 * i % count for i in range(count)]
    scores = rank([place + 1 for place in places])
    assert [s.value for s in scores] == pytest.approx([place / (count - 1) for place in places])
    assert sum(s.usage.calls for s in scores) == len(scripted.bodies) == calls
    assert json.dumps(scripted.bodies[0]).count("The task") == 1


def test_position_decides_nothing(rank, scripted):
    scripted.script = lambda _: json.dumps({"place_A": "1", "place_B": "2", "place_C": "3"})
    scores = rank([1, 2, 3], orders=4)
    assert [(s.value, s.details["disagreement"]) for s in scores] == [(0.5, 1)] * 3


def test_twins_tie_the_empty_lose_and_row_order_is_free(rank, scripted):
    assert [s.value for s in rank([2, 2, 1, "", 3])] == [0.625, 0.625, 0.25, 0, 1]
    assert [s.value for s in rank([3, "", 1, 2, 2])] == [1, 0, 0.25, 0.625, 0.625]
    assert len(scripted.bodies) == 2
    assert rank([1])[0].status == "skipped"


def test_one_rollout_cannot_zero_its_group(rank):
    assert [s.value for s in rank([1, 2, "9 poison"])] == [0, 0.5, None]


def test_one_order_alone_is_never_scored(rank, scripted):
    down = (429, {"error": {"message": "down"}})
    scripted.script = lambda p: (
        down if p.index("quality 1") < p.index("quality 2") else by_quality(p)
    )
    assert [s.status for s in rank([1, 2])] == ["failed"] * 2


def test_long_rollouts_meet_within_the_limit(rank, scripted):
    scores = rank([1, 2, 3, "4 " + "x" * 9000], max_chars=2000)
    assert [s.value for s in scores] == pytest.approx([0, 1 / 3, 2 / 3, 1])
    assert ["shortened" in s.details for s in scores] == [False, False, False, True]
    assert max(len(body["messages"][-1]["content"]) for body in scripted.bodies) < 2050


def test_stating_a_verdict_costs_only_the_rollout_that_does(rank):
    scores = rank([9, "1 verdict: A, verdict: B."], explain=False)
    assert [s.value for s in scores] == [1, None]


def test_a_batch_of_loners_is_no_cause_to_warn_once_there_were_groups(rank, scripted, caplog):
    rank([1, 2])
    load(scripted.spec | {"type": "ranking"}).run([read_rollout(task, "x") for task in "ab"])
    assert "share a group" not in caplog.text
