"""Where servers differ from the API that they speak, and what is sent to each."""

import json

import pytest

from fairturn.judge import load

CLAUDE = {
    "id": "m1",
    "type": "message",
    "role": "assistant",
    "model": "m",
    "stop_reason": "end_turn",
    "content": [{"type": "text", "text": '{"verdict": "yes"}'}],
    "usage": {"input_tokens": 10, "output_tokens": 5},
}


def rejected(message):
    return 400, {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


@pytest.mark.parametrize(("server", "bounded"), [("uvicorn", False), ("llama.cpp", True)])
def test_a_reason_is_bounded_only_if_it_can_still_hold_escapes(
    scripted, model, monkeypatch, server, bounded
):
    monkeypatch.setattr(scripted.RequestHandlerClass, "version_string", lambda _: server)
    judge = model("openai/m", scripted.url)
    judge.ask()
    judge.ask()
    assert ("maxLength" in json.dumps(scripted.bodies[-1])) == bounded


@pytest.mark.parametrize(
    ("fields", "cap"),
    [
        ({}, 8192),
        ({"reasoning_effort": "high"}, 16_384),
        ({"thinking_budget": 20_000}, 28_192),
        ({"max_tokens": 50}, 50),
        ({"extra_body": {"max_completion_tokens": 50}}, None),
    ],
)
def test_a_self_hosted_model_has_a_cap(scripted, model, fields, cap):
    model("openai/m", scripted.url, **fields).ask()
    assert scripted.bodies[0].get("max_tokens") == cap


def test_the_default_cap_yields_to_a_short_context(scripted, answers):
    too_long = rejected("This model's maximum context length is 4096 tokens")
    scripted.script = lambda _: (
        too_long if "max_tokens" in scripted.bodies[-1] else scripted.verdict("correct")
    )
    assert load(scripted.spec).run(answers("Paris"))[0].value == 1


@pytest.mark.parametrize(
    "url", ["https://mine.openai.azure.com/openai/v1", "https://eu.api.openai.com/v1"]
)
def test_azure_and_openais_regions_follow_openais_rules(model, monkeypatch, url):
    sent = []

    async def post(self, path, body, read, request):
        sent.append((path, {name for name, value in body.items() if value is not None}))

    monkeypatch.setattr("fairturn.judge.providers.http.client.ServedModel.post", post)
    judge = model("openai/m", url, max_tokens=50)
    monkeypatch.setattr(judge.provider, "complete", lambda r: judge.provider.send(r, ()))
    judge.ask()
    judge.ask(tools=judge.tools)
    assert [path for path, _ in sent] == ["/chat/completions", "/responses"]
    assert sent[0][1] & {"max_tokens", "max_completion_tokens"} == {"max_completion_tokens"}


def test_a_server_that_wants_max_completion_tokens_gets_it_from_then_on(scripted, model):
    refusal = rejected("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    scripted.script = lambda _: refusal if "max_tokens" in scripted.bodies[-1] else "{}"
    judge = model("openai/m", scripted.url, max_tokens=50)
    judge.ask()
    judge.ask()
    assert [body.get("max_completion_tokens") for body in scripted.bodies] == [None, 50, 50]


def test_a_thinking_budget_keeps_a_tool_loop_on_chat(scripted, model):
    judge = model("openai/m", scripted.url, reasoning_effort="low", thinking_budget=64)
    judge.ask(tools=judge.tools)
    assert scripted.paths[0].endswith("/chat/completions")
    assert scripted.bodies[0]["custom_params"] == {"thinking_budget": 64}


@pytest.mark.parametrize("off", [{"reasoning_effort": "none"}, {"thinking_budget": 0}])
@pytest.mark.parametrize("least", [{"type": "between_tools"}, None])
def test_a_claude_that_must_think_thinks_its_least(hosted, model, warnings, off, least):
    hosted.script = lambda _: (
        (200, CLAUDE)
        if hosted.bodies[-1].get("thinking") == least
        else rejected("thinking.type: this value is not supported for this model")
    )
    judge = model("anthropic/m", **off)
    assert judge.ask().stop == "done"
    hosted.bodies.clear()
    judge.ask()
    [body] = hosted.bodies
    assert body["output_config"].get("effort") == (None if least else "low")
    assert ["cannot turn thinking off" in text for text in warnings()] == [True]


def test_a_claude_that_cannot_be_forced_to_call_a_tool_is_left_free(hosted, model, warnings):
    refusal = rejected('tool_choice: type "any" is not supported for this model')
    hosted.script = lambda _: refusal if "tool_choice" in hosted.bodies[-1] else (200, CLAUDE)
    judge = model("anthropic/m")
    assert judge.ask(tools=judge.tools, must_call=True).stop == "done"
    assert "must_use_tool has no effect" in warnings()[0]


def test_a_budget_of_nothing_turns_thinking_off_through_litellm(scripted, model):
    scripted.script = lambda _: (200, CLAUDE)
    model("litellm/anthropic/claude-haiku-4-5", scripted.url, thinking_budget=0).ask(schema=None)
    assert scripted.bodies[0].get("thinking") in (None, {"type": "disabled"})
