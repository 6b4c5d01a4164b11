"""What `openai/` sends and reads, on Chat Completions and on Responses."""

import pytest

from fairturn.judge import JudgeError, load
from fairturn.judge.providers.base import Call, OutageError, Reply

CALL = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"a": 2,'}}
ITEMS = [
    {"type": "reasoning", "encrypted_content": "sealed", "summary": [{"text": "Add."}]},
    {"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": "So"}]},
    {"type": "function_call", "call_id": "c1", "name": "add", "arguments": "{}"},
]


def response(*parts, **fields):
    output = [{"type": "message", "content": list(parts)}]
    return 200, {"status": "completed", "error": None, "output": output} | fields


@pytest.mark.parametrize(
    "failure",
    [
        (500, {"error": {"message": "Context size has been exceeded."}}),
        (503, {"error": "Input length (9000) exceeds the maximum allowed length (8192)"}),
        (429, {"error": {"message": "Request too large for m on tokens per min"}}),
        (200, {"error": {"code": "context_length_exceeded"}}),
    ],
)
def test_padding_is_never_neutral(scripted, answers, failure):
    scripted.script = lambda _: failure
    [score] = load(scripted.spec).run(answers("Paris"))
    assert (score.status, len(scripted.bodies)) == ("undecided", 1)


def test_a_rejected_schema_moves_to_the_prompt_for_good(scripted, answers, caplog):
    def script(_):
        if "response_format" in scripted.bodies[-1]:
            return 400, {"error": {"message": "This response_format type is unavailable"}}
        return f"```json\n{scripted.verdict('correct')}\n```"

    scripted.script = script
    judge = load(scripted.spec)
    assert [judge.run(answers(text))[0].value for text in ("Paris", "paris")] == [1, 1]
    assert ["response_format" in body for body in scripted.bodies] == [True, False, False]
    assert '"enum"' in scripted.bodies[-1]["messages"][0]["content"]
    assert caplog.text.count("rejects JSON schemas") == 1


def test_only_a_cap_and_what_was_set_are_sent(scripted, model):
    model("openai/m", scripted.url).ask()
    model("openai/m", scripted.url, structured_output=False).ask()
    model("openai/m", scripted.url, thinking_budget=9, extra_body={"custom_params": None}).ask()
    plain, unenforced, budgeted = scripted.bodies
    assert plain.keys() == {"model", "messages", "response_format", "max_tokens"}
    assert unenforced.keys() == {"model", "messages", "max_tokens"}
    assert budgeted.items() >= {"thinking_token_budget": 9, "thinking_budget_tokens": 9}.items()
    assert "custom_params" not in budgeted


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_thinking_is_kept_apart(scripted, model, field):
    scripted.script = lambda _: scripted.completion("</think>\n{}", **{field: "Hm."})
    reply = model("openai/m", scripted.url).ask()
    assert (reply.text, reply.thinking) == ("{}", "Hm.")


def test_a_chat_loop_hands_the_turn_back(scripted, model):
    scripted.script = lambda _: scripted.completion(None, tool_calls=[CALL], reasoning="Add.")
    judge = model("openai/m", scripted.url)
    reply = judge.ask(tools=judge.tools)
    assert (reply.stop, reply.calls) == ("tools", (Call(id="c1", **CALL["function"]),))
    judge.ask(tools=judge.tools, then=judge.results(reply), must_answer=True)
    first, last = scripted.bodies
    assert "response_format" not in first
    assert (last["tool_choice"], last["tools"]) == ("none", first["tools"])
    assert "response_format" in last
    assert last["messages"] == [
        *first["messages"],
        {"role": "assistant", "content": "", "tool_calls": [CALL], "reasoning": "Add."},
        {"role": "tool", "content": "5", "tool_call_id": "c1"},
    ]


def test_a_call_that_was_cut_off_is_not_made(scripted, model):
    scripted.script = lambda _: scripted.completion(None, "length", tool_calls=[CALL])
    reply = model("openai/m", scripted.url).ask(tools=model.tools)
    assert (reply.stop, reply.calls) == ("truncated", ())


def test_reasoning_with_tools_goes_to_responses_and_hands_every_item_back(hosted, model):
    hosted.script = lambda _: response(output=ITEMS)
    judge = model("openai/gpt-6-luna", reasoning_effort="low", max_tokens=500)
    reply = judge.ask(tools=judge.tools)
    assert (reply.stop, reply.text, reply.thinking) == ("tools", "", "Add.")
    judge.ask(tools=judge.tools, then=judge.results(reply), must_answer=True)
    body = hosted.bodies[-1]
    assert all(path.endswith("/responses") for path in hosted.paths)
    result = {"type": "function_call_output", "call_id": "c1", "output": "5"}
    assert body["input"][2:] == [*ITEMS, result]
    assert (body["store"], body["reasoning"]) == (False, {"effort": "low"})
    assert (body["tool_choice"], body["max_output_tokens"]) == ("none", 500)
    assert (body["tools"][0]["name"], body["text"]["format"]["strict"]) == ("add", True)


@pytest.mark.parametrize("fields", [{"reasoning_effort": "none"}, {"api": "chat"}])
def test_tools_can_stay_on_chat(hosted, model, fields):
    model("openai/gpt-6-luna", **fields).ask(tools=model.tools)
    assert hosted.paths[0].endswith("/chat/completions")


@pytest.mark.parametrize(
    ("sent", "stop"),
    [
        (response(status="incomplete", incomplete_details={"reason": "other"}), "truncated"),
        (response(status="incomplete", incomplete_details={"reason": "content_filter"}), "refused"),
        (response({"type": "refusal", "refusal": "No."}), "refused"),
        (response(status="failed", error={"code": "invalid_prompt"}), "refused"),
    ],
)
def test_how_a_response_ends(scripted, model, sent, stop):
    scripted.script = lambda _: sent
    assert model("openai/m", scripted.url, api="responses").ask().stop == stop


def test_a_failed_response_is_an_outage(scripted, model):
    scripted.script = lambda _: response(status="failed", error={"code": "server_error"})
    with pytest.raises(OutageError, match="server_error"):
        model("openai/m", scripted.url, api="responses").ask()


def test_the_system_message_is_the_cached_prefix(hosted, model):
    for name, question in [("gpt-6-luna", "a"), ("gpt-6-luna", "b"), ("gpt-5.4-mini", "c")]:
        model(f"openai/{name}").ask(question)
    new, _, old = hosted.bodies
    assert len({body["prompt_cache_key"] for body in hosted.bodies}) == 1
    assert new["messages"][0]["content"][0]["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert new["prompt_cache_options"] == {"mode": "explicit"}
    assert old["messages"][0]["content"] == model.system
    assert "maxLength" not in str(new)


def test_what_cannot_be_had_is_a_fault_of_set_up(hosted, model):
    with pytest.raises(JudgeError, match="need logprobs"):
        model("openai/m").ask(probabilities=True)
    with pytest.raises(JudgeError, match="set reasoning_effort"):
        model("openai/m", thinking_budget=100)


def test_a_redirect_is_not_followed(scripted, model):
    scripted.script = lambda _: (307, {}, {"Location": f"{scripted.url}/elsewhere"})
    with pytest.raises(JudgeError, match="HTTP 307"):
        model("openai/m", scripted.url).ask()
    assert len(scripted.paths) == 1


def test_cost(scripted, model):
    def cost(*arguments, **fields):
        return model(*arguments, **fields).provider.cost(reply)

    reply = Reply(input_tokens=1000, output_tokens=100, cached_tokens=600, cache_write_tokens=200)
    price = {"input": 2, "output": 10}
    assert cost("openai/m", price=price) == pytest.approx(3100e-6)
    assert cost("openai/m", price=price | {"cache_read": 0}) == pytest.approx(1900e-6)
    assert cost("openai/gpt-6-luna", scripted.url) is None
    assert cost("openai/unlisted") is cost("anthropic/gpt-6-luna") is None
    listed = cost("openai/gpt-6-luna")
    reply = Reply(input_tokens=1000, output_tokens=100)
    assert 0 < listed < (short := cost("openai/gpt-6-luna"))
    reply = Reply(input_tokens=1000_000, output_tokens=100_000)
    assert cost("openai/gpt-6-luna") > 1001 * short
    reply = Reply()
    assert cost("openai/gpt-6-luna") is cost("openai/m", price=price) is None
