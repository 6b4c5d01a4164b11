"""A whole loop on llama.cpp. This checks the plumbing: so small a model is no judge."""

import json

from fairturn._support.runtime import run_sync
from fairturn.judge import load
from fairturn.judge.providers.base import Request
from fairturn.judge.tools.loop import consult

SCHEMA = {
    "type": "object",
    "properties": {"verdict": {"type": "string", "enum": ["correct", "incorrect"]}},
    "required": ["verdict"],
    "additionalProperties": False,
}


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def example(a, b):
    function = {"name": "add", "arguments": json.dumps({"a": a, "b": b})}
    call = {"id": f"call{a}", "type": "function", "function": function}
    return [
        {"role": "user", "content": f"Add {a} and {b}."},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": str(a + b), "is_error": False},
    ]


def test_a_real_model_calls_a_tool_and_then_answers(llama_server):
    # This model calls a tool only once it has seen calls, and no judge's prompt holds any.
    messages = [*example(2, 3), *example(1, 8), *example(6, 2)]
    messages.append({"role": "user", "content": "Add 4 and 7."})
    # Given room to think before its verdict, it would never stop.
    brief = {"extra_body": {"reasoning_format": "none"}}
    judge = load(llama_server.spec | brief | {"tools": [add], "max_steps": 1, "max_tokens": 48})
    requests = [Request(messages=messages, schema=SCHEMA)]

    [outcome] = run_sync(consult(judge, requests))
    assert [call["result"] for call in outcome.details["trace"][0]["calls"]] == ["11"], outcome
    assert json.loads(outcome.reply.text)["verdict"] in ("correct", "incorrect")
    assert outcome.usage.calls == 2

    [again] = run_sync(consult(judge, requests))
    assert (again.details, again.usage.calls) == (outcome.details, 0)
