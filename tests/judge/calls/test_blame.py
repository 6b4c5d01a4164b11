"""A fault of the server or of the set-up must not become a rollout's penalty."""

import asyncio
import json
import random
from collections import Counter

import diskcache
import pytest

from fairturn.judge import JudgeError, load
from fairturn.judge.calls.limits import ConcurrencyLimit

CALL = {"id": "c", "type": "function", "function": {"name": "look", "arguments": "{}"}}


def look() -> str:
    return "found"


@pytest.fixture
def many(answers):
    return lambda count: answers(*(f"answer {n}" for n in range(count)))


@pytest.fixture
def call(scripted):
    return scripted.completion(None, "tool_calls", tool_calls=[CALL])


def at_first(scripted, times, bad):
    tries = Counter()

    def script(prompt):
        tries[prompt] += 1
        return (
            bad()
            if "\nanswer " in prompt and tries[prompt] <= times
            else scripted.verdict("correct")
        )

    scripted.script = script


def test_a_stall_that_ends_costs_no_reward(scripted, answers, many):
    load(scripted.spec).run(answers("warm"))
    judge = load(scripted.spec | {"timeout": 1, "retries": 0})
    judge.run(answers("warm"))
    at_first(scripted, 1, scripted.stall)
    assert [s.value for s in judge.run(many(6))] == [1] * 6


@pytest.mark.parametrize(("retries", "value", "calls"), [(4, 1, 3), (1, None, 2)])
def test_a_useless_reply_is_asked_for_again_and_billed(scripted, many, retries, value, calls):
    at_first(scripted, 2, lambda: "{nope")
    [score] = load(scripted.spec | {"retries": retries}).run(many(1))
    assert (score.value, score.usage.calls, score.usage.input_tokens) == (value, calls, 100 * calls)


@pytest.mark.parametrize("bad", [{"reason": "none"}, {"verdict": "yes"}, "call"])
def test_no_valid_label_stops_the_run_and_is_not_kept(scripted, many, call, bad):
    tools = {"tools": [look], "max_steps": 1} if bad == "call" else {}
    judge, working = load(scripted.spec | tools | {"retries": 0}), scripted.script
    scripted.script = lambda _: call if tools else json.dumps(bad)
    with pytest.raises(JudgeError, match="nothing to read"):
        judge.run(many(40))
    scripted.script = working
    assert judge.run(many(1))[0].value == 1


def test_rejecting_every_tool_exchange_raises_but_one_result_does_not(scripted, many, call):
    judge = load(scripted.spec | {"tools": [look]})
    scripted.script = lambda last: call if "\nanswer " in last else (400, {})
    with pytest.raises(JudgeError, match="takes no tool results"):
        judge.run(many(1))
    scripted.script = lambda last: (400, {}) if "found" in last else scripted.verdict("correct")
    assert judge.run(many(1))[0].status == "undecided"


def test_with_tools_an_outage_fails_one_batch_and_stops_the_next(scripted, many):
    judge = load(scripted.spec | {"tools": [look], "retries": 0, "concurrency": 2})
    scripted.script = lambda _: (503, {})
    assert {s.status for s in judge.run(many(30))} == {"failed"}
    with pytest.raises(JudgeError, match="HTTP 503"):
        judge.run(many(30))


def test_a_fallbacks_missing_key_raises_before_any_outage(scripted, many):
    spare = {"model": "openai/spare", "base_url": scripted.url, "api_key_env": "UNSET_KEY"}
    with pytest.raises(JudgeError, match="set UNSET_KEY"):
        load(scripted.spec | {"fallbacks": [spare]}).run(many(1))


def test_scattered_throttling_leaves_the_window_open():
    async def enter(window, count):
        async with asyncio.timeout(5):
            for _ in range(count):
                await window.__aenter__()

    async def main():
        window = ConcurrencyLimit(64)
        await enter(window, 64)
        for number in range(1000):
            window.widen() if number % 20 else window.narrow(0)
        for _ in range(64):
            await window.__aexit__()
        await enter(window, 60)

    asyncio.run(main())


def statuses(scores):
    return [score.status for score in scores]


@pytest.mark.parametrize("garbled", [" ", "@@@ of of"])
@pytest.mark.parametrize("count", [1, 12])
def test_a_server_that_garbles_a_harmless_request_too_has_failed(scripted, many, garbled, count):
    scripted.script = lambda _: garbled
    scores = load(scripted.spec).run(many(count))
    assert statuses(scores) == ["failed"] * count
    assert "harmless request" in scores[0].reason


@pytest.mark.parametrize(
    "bad",
    [
        " ",
        "@@@ of of",
        (502, b"Bad Gateway"),
        (503, {"error": {"message": "engine on fire"}}),
        None,
        (403, {"error": {"message": "Input flagged by moderation"}}),
        (451, {"error": {"message": "Blocked"}}),
    ],
    ids=str,
)
@pytest.mark.parametrize(("good", "spoilt"), [(3, 1), (0, 1), (0, 40)])
def test_what_only_some_rollouts_meet_is_theirs(scripted, answers, bad, good, spoilt):
    scripted.script = lambda p: bad if "quokka" in p else scripted.verdict("correct")
    judge = load(scripted.spec | {"retries": 0})
    batch = answers(*(f"Paris {n}" for n in range(good)), *(f"quokka {n}" for n in range(spoilt)))
    for _ in range(2):
        assert statuses(judge.run(batch)) == ["scored"] * good + ["undecided"] * spoilt


def test_an_outage_that_begins_in_the_middle_of_a_batch_is_ours(scripted, many):
    scripted.script = lambda _: scripted.verdict("correct") if len(scripted.bodies) < 5 else None
    scores = load(scripted.spec | {"retries": 0, "concurrency": 1}).run(many(8))
    assert statuses(scores) == ["scored"] * 4 + ["failed"] * 4


def test_a_403_for_every_request_raises(scripted, many):
    scripted.script = lambda _: (403, {"error": {"message": "This key may not use the model"}})
    with pytest.raises(JudgeError, match=r"rejects every request.*api_key_env"):
        load(scripted.spec).run(many(4))


@pytest.mark.parametrize("code", ["bio_policy", "cyber_policy", "misalignment_policy_violation"])
@pytest.mark.parametrize(("status", "api"), [(400, "chat"), (200, "responses")])
def test_a_policy_code_is_a_refusal_and_costs_one_call(scripted, many, code, status, api):
    scripted.script = lambda _: (status, {"status": "failed", "error": {"code": code}})
    assert statuses(load(scripted.spec | {"api": api}).run(many(4))) == ["undecided"] * 4
    assert len(scripted.bodies) == 4


def test_an_unreadable_verdict_in_the_cache_is_asked_for_again(scripted, many, tmp_path):
    judge = load(scripted.spec | {"cache": str(tmp_path)})
    judge.run(many(1))
    [folder] = tmp_path.iterdir()
    with diskcache.Cache(folder) as cache:
        [key] = cache
        cache[key] = json.dumps(json.loads(cache[key]) | {"text": '{"grade": "fine"}'})
    again, cached = judge.run(many(1)) + judge.run(many(1))
    assert (again.value, again.usage.calls, cached.value, cached.usage.calls) == (1, 1, 1, 0)


def test_a_server_that_rejects_tools_raises_though_it_takes_other_requests(scripted, many):
    refusal = (400, {"error": {"message": "start the server with a tool parser"}})
    scripted.script = lambda _: (
        refusal if "tools" in scripted.bodies[-1] else scripted.verdict("correct")
    )
    plain = scripted.spec | {"concurrency": 1}
    assert statuses(load(plain).run(many(1))) == ["scored"]
    with pytest.raises(JudgeError, match="tool parser"):
        load(plain | {"tools": [look]}).run(many(3))


def test_a_server_that_garbles_every_request_of_one_judge_has_failed(scripted, many):
    assert statuses(load(scripted.spec).run(many(1))) == ["scored"]
    rubric = load(scripted.spec | {"type": "rubric", "criteria": ["It is polite."]})
    assert statuses(rubric.run(many(3))) == ["failed"] * 3


def test_a_server_that_babbles_up_to_the_limit_has_failed(scripted, many):
    scripted.script = lambda _: scripted.completion("@@@ of of", "length")
    assert statuses(load(scripted.spec).run(many(3))) == ["failed"] * 3


@pytest.mark.parametrize("bad", ["@@@", (502, b""), (403, {"error": "flagged"})], ids=str)
def test_a_rollout_that_got_through_by_luck_is_not_taken_for_harmless(scripted, answers, bad):
    dice = random.Random(0)
    good = scripted.verdict("correct")
    scripted.script = lambda prompt: bad if "quokka" in prompt and dice.random() < 0.85 else good
    judge = load(scripted.spec | {"retries": 0, "concurrency": 1})
    for step in range(4):
        found = statuses(judge.run(answers(*(f"quokka {step} {n}" for n in range(12)))))
        assert "failed" not in found


def test_a_deadline_that_passes_during_the_checks_makes_no_stall_neutral(scripted, answers):
    scripted.script = lambda p: scripted.stall() if "slow" in p else scripted.verdict("correct")
    judge = load(scripted.spec | {"timeout": 1, "retries": 0, "deadline": 2.5})
    judge.run(answers("Paris"))
    scores = judge.run(answers(*(f"{speed} {n}" for speed in ("quick", "slow") for n in range(6))))
    assert statuses(scores) == ["scored"] * 6 + ["undecided"] * 6
