"""A real `fairturn serve`, on a free loopback port."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Endpoint:
    def __init__(self, *arguments, keys="", env=None, until="/ready"):
        self.arguments, self.port = list(map(str, arguments)), 0
        self.env = {**os.environ, "FAIRTURN_API_KEYS": keys, **(env or {})}
        self.folder = tempfile.TemporaryDirectory()
        self.log = Path(self.folder.name, "stderr")
        self.until = until
        self.key = keys.split(",")[0]

    def start(self):
        """Again on the same port, if it has run before."""
        command = [sys.executable, "-m", "fairturn.cli", "serve", "--port", str(self.port)]
        with self.log.open("w") as output:
            self.process = subprocess.Popen(
                command + self.arguments, env=self.env, stdout=output, stderr=output
            )

        def announced():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"at http://\S+:(\d+)\n", self.log.read_text())

        self.port = int(wait_for(announced)[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.spec = {"type": "remote", "url": self.url}
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)
        wait_for(lambda: self.http.get(self.until).status_code == 200)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.http.close()

    def score(self, rows, **options):
        return self.http.post("/v1/score", json={"rollouts": rows, **options})

    def metric(self, name):
        lines = self.http.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"fairturn_{name}"))

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
        self.folder.cleanup()
