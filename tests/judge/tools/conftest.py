"""A scripted model that calls tools, which are all real."""

import json
import re

import pytest

from fairturn.judge import load


@pytest.fixture
def calling(scripted):
    """A reply that makes these calls, each a name and its arguments."""

    def reply(*calls, text="", **message):
        made = [
            {
                "id": f"call{number}",
                "type": "function",
                "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
            }
            for number, (name, a) in enumerate(calls)
        ]
        return scripted.completion(text, "tool_calls", tool_calls=made, **message)

    return reply


@pytest.fixture
def call_once(scripted, calling):
    """Script a model that makes these calls, and then finds the answer correct."""

    def script(*calls):
        scripted.script = lambda last: (
            scripted.verdict("correct") if re.match("BEGIN RESULT", last) else calling(*calls)
        )

    return script


@pytest.fixture
def use(scripted, call_once, answers):
    """What these calls give a judge that has this tool, from its trace."""

    def run(tool, *calls, **settings):
        call_once(*calls)
        judge = load(scripted.spec | {"tools": [tool], "cache": False} | settings)
        [score] = judge.run(answers("Paris"))
        assert score.value == 1
        made = score.details["trace"][0]["calls"]
        assert all(call["is_error"] == call["result"].startswith("Error: ") for call in made)
        return [call["result"] for call in made]

    return run
