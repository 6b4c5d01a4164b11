"""A whole loop on llama.cpp. This checks the plumbing: so small a model is no judge."""

import json

from fairturn.judge import load
from fairturn.judge.providers.base import Request
from fairturn.judge.runtime import run_sync
from fairturn.judge.tools.loop import consult

SCHEMA = {
    "type": "object",
    "properties": {"verdict": {"type": "string", "enum": ["correct", "incorrect"]}},
    "required": ["verdict"],
    "additionalProperties": False,
}


def test_a_real_model_calls_python_and_then_answers(llama_server):
    # This model calls a tool only once it has seen a call, and no judge's prompt holds one.
    function = {"name": "python", "arguments": '{"code": "2 * 3"}'}
    example = {"id": "first", "type": "function", "function": function}
    messages = [
        {"role": "user", "content": "What is 2 * 3?"},
        {"role": "assistant", "content": "", "tool_calls": [example]},
        {"role": "tool", "tool_call_id": "first", "content": "6", "is_error": False},
        {"role": "assistant", "content": "6"},
        {"role": "user", "content": "What is 17 * 23?"},
    ]
    judge = load(llama_server.spec | {"tools": ["python"], "max_steps": 1, "max_tokens": 48})
    requests = [Request(messages=messages, schema=SCHEMA)]

    [outcome] = run_sync(consult(judge, requests))
    assert [call["result"] for call in outcome.details["trace"][0]["calls"]] == ["391"], outcome
    assert json.loads(outcome.reply.text)["verdict"] in ("correct", "incorrect")
    assert outcome.usage.calls == 2

    [again] = run_sync(consult(judge, requests))
    assert (again.details, again.usage.calls) == (outcome.details, 0)
