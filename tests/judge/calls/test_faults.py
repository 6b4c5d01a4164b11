"""Whose fault it is decides between raising, `failed` and `undecided`."""

import random
import re
import socket
import time
import traceback
from collections import Counter

import pytest

from fairturn.judge import JudgeError, Score, load

DOWN = (503, {"error": {"message": "engine on fire"}})


def error(status, message="no", **fields):
    return status, {"error": {"message": message, **fields}}


def numbered(count, start=0):
    return [f"answer {n}" for n in range(start, start + count)]


def statuses(scores):
    return [score.status for score in scores]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (error(401), "no key was sent"),
        (error(404, code="model_not_found"), "model's name"),
        (error(429, type="insufficient_quota"), "quota is spent"),
        (error(400, "Unsupported parameter: 'temperature'"), "temperature"),
    ],
)
def test_a_fault_of_set_up_raises_without_a_retry(scripted, answers, response, message):
    scripted.script = lambda _: response
    with pytest.raises(JudgeError, match=message):
        load(scripted.spec).run(answers("Paris"))
    assert len(scripted.bodies) == 1


def test_a_key_goes_only_where_the_spec_names_it(scripted, answers, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: hunter2\nauthorization: hunter2")
    load(scripted.spec).run(answers("Paris"))
    assert "hunter2" not in str(scripted.headers[0])
    load(scripted.spec | {"api_key_env": "OPENAI_API_KEY"}).run(answers("Lyon"))
    assert scripted.headers[1]["Authorization"] == "Bearer hunter2"


def test_a_missing_or_bad_key_raises_unseen_and_can_be_put_right(scripted, answers, monkeypatch):
    judge = load(scripted.spec | {"api_key_env": "JUDGE_KEY"})
    with pytest.raises(JudgeError, match="set JUDGE_KEY"):
        judge.run(answers("Paris"))
    monkeypatch.setenv("JUDGE_KEY", "hunter2")
    scripted.script = lambda _: error(401, "hunter2 is not a key")
    with pytest.raises(JudgeError, match="check the key in JUDGE_KEY") as raised:
        judge.run(answers("Paris"))
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    monkeypatch.setenv("JUDGE_KEY", "better")
    scripted.script = lambda _: scripted.verdict("correct")
    assert judge.run(answers("Paris"))[0].value == 1
    assert scripted.headers[-1]["Authorization"] == "Bearer better"


def test_every_passing_fault_is_retried(scripted, answers):
    cut = (200, b'{"choi', {"Content-Length": 99})
    faults = [error(429), error(500), error(529), None, (200, b"<html>"), (200, {}), cut, "stall"]
    count, seen = len(faults), set()

    def script(prompt):
        if prompt in seen:
            return scripted.verdict("correct")
        seen.add(prompt)
        fault = faults.pop()
        return scripted.stall() if fault == "stall" else fault

    scripted.script = script
    scores = load(scripted.spec | {"timeout": 2}).run(answers(*numbered(count)))
    assert [(s.value, s.usage.calls) for s in scores] == [(1, 2)] * count


def test_retry_after_is_honoured_unless_it_is_very_long(scripted, answers):
    times = []
    scripted.script = lambda _: times.append(time.monotonic()) or (429, {}, {"Retry-After": 1})
    load(scripted.spec | {"retries": 1}).run(answers("Paris"))
    assert times[1] - times[0] >= 1
    scripted.script = lambda _: (429, {}, {"Retry-After": 3600})
    [score] = load(scripted.spec).run(answers("Paris"))
    assert (score.status, score.usage.calls) == ("failed", 1)


def test_what_the_policy_can_cause_is_undecided(scripted, answers):
    responses = {
        "one": error(400, "This model's maximum context length is 8 tokens"),
        "two": error(400, code="content_filter"),
        "three": error(400, "something about this text"),
        "four": scripted.completion(scripted.verdict("correct"), finish="length"),
        "five": scripted.completion(None, refusal="I cannot"),
        "fine": scripted.verdict("correct"),
    }
    scripted.script = lambda prompt: next(r for k, r in responses.items() if f"\n{k}\n" in prompt)
    scores = load(scripted.spec).run(answers(*responses))
    assert statuses(scores) == ["undecided"] * 5 + ["scored"]


def test_a_time_out_is_the_rollouts_only_while_other_calls_succeed(scripted, answers):
    judge = load(scripted.spec | {"timeout": 1, "retries": 0})
    scripted.script = lambda p: scripted.stall() if "slow" in p else scripted.verdict("correct")
    assert statuses(judge.run(answers("slow", "Paris"))) == ["undecided", "scored"]
    assert statuses(judge.run(answers("slow alone"))) == ["undecided"]
    scripted.script = lambda _: scripted.stall()
    assert statuses(judge.run(answers("Lyon"))) == ["failed"]


def test_a_server_that_is_not_listening_fails_and_is_no_time_out(scripted, answers):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        [score] = load(scripted.spec | {"base_url": url, "retries": 0}).run(answers("Paris"))
    assert score.status == "failed"
    assert "connection failed" in score.reason


def test_an_outage_fails_one_batch_stops_the_next_and_can_end(scripted, answers):
    judge, working = load(scripted.spec | {"retries": 0, "concurrency": 4}), scripted.script
    judge.run(answers(*numbered(30, start=1000)))
    scripted.script = lambda _: DOWN
    assert statuses(judge.run(answers(*numbered(300)))) == ["failed"] * 300
    assert len(scripted.bodies) < 30 + 40
    for _ in range(2):
        with pytest.raises(JudgeError, match="engine on fire"):
            judge.run(answers("Paris"))
    scripted.script = working
    assert statuses(judge.run(answers(*numbered(30)))) == ["scored"] * 30


def test_rows_that_other_judges_decide_do_not_hide_a_dead_one(scripted, answers):
    def easy(rollout):
        return 1.0 if rollout.final_text == "Paris" else Score.undecided("prose")

    judge = load({"type": "cascade", "judges": [easy, scripted.spec | {"retries": 0}]})
    scripted.script = lambda _: DOWN
    batch = answers(*["Paris"] * 50, "the city of light")
    for _ in range(5):
        assert judge.run(batch)[-1].status == "failed"
    with pytest.raises(JudgeError, match="engine on fire"):
        judge.run(batch)


def test_a_provider_that_takes_only_a_trickle_stops_the_run(scripted, answers):
    judge = load(scripted.spec | {"retries": 0, "concurrency": 1})
    scripted.script = lambda _: scripted.verdict("correct") if len(scripted.bodies) <= 3 else DOWN
    assert statuses(judge.run(answers(*numbered(12)))).count("failed") == 9
    scripted.bodies.clear()
    with pytest.raises(JudgeError, match="9 of the last 9 calls failed"):
        judge.run(answers(*numbered(12, start=12)))


OVERFLOW = error(400, "This model's maximum context length is 8 tokens")


@pytest.mark.parametrize(
    ("response", "status"),
    [("", "failed"), ("I think so", "failed"), (OVERFLOW, "undecided"), ("cut", "undecided")],
)
def test_a_model_that_gives_nothing_to_read_stops_the_run(scripted, answers, response, status):
    judge, working = load(scripted.spec), scripted.script
    scripted.script = lambda _: (
        scripted.completion("{", "length") if response == "cut" else response
    )
    for text in numbered(31):
        assert statuses(judge.run(answers(text))) == [status]
    with pytest.raises(JudgeError, match="32 of the last 32 requests"):
        judge.run(answers("one more"))
    scripted.script = working
    assert judge.run(answers("answer 0"))[0].value == 1


def test_one_long_group_does_not_stop_a_run_but_a_short_context_does(scripted, answers):
    judge = load(scripted.spec)
    scripted.script = lambda p: OVERFLOW if "\nanswer " in p else scripted.verdict("correct")
    assert statuses(judge.run(answers(*numbered(128)))) == ["undecided"] * 128
    with pytest.raises(JudgeError, match="overflowed the context"):
        judge.run(answers(*numbered(128, start=128)))


def test_a_server_error_that_one_request_always_causes_is_undecided(scripted, answers):
    judge = load(scripted.spec | {"retries": 0})
    scripted.script = lambda p: error(500) if "poison" in p else scripted.verdict("correct")
    assert statuses(judge.run(answers("poison"))) == ["undecided"]
    group = [f"poison {n}" for n in range(30)]
    for _ in range(2):
        assert statuses(judge.run(answers("Paris", *group))) == ["scored"] + ["undecided"] * 30


def test_random_server_errors_are_not_blamed_on_the_rollout(scripted, answers):
    judge, dice = load(scripted.spec | {"retries": 0, "concurrency": 1}), random.Random(0)
    scripted.script = lambda _: error(500) if dice.random() < 0.3 else scripted.verdict("correct")
    scores = [s for n in range(10) for s in judge.run(answers(*numbered(10, start=10 * n)))]
    assert set(statuses(scores)) == {"scored", "failed"}


def test_two_thousand_rollouts_come_through_a_fifth_of_faults(scripted, answers):
    tries, met = Counter(), Counter()
    faults = {
        "429": error(429),
        "500": error(500),
        "529": error(529),
        "dropped": None,
        "stall": None,
        "torn body": (200, b'{"choi', {"Content-Length": 99}),
        "invalid body": (200, b"<html>"),
        "cut-off reply": scripted.completion('{"verdict": "correct"', finish="length"),
        "invalid reply": '{"verdict": correct',
    }

    def script(prompt):
        number = int(found[1]) if (found := re.search(r"\nanswer (\d+)\n", prompt)) else -1
        tries[number] += 1
        dice = random.Random(f"{number} {tries[number]}")
        fault = dice.choice(list(faults)) if dice.random() < 0.2 else "none"
        met[fault] += 1
        if fault == "none":
            return scripted.verdict("incorrect" if number % 3 else "correct", f"n{number}")
        return scripted.stall() if fault == "stall" else faults[fault]

    scripted.script = script
    judge = load(scripted.spec | {"timeout": 2, "concurrency": 128})
    scores = judge.run(answers(*numbered(2000)))
    assert len(scores) == 2000
    assert min(met[fault] for fault in faults) > 20
    for number, score in enumerate(scores):
        if score.status == "scored":
            assert (score.value, score.reason) == (number % 3 == 0, f"n{number}")
    assert statuses(scores).count("undecided") <= 2
    assert statuses(scores).count("failed") <= 2
