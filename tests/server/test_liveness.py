"""Stuck judges, signals, idle connections and readiness."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
import served_judges
from endpoint import Endpoint, wait_for

OWN = served_judges.__file__
BLOCKING = {
    "main": {"type": "function", "call": f"{OWN}:held"},
    "threads": {"type": "function", "call": f"{OWN}:held", "threads": 1},
    "awaits": {"type": "function", "call": f"{OWN}:held_awaiting"},
    "inner": {"type": "cascade", "judges": [{"type": "function", "call": f"{OWN}:held"}]},
    "class": {"type": f"{OWN}:Held"},
}


def serving(specs, *arguments, **options):
    named = (f"{name}={json.dumps(spec)}" for name, spec in specs.items())
    return Endpoint("--judge", *named, *arguments, **options)


@pytest.fixture(scope="module")
def impatient():
    timed = BLOCKING["main"] | {"timeout": 0.1}
    with serving(BLOCKING | {"timed": timed}, "--stuck-seconds", 0.6, "--idle-seconds", 1) as one:
        one.http.headers["Connection"] = "close"
        yield one


@pytest.mark.parametrize("judge", BLOCKING)
def test_a_stuck_judge_shows_in_health_until_it_goes_on(impatient, judge, row, tmp_path):
    with ThreadPoolExecutor() as pool:
        held = pool.submit(impatient.score, [row("a", until=str(tmp_path / "go"))], judge=judge)
        try:
            wait_for(lambda: impatient.http.get("/health").status_code == 503)
            said = impatient.http.get("/ready").json()["error"]["message"]
            assert ("blocked all others" if judge == "class" else "function held") in said
        finally:
            (tmp_path / "go").touch()
    assert held.result().json()["scores"][0]["value"] == 1
    wait_for(lambda: impatient.http.get("/health").status_code == 200)


def test_a_long_batch_and_a_row_that_times_out_leave_it_healthy(impatient, row, tmp_path):
    rows = [row("a", until=str(tmp_path / "never")), row("a")]
    timed = impatient.score(rows, judge="timed").json()["scores"]
    assert [score["status"] for score in timed] == ["undecided", "scored"]
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(impatient.score, [row("a", seconds=0.02)] * 100, judge="class")
        wait_for(lambda: impatient.http.get("/health").raise_for_status() and slow.done())
    assert slow.result().status_code == 200


def test_a_pattern_that_backtracks_earns_nothing_and_health_answers(served, row):
    schema = {"properties": {"slug": {"type": "string", "pattern": "^([a-z]+-?)+$"}}}

    def called(slug):
        call = {"id": "1", "function": {"name": "f", "arguments": json.dumps({"slug": slug})}}
        messages = [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": "done"},
        ]
        return row(messages, tools=[{"name": "f", "parameters": schema}])

    with ThreadPoolExecutor() as pool:
        reply = pool.submit(served.score, [called("a" * 50 + "?"), called("a-b")], judge="calls")
        wait_for(lambda: served.http.get("/health").raise_for_status() and reply.done())
    scores = reply.result().json()["scores"]
    assert [score["parts"]["calls"]["turns"][0]["value"] for score in scores] == [0, 1]


def test_a_missing_key_is_named_and_the_server_is_not_ready(scripted, row):
    tool = {"type": "mcp", "url": scripted.url, "tools": ["find"], "api_key_env": "TOOL_TOKEN"}
    fallback = {"model": "openai/other", "base_url": scripted.url, "api_key_env": "SPARE_TOKEN"}
    specs = {
        "answer": {"type": "answer"},
        "alone": scripted.spec | {"api_key_env": "GRADER_TOKEN"},
        "inner": {
            "type": "cascade",
            "judges": ["answer", scripted.spec | {"api_key_env": "INNER"}],
        },
        "spare": scripted.spec | {"fallbacks": [fallback]},
        "tools": scripted.spec | {"tools": [tool]},
        "usual": {"type": "reference", "model": "openai/hosted"},
    }
    names = ["GRADER_TOKEN", "INNER", "SPARE_TOKEN", "TOOL_TOKEN", "OPENAI_API_KEY"]
    with serving(specs, until="/health") as served:
        assert served.http.get("/ready").status_code == 503
        wait_for(lambda: "cannot score" in served.http.get("/ready").text)
        ready, log = served.http.get("/ready"), served.log.read_text()
        assert ready.status_code == 503
        assert [name for name in names if name in ready.text and name in log] == names
        assert served.score([row("0.5")]).json()["scores"][0]["value"] == 1
    assert not scripted.bodies


def test_idle_connections_are_closed(impatient):
    whole = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
    refused = b"POST /nowhere HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999\r\n\r\n"
    with ExitStack() as stack:

        def connect(*requests):
            address = ("127.0.0.1", impatient.port)
            client = stack.enter_context(socket.create_connection(address, timeout=60))
            for request in requests:
                client.sendall(request)
                if request.endswith(b"\r\n\r\n"):
                    assert client.recv(1)
            return client

        silent = [connect(), connect(whole[:30]), connect(whole), connect(whole, whole[:30])]
        for trickling in [connect(whole[:30]), connect(refused)]:
            with pytest.raises(ConnectionError):
                wait_for(lambda client=trickling: client.sendall(b"x"), seconds=60)
        for client in silent:
            with suppress(ConnectionResetError):
                while client.recv(1024):  # It raises TimeoutError if the connection stays open.
                    pass


def test_a_connection_that_waits_for_its_scores_is_not_idle(impatient, row, tmp_path):
    with ThreadPoolExecutor() as pool:
        held = pool.submit(impatient.score, [row("a", until=str(tmp_path / "go"))], judge="main")
        wait_for(lambda: impatient.metric("pending_rows"))
        with socket.create_connection(("127.0.0.1", impatient.port), timeout=60) as later:
            assert later.recv(1) == b""
        (tmp_path / "go").touch()
    assert held.result().status_code == 200


@pytest.mark.parametrize("judge", ["main", "threads"])
def test_sigterm_ends_a_server_whose_judge_is_stuck(judge, row, tmp_path):
    with ThreadPoolExecutor() as pool, serving(BLOCKING, "--grace-seconds", 0.1) as served:
        held = pool.submit(served.score, [row("a", until=str(tmp_path / "never"))], judge=judge)
        wait_for(lambda: served.metric("pending_rows"))
        served.process.terminate()
        assert served.process.wait(60) == 0
        assert held.result().json()["error"]["code"] == "unavailable"
        assert "Traceback" not in served.log.read_text()


def test_sigterm_ends_a_server_in_which_no_python_can_run_but_not_if_sent_to_a_child(row, tmp_path):
    (tmp_path / "quick.py").write_text(
        "from fairturn.server import signals\nsignals._EXIT_SECONDS = 0\nf = lambda rollout: 1\n"
    )
    specs = {
        "quick": {"type": "function", "call": f"{tmp_path}/quick.py:f"},
        "forks": {"type": "function", "call": f"{OWN}:ends_a_child"},
        "locks": {"type": "function", "call": f"{OWN}:backtracks", "threads": 1},
    }
    arguments = ["--grace-seconds", 0.01, "--idle-seconds", 0.5]
    with ThreadPoolExecutor() as pool, serving(specs, *arguments) as served:
        served.http.headers["Connection"] = "close"
        assert served.score([row("a")], judge="forks").json()["scores"][0]["value"] == 1
        with socket.create_connection(("127.0.0.1", served.port), timeout=60) as outlasting:
            outlasting.recv(1)
        pool.submit(served.score, [row("a", started=str(tmp_path / "started"))], judge="locks")
        wait_for((tmp_path / "started").exists, seconds=30)
        served.process.terminate()
        assert served.process.wait(60) == -signal.SIGKILL
