"""A tool that is down is our failure. One that only rejects its arguments is not."""

import urllib.error

import pytest

from fairturn.judge import JudgeError, load
from fairturn.training import reward_function


@pytest.fixture
def judge_with(scripted, calling):
    """A judge that looks up the rollout's last word, and pays only what the tool confirms."""

    def script(last):
        if last.startswith("BEGIN RESULT"):
            return scripted.verdict("incorrect" if "Error" in last else "correct")
        return calling(("look_up", {"word": last.split("\nEND RESPONSE")[0].split()[-1]}))

    scripted.script = script
    return lambda look_up: load(scripted.spec | {"tools": [look_up], "cache": False})


def unavailable():
    return urllib.error.HTTPError("http://atlas.test", 503, "Service Unavailable", {}, None)


@pytest.mark.parametrize("error", [unavailable, ConnectionRefusedError])
def test_a_tool_that_is_down_fails_the_rollout_and_then_stops_the_run(judge_with, answers, error):
    def look_up(word: str) -> str:
        raise error()

    judge = judge_with(look_up)
    [score] = judge.run(answers("Paris"))
    assert score.status == "failed"
    assert "look_up is down" in score.reason
    with pytest.raises(JudgeError, match="look_up is down"):
        judge.run(answers(*"abcdef"))


@pytest.mark.parametrize("error", [KeyError, unavailable])
def test_an_error_that_one_argument_causes_is_told_to_the_judge(judge_with, answers, error):
    def look_up(word: str) -> str:
        if word == "quokka":
            raise error()
        return "a city"

    assert [s.value for s in judge_with(look_up).run(answers("quokka", "Paris"))] == [0, 1]


def test_on_failure_lasts_as_long_as_a_tool_is_down(judge_with):
    errors = [unavailable()]

    def look_up(word: str) -> str:
        if errors:
            raise errors[0]
        return "a city"

    reward = reward_function(judge_with(look_up), on_failure=0.5)
    step = {"prompts": ["Capital?"] * 8, "completions": list("abcdefgh"), "answer": ["Paris"] * 8}
    assert [reward(**step) for _ in range(3)] == [[0.5] * 8] * 3
    errors.clear()
    assert reward(**step) == [1] * 8
