"""Fixtures for LLM judges: a real llama.cpp server, and a scripted one for faults."""

import json
import os
import socket
import subprocess
import threading
import time
import urllib.request
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import local_judge
import pytest


@pytest.fixture(autouse=True)
def no_hosted_account(monkeypatch):
    """No test can spend the developer's money."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)


class LlamaServer:
    def __init__(self, port):
        self.address = f"http://127.0.0.1:{port}"
        self.spec = {
            "type": "reference",
            "model": "openai/judge",
            "base_url": f"{self.address}/v1",
            "temperature": 0,
            "concurrency": 1,
        }

    def get(self, path):
        with urllib.request.urlopen(self.address + path, timeout=30) as response:
            return response.read().decode()

    def tokens_written(self):
        """By the server's own count."""
        lines = self.get("/metrics").splitlines()
        [line] = [text for text in lines if text.startswith("llamacpp:tokens_predicted_total")]
        return float(line.split()[1])


@pytest.fixture(scope="session")
def llama_server(tmp_path_factory):
    """SmolLM2-135M-Instruct on llama.cpp, with a context of 2,048 tokens."""
    program = local_judge.find_server()
    if not (program and local_judge.WEIGHTS.exists()):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("no local judge: run python tests/support/local_judge.py")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "-m", local_judge.WEIGHTS, "--chat-template-file", local_judge.TEMPLATE]
    command += f"--host 127.0.0.1 --port {port} --alias judge -t 1 -np 1 -c 2048".split()
    command += ["--metrics", "--offline", "--no-webui"]
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        server, deadline = LlamaServer(port), time.monotonic() + 120
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                server.get("/health")
                break
            time.sleep(0.1)
        else:
            pytest.fail(f"llama-server did not start:\n{log.read_text()[-2000:]}")
        yield server
    finally:
        process.kill()
        process.wait()


class ScriptedServer(ThreadingHTTPServer):
    """Sends `script(prompt)`: a reply's text, `(status, body[, headers])`, or None to hang up."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = lambda prompt: self.verdict("correct")
        self.bodies, self.headers, self.paths = [], [], []
        self.closing = threading.Event()
        # Ports are reused, and a judge remembers how an address has behaved.
        self.url = f"http://127.0.0.1:{self.server_port}/{uuid.uuid4().hex}/v1"
        self.spec = {"type": "reference", "model": "openai/scripted", "base_url": self.url}

    @staticmethod
    def verdict(label, reason="scripted"):
        return json.dumps({"reason": reason, "verdict": label})

    @staticmethod
    def completion(text, finish="stop", **message):
        choice = {"message": {"content": text, **message}, "finish_reason": finish}
        return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}

    def stall(self):
        self.closing.wait()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        action = self.server.script((body.get("messages") or body["input"])[-1].get("content"))
        if action is None:
            self.close_connection = True
            return
        status, reply, *rest = self.server.completion(action) if isinstance(action, str) else action
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(content)} | dict(*rest)
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)
        self.close_connection = headers["Content-Length"] != len(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def scripted():
    with ScriptedServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture(scope="session")
def answers():
    """Rollouts that give these answers to one question."""
    from fairturn.parsers import read_rollout

    return lambda *texts: [read_rollout("Capital of France?", t, reference="Paris") for t in texts]
