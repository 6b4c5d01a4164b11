"""Runs programs on a SandboxFusion server. No request holds both a program and its tests.

For tests that are code, requests take turns. One runs the program on the calls so far, and the next
runs the tests on its answers and lists the calls that they still need.
"""

import json
import time
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from ...._support.runtime import shared
from ...errors import JudgeError
from .bundle import bundle
from .inside.compare import first_difference
from .programs import Program
from .suite import Outcome, OutOfReachError, RunnerDownError, Suite, Task

_WAITS = (0.1, 0.5)
_MOST_ROUNDS = 100
_MOST_BYTES = 128 << 20
_START_SECONDS = 2
_COMPILE_SECONDS = 30
_QUEUE_SECONDS = 120
_LATE = "it ran out of time"
_CALLS_FACTOR = 3
"""One run makes the calls of all the tests, so it has the time of several."""
# The order of a set must be the same each time that the tests are replayed.
_FIXED_HASHES = """\
import os, sys
if os.environ.get("PYTHONHASHSEED") != "0" and os.path.isfile(sys.argv[0]):
    os.execve(sys.executable, [sys.executable, sys.argv[0]], {**os.environ, "PYTHONHASHSEED": "0"})
"""


@dataclass(frozen=True)
class _Ran:
    printed: str
    failure: str | None


@dataclass(frozen=True)
class Fusion:
    url: str
    timeout: float
    memory_mb: int
    go_on: bool

    def run(self, program: Program, suite: Suite) -> Outcome:
        if program.language == "python":
            shared(("SandboxFusion's Python", self.url), self._require_python)
        return (self._run_script if suite.exchanges else self._run_tests)(program, suite)

    def close(self) -> None:
        """It keeps nothing open."""

    def works(self) -> bool:
        try:
            return self._ask("print(1)", "", self.timeout).printed.strip() == "1"
        except RunnerDownError:
            return False

    def _require_python(self) -> None:
        """Otherwise every program would fail, and seem to be at fault."""
        job = Program("python", ("print(1)",)).job(Task())
        ran = self._ask(_calling("remote_script", job), "", _COMPILE_SECONDS)
        if ran.printed.strip() != "1":
            raise JudgeError(
                f"{self.url} cannot run a harmless program ({ran.failure}): it needs Python 3.9 "
                "or later, and memory_mb must be enough to start that"
            )

    def _run_script(self, program: Program, suite: Suite) -> Outcome:
        outcome, code = Outcome(total=len(suite.exchanges)), program.readings[0]
        if program.language == "python":
            code = _calling("remote_script", program.job(suite.task))
        while not outcome.is_over(self.go_on):
            given, expected = suite.exchanges[len(outcome.failures)]
            ran = self._ask(code, given, self.timeout, program.language)
            failure = ran.failure or first_difference(ran.printed, expected)
            outcome.add({"failure": failure, "crashed": ran.failure == _LATE})
        return outcome

    def _run_tests(self, program: Program, suite: Suite) -> Outcome:
        """The program answers the calls so far, and the tests list those that they still need."""
        code, asked = _calling("remote_program", program.job(suite.task)), []
        seconds = _CALLS_FACTOR * self.timeout
        for _ in range(_MOST_ROUNDS):
            ran = self._ask(code, "".join(line + "\n" for line in asked), seconds)
            # The empty line stands for loading. An empty answer says that the program had gone.
            recorded = dict(zip(["", *asked], [*ran.printed.split("\n")[:-1], ""], strict=False))
            given = suite.job.decode() + json.dumps(recorded)
            tests = self._ask(_calling("remote_tests", self.go_on), given, seconds)
            if tests.failure:
                return Outcome(fatal=f"the tests stopped on the program's results: {tests.failure}")
            try:
                found = json.loads(tests.printed)
            except ValueError:
                raise RunnerDownError(f"{self.url} did not return the tests' report") from None
            # A call that was only guessed at may have changed the program's state.
            is_faithful, asked = found["asked"] == asked[: len(found["asked"])], found["asked"]
            if is_faithful and found["reports"] is not None:
                outcome = Outcome()
                for report in found["reports"]:
                    if ran.failure and report.get("crashed"):
                        report["failure"] = ran.failure
                    outcome.add(report)
                return outcome
        raise OutOfReachError(f"the tests need more than {_MOST_ROUNDS} rounds of calls")

    def _ask(self, code: str, stdin: str, seconds: float, language: str = "python") -> _Ran:
        body = {
            "code": code,
            "language": language,
            "stdin": stdin,
            "run_timeout": seconds + _START_SECONDS,
            "compile_timeout": _COMPILE_SECONDS,
            "memory_limit_MB": self.memory_mb,
        }
        for wait in _WAITS:
            try:
                return self._try(body)
            except RunnerDownError:
                time.sleep(wait)
        return self._try(body)

    def _try(self, body: dict[str, Any]) -> _Ran:
        url = urlsplit(self.url)
        seconds = body["run_timeout"] + _COMPILE_SECONDS + _QUEUE_SECONDS
        kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
        connection = kind(url.netloc, timeout=seconds)
        path = url.path.rstrip("/").removesuffix("/run_code") + "/run_code"
        try:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            data = response.read(_MOST_BYTES)
        except (OSError, HTTPException) as error:
            raise RunnerDownError(f"{self.url}: {type(error).__name__}: {error}") from None
        finally:
            connection.close()
        if response.status != 200:
            cause = f"{self.url}: HTTP {response.status}: {data[:200].decode(errors='replace')}"
            if response.status < 400 or response.status in (401, 403, 404, 405):
                raise JudgeError(f"{cause} (sandbox_url must be a SandboxFusion server's address)")
            raise RunnerDownError(cause)
        if len(data) == _MOST_BYTES:
            return _Ran("", "the program printed too much")
        try:
            return self._read(json.loads(data))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise RunnerDownError(f"{self.url} gave a reply that is not SandboxFusion's") from None

    def _read(self, reply: dict[str, Any]) -> _Ran:
        if reply["status"] not in ("Success", "Failed"):
            raise RunnerDownError(f"{self.url}: {str(reply.get('message'))[:200]}")
        built = reply.get("compile_result")
        if built and built["status"] != "Error" and built.get("return_code") != 0:
            return _Ran("", f"it did not compile: {(built.get('stderr') or '').strip()[:200]}")
        run = reply["run_result"]
        printed, errors = run.get("stdout") or "", (run.get("stderr") or "").strip()
        if run["status"] == "TimeLimitExceeded":
            return _Ran(printed, _LATE)
        if run["status"] != "Finished":
            raise RunnerDownError(f"{self.url} could not run it: {errors[:200]}")
        if status := run["return_code"]:
            return _Ran(printed, errors[-200:] or f"the program exited with status {status}")
        return _Ran(printed, None)


def _calling(entry: str, argument: Any) -> str:
    return f"{_FIXED_HASHES}{bundle()}\n{entry}({argument!a})\n"
