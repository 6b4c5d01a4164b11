"""`litellm/`, against a scripted server."""

import json
import subprocess
import sys
import traceback
from importlib.metadata import version

import pytest
from packaging.version import Version

from fairturn.judge import JudgeError
from fairturn.judge.providers.base import OutageError

CLAUDE = {
    "id": "m1",
    "type": "message",
    "role": "assistant",
    "model": "claude-haiku-4-5",
    "stop_reason": "tool_use",
    "content": [
        {"type": "thinking", "thinking": "Add.", "signature": "signed"},
        {"type": "tool_use", "id": "t1", "name": "add", "input": {"a": 2}},
    ],
    "usage": {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 100},
}
LOOPBACK_ONLY = """
import json, sys, threading, time

hosts = set()

def watch(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    hosts.add(host.decode() if isinstance(host, bytes) else host)
    if host not in ("127.0.0.1", b"127.0.0.1"):
        raise OSError("only loopback is allowed")

sys.addaudithook(watch)
from fairturn.judge import load
from fairturn.judge.providers.http.prices import listed_rates
from fairturn.parsers import read_rollout

assert listed_rates("anthropic", "claude-haiku-4-5") and "litellm" not in sys.modules
for name in ("openai/m", "hosted_vllm/llama-3", "anthropic/claude-haiku-4-5"):
    judge = load({"type": "reference", "model": f"litellm/{name}", "base_url": sys.argv[1]})
    [score] = judge.run([read_rollout("Capital of France?", "Paris", reference="Paris")])
    assert score.value == 1, score
time.sleep(1)  # Its downloads run in the background.
print(json.dumps(sorted(hosts)))
"""


@pytest.fixture
def server(scripted):
    def script(_):
        verdict = scripted.verdict("correct")
        if scripted.paths[-1].endswith("/messages"):
            text = {"type": "text", "text": verdict}
            return 200, CLAUDE | {"stop_reason": "end_turn", "content": [text]}
        return scripted.completion(verdict, role="assistant")

    scripted.script = script
    return scripted


def test_nothing_is_downloaded(server, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", LOOPBACK_ONLY, server.url],
        # No proxy, which could carry a download over loopback, and none of litellm's switches.
        env={"FAIRTURN_CACHE_DIR": str(tmp_path), "HOME": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == ["127.0.0.1"]


def test_a_loop_hands_signed_thinking_back(scripted, model):
    scripted.script = lambda _: (200, CLAUDE)
    judge = model("litellm/anthropic/claude-haiku-4-5", scripted.url, thinking_budget=1024)
    reply = judge.ask(tools=judge.tools)
    assert (reply.stop, reply.thinking) == ("tools", "Add.")
    assert (reply.input_tokens, reply.cached_tokens) == (110, 100)
    judge.ask(tools=judge.tools, then=judge.results(reply), must_answer=True)
    first, last = scripted.bodies
    assert last["messages"][1]["content"] == CLAUDE["content"]
    assert (last["system"], last["tools"]) == (first["system"], first["tools"])
    assert (last["tool_choice"]["type"], last["thinking"]["budget_tokens"]) == ("none", 1024)
    assert last["system"][0]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize("route", ["openai", "hosted_vllm", "anthropic"])
def test_an_address_gets_only_the_key_named_for_it(server, model, monkeypatch, route):
    for name in (f"{route.upper()}_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_ORGANIZATION"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: hunter2")
    monkeypatch.setenv("JUDGE_KEY", "chosen")
    model(f"litellm/{route}/m", server.url).ask(schema=None)
    model(f"litellm/{route}/m", server.url, api_key_env="JUDGE_KEY").ask(schema=None)
    assert "hunter2" not in "".join(map(str, server.headers))
    assert "chosen" in str(server.headers[1])


@pytest.mark.parametrize("route", ["openai", "hosted_vllm", "anthropic"])
def test_extra_body_is_sent_or_refused(server, model, route):
    def ask():
        model(f"litellm/{route}/m", server.url, extra_body={"top_k": 3}).ask(schema=None)

    if route == "anthropic" and Version(version("litellm")) < Version("1.112"):
        with pytest.raises(JudgeError, match="use anthropic/NAME"):
            ask()
    else:
        ask()
        assert server.bodies[0]["top_k"] == 3


@pytest.mark.parametrize("route", ["openai", "anthropic"])
def test_errors(scripted, model, monkeypatch, route):
    def fail(status, message, *headers, **fields):
        scripted.script = lambda _: (status, {"error": {"message": message, **fields}}, *headers)
        return judge.ask(schema=None)

    monkeypatch.setenv("JUDGE_KEY", "hunter2")
    judge = model(f"litellm/{route}/m", scripted.url, api_key_env="JUDGE_KEY")
    assert fail(400, "prompt is too long").stop == "overflow"
    with pytest.raises(OutageError) as outage:
        fail(429, "slow down", {"Retry-After": 7})
    assert outage.value.retry_after == 7
    with pytest.raises(JudgeError, match="quota is spent"):
        fail(429, "no", type="insufficient_quota")
    quoted = "hunter2 is no key"
    with pytest.raises(JudgeError, match="JUDGE_KEY") as raised:
        fail(401, quoted)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    assert len(scripted.bodies) == 4
    for broken in (None, (200, b"<html>"), (200, {})):
        scripted.script = lambda _, sent=broken: sent
        with pytest.raises(OutageError):
            judge.ask(schema=None)


def test_what_cannot_work_is_a_fault_of_set_up(server, model):
    with pytest.raises(JudgeError, match="logprobs"):
        model("litellm/anthropic/claude-haiku-4-5", server.url).ask(probabilities=True)
    with pytest.raises(JudgeError, match="base_url works with"):
        model("litellm/bedrock/m", server.url)
    with pytest.raises(JudgeError, match="downloads"):
        model("litellm/huggingface/m", server.url)
    assert not server.bodies
