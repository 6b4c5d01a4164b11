"""Backing off, rate limits, deadlines, the spending cap and fallback models."""

import threading
import time

import pytest

from fairturn.judge import JudgeError, SpecError, load

DOLLAR_A_CALL = {"input": 0, "output": 100_000}  # The scripted server writes 10 tokens.


@pytest.fixture
def many(answers):
    return lambda count, start=0: answers(*(f"answer {n}" for n in range(start, start + count)))


def test_concurrency_backs_off_to_what_the_server_takes(scripted, many):
    room = threading.Semaphore(4)

    def script(_):
        if not room.acquire(blocking=False):
            return 429, {}
        time.sleep(0.02)
        room.release()
        return scripted.verdict("correct")

    scripted.script = script
    scores = load(scripted.spec | {"concurrency": 32}).run(many(100))
    assert [s.value for s in scores] == [1] * 100
    assert len(scripted.bodies) < 170


def test_retry_after_holds_back_other_requests_too(scripted, many):
    times = []

    def script(_):
        times.append(time.monotonic())
        return (429, {}, {"Retry-After": 1}) if len(times) == 1 else scripted.verdict("correct")

    scripted.script = script
    load(scripted.spec | {"concurrency": 1, "retries": 0}).run(many(2))
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize("limit", [{"requests_per_minute": 600}, {"tokens_per_minute": 66_000}])
def test_a_rate_limit_spreads_requests_out(scripted, many, limit):
    load(scripted.spec).run(many(1, start=99))  # Loads the SDK.
    start = time.monotonic()
    scores = load(scripted.spec | limit).run(many(11))  # Ten a second, at 110 tokens each.
    assert time.monotonic() - start >= 0.9
    assert [s.value for s in scores] == [1] * 11


def test_a_deadline_keeps_what_came_and_fails_the_rest(scripted, answers):
    load(scripted.spec).run(answers("warm"))
    scripted.script = lambda p: scripted.stall() if "slow" in p else scripted.verdict("correct")
    judge = load(scripted.spec | {"deadline": 1, "concurrency": 1})
    scores = judge.run(answers("Paris", "slow", "queued"))
    assert [s.status for s in scores] == ["scored", "failed", "failed"]
    assert "deadline of 1 s" in scores[2].reason


def test_the_cap_stops_the_run_and_what_was_paid_for_is_kept(scripted, many):
    judge = load(scripted.spec | {"price": DOLLAR_A_CALL, "max_cost": 4.5})
    with pytest.raises(JudgeError, match=r"max_cost is \$4.5, and \$5 is spent"):
        judge.run(many(50))
    assert len(scripted.bodies) == 5
    assert [s.value for s in judge.run(many(5))] == [1] * 5


def test_a_cap_is_refused_if_any_price_is_unknown(scripted, many):
    backup = {"model": "openai/backup", "base_url": scripted.url}
    for extra in ({}, {"price": DOLLAR_A_CALL, "fallbacks": [backup]}):
        with pytest.raises(JudgeError, match="max_cost needs the price"):
            load(scripted.spec | extra | {"max_cost": 1}).run(many(1))
    assert scripted.bodies == []


def test_a_fallback_judges_while_the_model_is_down(scripted, many):
    down = {"openai/scripted"}
    scripted.script = lambda _: (
        (503, {})
        if f"openai/{scripted.bodies[-1]['model']}" in down
        else scripted.verdict("correct")
    )
    backup = {"model": "openai/backup", "base_url": scripted.url}
    judge = load(scripted.spec | {"retries": 0, "concurrency": 1, "fallbacks": [backup]})
    assert load(judge.model_dump(mode="json")) == judge
    assert [(s.value, s.details["fallback"]) for s in judge.run(many(8))] == [
        (1, "openai/backup")
    ] * 8
    scripted.bodies.clear()
    assert [s.value for s in judge.run(many(8, start=8))] == [1] * 8
    assert {body["model"] for body in scripted.bodies} == {"backup"}
    down.add("openai/backup")
    assert {s.status for s in judge.run(many(20, start=16))} == {"failed"}
    with pytest.raises(JudgeError, match="HTTP 503"):
        judge.run(many(20, start=16))


def test_a_fallback_hides_no_bad_key_and_is_checked_on_load(scripted, many):
    scripted.script = lambda _: (401, {})
    backup = {"model": "openai/backup", "base_url": scripted.url}
    with pytest.raises(JudgeError, match="HTTP 401"):
        load(scripted.spec | {"fallbacks": [backup]}).run(many(1))
    assert len(scripted.bodies) == 1
    with pytest.raises(SpecError, match="unknown provider"):
        load(scripted.spec | {"fallbacks": ["opnai/backup"]})
