"""A real Redis on a free loopback port, which keeps nothing on disk unless told to SAVE."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest


class RedisServer:
    """`with RedisServer() as server:` runs one at `server.url`. `server.client` talks to it."""

    def __init__(self, password=None):
        self._program = shutil.which("redis-server")
        if self._program is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("no redis-server on PATH")
        import redis

        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        login = f":{password}@" if password else ""
        self.url = f"redis://{login}127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, protocol=2, decode_responses=True)
        self._password, self._process = password, None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="fairturn-redis-"))
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self, *options):
        """Also after `stop`, on the same port."""
        from redis import RedisError

        log = self._folder / "log"
        command = [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        command += ["--dir", self._folder, "--requirepass", self._password or "", *options]
        with log.open("w") as output:
            self._process = subprocess.Popen(command, stdout=output, stderr=output)
        deadline = time.monotonic() + 30
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(RedisError):
                if "Ready to accept" in log.read_text() and self.client.ping():
                    return
            time.sleep(0.01)
        pytest.fail(f"redis-server did not start:\n{log.read_text()[-2000:]}")

    def stop(self):
        """Kill it, as a crash would."""
        self.client.close()
        if self._process:
            self._process.kill()
            self._process.wait()

    def freeze(self):
        """It then takes connections, and answers nothing."""
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)
