"""Each SDK against a real llama.cpp server. The model is tiny: this tests plumbing alone."""

import json

import pytest

from fairturn.judge.providers.base import Call, Reply

ROUTES = {
    "chat": ("openai/judge", "/v1", {}),
    "responses": ("openai/judge", "/v1", {"api": "responses"}),
    "anthropic": ("anthropic/judge", "", {}),
    "litellm": ("litellm/hosted_vllm/judge", "/v1", {}),
}


@pytest.fixture
def real(llama_server, model):
    def connect(route, **fields):
        name, path, own = ROUTES[route]
        return model(name, llama_server.address + path, temperature=0, **own | fields)

    return connect


@pytest.mark.parametrize("route", ["chat", "litellm"])
def test_a_schema_and_probabilities(real, route):
    reply = real(route, max_tokens=60).ask(probabilities=True)
    shares = reply.probabilities["verdict"]
    assert shares[json.loads(reply.text)["verdict"]] > 0
    assert sum(shares.values()) == pytest.approx(1)


def test_a_schema_on_responses(real):
    assert json.loads(real("responses", max_tokens=60).ask().text)["verdict"] in ("yes", "no")


@pytest.mark.parametrize("route", ROUTES)
def test_truncation_and_usage(real, route):
    reply = real(route, max_tokens=2).ask("Tell a long story.", schema=None)
    assert (reply.stop, reply.output_tokens) == ("truncated", 2)
    assert reply.input_tokens > 10


@pytest.mark.parametrize("route", ROUTES)
def test_overflow(real, route):
    assert real(route, max_tokens=2).ask("pad " * 3000).stop == "overflow"


@pytest.mark.parametrize("route", ["chat", "anthropic"])
def test_a_thinking_budget(real, route):
    think = {"chat_template_kwargs": {"think": True}}
    reply = real(route, thinking_budget=4, max_tokens=12, extra_body=think).ask(schema=None)
    assert 0 < len(reply.thinking.split()) <= 5


@pytest.mark.parametrize("route", ROUTES)
def test_a_tool_call_and_its_result(real, route):
    judge = real(route, max_tokens=50)
    # So small a model calls a tool only after examples.
    history = []
    for a, b, question in [(2, 3, "Add 1 and 8."), (1, 8, "Add 4 and 7.")]:
        call = Call(id=f"c{a}", name="add", arguments=json.dumps({"a": a, "b": b}))
        history += judge.results(Reply(calls=(call,)), str(a + b))
        history.append({"role": "user", "content": question})
    asked = {"question": "Add 2 and 3.", "schema": None, "tools": judge.tools}
    reply = judge.ask(then=history, **asked)
    assert (reply.stop, [call.name for call in reply.calls]) == ("tools", ["add"]), reply
    assert json.loads(reply.calls[0].arguments).keys() == {"a", "b"}
    history += judge.results(reply, "11")
    last = real(route, max_tokens=2).ask(then=history, must_answer=True, **asked)
    assert last.input_tokens > reply.input_tokens
    assert not last.calls
