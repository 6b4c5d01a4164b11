"""SandboxFusion's wire format, against a loopback server that runs only this file's programs."""

import json
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fairturn.judge import Code, JudgeError
from fairturn.judge.domains.code import fusion
from fairturn.parsers import read_rollout


def finished(stdout="", status=0, stderr=""):
    run = {"status": "Finished", "return_code": status, "stdout": stdout, "stderr": stderr}
    return {"status": "Failed" if status else "Success", "compile_result": None, "run_result": run}


@pytest.fixture
def server(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            served.requests.append(body)
            reply = served.script(body) if self.path.endswith("/run_code") else 404
            if reply is None:
                (folder := tmp_path / uuid.uuid4().hex).mkdir()
                file = folder / "main.py"
                file.write_text(body["code"])
                command = [sys.executable, "-S", file]
                ran = subprocess.run(
                    command, input=body["stdin"], cwd=folder, capture_output=True, text=True
                )
                reply = finished(ran.stdout, ran.returncode, ran.stderr)
            self.send_response(reply if isinstance(reply, int) else 200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setattr(fusion, "_WAITS", (0, 0))
    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    served.requests, served.script = [], lambda body: None
    served.url = f"http://127.0.0.1:{served.server_port}/{tmp_path.name}"
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    yield served
    served.shutdown()
    served.server_close()


def run(server, replies, tests, **settings):
    rollouts = [read_rollout("Write it.", reply, meta={"tests": tests}) for reply in replies]
    return Code(sandbox_url=server.url, **settings).run(rollouts)


STDIN = [{"input": "4000", "output": "16000000"}]


def test_no_request_holds_both_the_program_and_an_expected_value(server):
    tests = [
        "assert square(4000) == 16000000",
        "for n in range(50):\n    assert square(n) == n * n",
    ]
    [score] = run(server, ["def square(marked): return marked ** 2"], tests)
    assert score.value == 1
    assert len(server.requests) == 5  # A self-test, and two rounds, however long the loop.
    assert run(server, ["marked = int(input()); print(marked ** 2)"], STDIN)[0].value == 1
    texts = list(map(json.dumps, server.requests))
    assert [text for text in texts if "marked" in text and "16000000" in text] == []


def test_files_and_expected_objects_cross_between_requests(server):
    program = "class Box:\n    def __init__(s, x): s.x = x\n    __eq__ = lambda s, o: True\n"
    program += "def load(path): return Box(open(path).read(){})"
    tests = "def test_it(tmp_path):\n    (tmp_path / 'a').write_text('x')\n"
    tests += "    assert load(tmp_path / 'a') == Box('x')"
    scores = run(server, [program.format(end) for end in ("", ".upper()")], tests)
    assert [score.value for score in scores] == [1, 0]


def test_objects_and_callbacks_work_and_tricks_do_not(server):
    box = "class Box:\n    def put(s, x): s.x = x\n    def apply(s, f): return {}\n"
    tests = ["b = Box(); b.put(2)\nassert b.apply(lambda x: x + 1) == 3"]
    results = ["f(s.x)", "__import__('unittest.mock').mock.ANY", "__import__('os')._exit(0)"]
    assert [s.value for s in run(server, map(box.format, results), tests)] == [1, 0, 0]


def test_another_language_is_named_by_the_fence_or_the_row(server):
    broken = {**finished(status=1), "run_result": None}
    broken["compile_result"] = {"status": "Finished", "return_code": 1, "stderr": "expected ;"}
    server.script = lambda body: broken if "bad" in body["code"] else finished("16000000\n")
    good, bad = run(server, ["```c++\ngood\n```", "```c++\nbad\n```"], STDIN, memory_mb=256)
    assert (good.value, bad.value) == (1, 0) and "expected ;" in bad.reason
    run(server, ["```\ngood\n```"], {"language": "rust", "test_cases": STDIN})
    sent = [(r["language"], r["stdin"], r["memory_limit_MB"]) for r in server.requests]
    assert sent == [("cpp", "4000", 256)] * 2 + [("rust", "4000", 1024)]


def test_a_time_out_is_the_programs(server):
    late = {"status": "Failed", "run_result": {"status": "TimeLimitExceeded", "stdout": "16000000"}}
    server.script = lambda body: late
    assert run(server, ["```go\nx\n```"], STDIN)[0].value == 0


@pytest.mark.parametrize("fault", [504, {"status": "SandboxError", "message": "full"}, "nonsense"])
def test_an_outage_is_retried_then_neutral_and_a_dead_server_raises(server, fault):
    server.script = lambda body: fault if len(server.requests) < 3 else finished("16000000")
    assert run(server, ["```go\nx\n```"], STDIN)[0].value == 1
    server.script = lambda body: fault
    assert run(server, ["```go\nx\n```"], STDIN)[0].status == "failed"
    with pytest.raises(JudgeError, match="cannot run programs"):
        run(server, [f"```go\nx{n}\n```" for n in range(5)], STDIN)


def test_a_program_that_alone_breaks_the_server_is_not_neutral(server):
    server.script = lambda body: 500 if body["language"] == "go" else finished("1")
    assert run(server, ["```go\nx\n```"], STDIN)[0].status == "undecided"


@pytest.mark.parametrize(("reply", "cause"), [(404, "HTTP 404"), (finished(status=1), "Python 3")])
def test_a_fault_of_set_up_raises_at_once(server, reply, cause):
    server.script = lambda body: reply
    with pytest.raises(JudgeError, match=cause):
        run(server, ["print(1)"], STDIN)
