"""What `anthropic/` sends and reads."""

import traceback

import pytest

from fairturn.judge import JudgeError, load
from fairturn.judge.providers.base import Call, OutageError, Reply

YES = {"type": "text", "text": '{"verdict": "yes"}'}
BLOCKS = [
    {"type": "thinking", "thinking": "", "signature": "signed"},
    {"type": "redacted_thinking", "data": "sealed"},
    {"type": "tool_use", "id": "t1", "name": "add", "input": {"a": 2}},
    {"type": "tool_use", "id": "t2", "name": "add", "input": {}},
]


def message(reason, *blocks):
    usage = {"input_tokens": 10, "output_tokens": 5}
    usage |= {"cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}
    return 200, {"stop_reason": reason, "content": list(blocks), "usage": usage}


def test_a_judge_gets_a_verdict_with_a_cached_prefix(hosted, answers):
    hosted.script = lambda _: message("end_turn", YES | {"text": hosted.verdict("Correct")})
    [score] = load({"type": "reference", "model": "anthropic/claude-haiku-4-5"}).run(
        answers("Paris")
    )
    [body] = hosted.bodies
    assert (score.value, score.usage.input_tokens) == (1, 130)
    assert body.keys() == {"model", "max_tokens", "system", "messages", "output_config"}
    assert body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert "maxLength" not in str(body["output_config"]["format"]["schema"])
    assert "anthropic-secret" in str(hosted.headers[0])


@pytest.mark.parametrize(
    ("fields", "thinking", "effort"),
    [
        ({"reasoning_effort": "high"}, {"type": "adaptive", "display": "summarized"}, "high"),
        ({"reasoning_effort": "none"}, {"type": "disabled"}, None),
        ({"thinking_budget": 30000}, {"type": "enabled", "budget_tokens": 30000}, None),
    ],
)
def test_thinking(hosted, model, fields, thinking, effort):
    hosted.script = lambda _: message("end_turn", YES)
    model("anthropic/m", **fields).ask()
    [body] = hosted.bodies
    assert (body["thinking"], body["output_config"].get("effort")) == (thinking, effort)
    assert body["max_tokens"] > thinking.get("budget_tokens", 0)


def test_a_loop_changes_nothing_that_was_signed(hosted, model):
    hosted.script = lambda _: message("tool_use", *BLOCKS)
    judge = model("anthropic/m")
    reply = judge.ask(tools=judge.tools)
    assert reply.calls[0] == Call(id="t1", name="add", arguments='{"a": 2}')
    judge.ask(tools=judge.tools, then=judge.results(reply, is_error=True), must_answer=True)
    first, last = hosted.bodies
    question, turn, results = last.pop("messages")
    assert ([question], turn["content"]) == (first.pop("messages"), BLOCKS)
    assert [r["tool_use_id"] for r in results["content"] if r["is_error"]] == ["t1", "t2"]
    assert last == first | {"tool_choice": {"type": "none"}}


def test_a_turn_of_another_api_is_translated(hosted, model):
    hosted.script = lambda _: message("end_turn", YES)
    other = Reply(calls=(Call(id="t2", name="add", arguments="{"),), raw={"chat": {"role": "x"}})
    model("anthropic/m").ask(tools=model.tools, then=model.results(other))
    assert hosted.bodies[0]["messages"][1]["content"] == BLOCKS[-1:]


@pytest.mark.parametrize(
    ("sent", "stop"),
    [
        (message("max_tokens", *BLOCKS), "truncated"),
        (message("model_context_window_exceeded"), "truncated"),
        (message("refusal"), "refused"),
        (message("schema_enforcement_failed", YES), "done"),
        (message("pause_turn", BLOCKS[0]), "truncated"),
        ((400, {"error": {"message": "prompt is too long: 9 tokens > 8 maximum"}}), "overflow"),
    ],
)
def test_replies_that_hold_no_verdict(hosted, model, sent, stop):
    hosted.script = lambda _: sent
    reply = model("anthropic/m").ask()
    assert (reply.stop, reply.text, reply.calls) == (stop, "", ())


def test_a_paused_turn_goes_on(hosted, model):
    replies = [message("end_turn", YES), message("pause_turn", BLOCKS[0])]
    hosted.script = lambda _: replies.pop()
    reply = model("anthropic/m").ask()
    assert (reply.text, reply.input_tokens, reply.cached_tokens) == (YES["text"], 260, 200)
    assert hosted.bodies[1]["messages"][-1] == {"role": "assistant", "content": BLOCKS[:1]}


@pytest.mark.parametrize(
    ("sent", "error"),
    [
        ((529, {}), OutageError),
        (None, OutageError),
        ((429, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}), JudgeError),
        ((400, {"error": {"message": "Your credit balance is too low"}}), JudgeError),
        ((401, {"error": {"message": "anthropic-secret is no key"}}), JudgeError),
    ],
)
def test_errors_are_tried_once_and_show_no_key(hosted, model, sent, error):
    hosted.script = lambda _: sent
    with pytest.raises(error) as raised:
        model("anthropic/m").ask()
    assert len(hosted.bodies) == 1
    assert "anthropic-secret" not in "".join(traceback.format_exception(raised.value))


def test_another_address_gets_nothing_of_the_account(scripted, model, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Api-Key: hunter2\nauthorization: hunter2")
    scripted.script = lambda _: message("end_turn", YES)
    model("anthropic/m", scripted.url).ask()
    assert "hunter2" not in str(scripted.headers[0])


def test_probabilities_are_refused_before_any_call(hosted, model):
    with pytest.raises(JudgeError, match="logprobs"):
        model("anthropic/m").ask(probabilities=True)
    assert not hosted.bodies
