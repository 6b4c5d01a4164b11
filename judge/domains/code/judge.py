"""Runs the reply's program against the row's tests."""

import asyncio
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.util import find_spec

from pydantic import Field

from ...._support.runtime import gather, shared
from ...._support.warn import warn_once
from ....parsers import DataError, Rollout
from ....parsers.json_values import encodable
from ...base import Judge, as_seen_by
from ...calls.health import Record
from ...errors import UnavailableError
from ...sandbox.cpython.paths import PACKAGES
from ...score import Score
from .fusion import Fusion
from .inside.handles import UNTESTABLE
from .layouts import suite_of
from .local import Local, sandbox
from .programs import MOST_CHARS, Program, program_in
from .suite import Outcome, OutOfReachError, RunnerDownError, Suite

_REQUESTS_AT_ONCE = 32
Work = tuple[Program, Suite]


class Code(Judge):
    """Runs the reply's program in a sandbox, and scores 1 if it passes every test of the row.

    Equal programs with equal tests run once in a batch.

    >>> from fairturn.parsers import read_rollout
    >>> tests = {"test_list": ["assert double(2) == 4"]}
    >>> rollout = read_rollout("Write double.", "double = lambda n: n + 3", meta=tests)
    >>> Code().run([rollout])[0].reason
    'test 1 of 1 failed: assert double(2) == 4 (got 5)'
    """

    partial: bool = False
    """Give the share of the tests that pass. After a crash, the remaining tests run in a new
    process, until the third timeout or lost process.
    """
    timeout: float = Field(default=6, gt=0, allow_inf_nan=False)
    """The seconds of CPU time for each test, and for loading the program. Twice as much wall time
    is allowed, not counting time spent waiting for a core.
    """
    memory_mb: int = Field(default=1024, ge=32)
    """The program's address space in MB, beyond what Python starts with."""
    tests_column: str | None = None
    """The column that holds the tests, if it has none of the usual names."""
    sandbox_url: str | None = Field(default=None, pattern=r"^https?://[^\s/@]+(/\S*)?$")
    """The URL of a SandboxFusion server, which then runs the programs instead of this machine.

    Tests of standard input may then be for C++, C#, Go, Java, JavaScript, Julia, Lua, Perl, PHP,
    Ruby, Rust, Scala, Swift or TypeScript. The row's `language` column names the language, or else
    the reply's code fence does.
    """
    concurrency: int | None = Field(default=None, ge=1)
    """How many programs each scoring process runs at once. If unset, it is the number of cores plus
    one, or 32 with a `sandbox_url`.
    """

    def check(self, rollout: Rollout) -> None:
        self._suite(rollout)

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        works = await asyncio.to_thread(self._prepare, as_seen_by(self, rollouts))
        distinct = list(dict.fromkeys(work for work in works if not isinstance(work, Score)))
        size = self.concurrency or (_REQUESTS_AT_ONCE if self.sandbox_url else _cores() + 1)
        pool = shared(("code", self.sandbox_url, size), lambda: ThreadPoolExecutor(size, "code"))
        limits = (self.timeout, self.memory_mb, self.partial)
        runner = Fusion(self.sandbox_url, *limits) if self.sandbox_url else Local(*limits)
        outage: list[Score] = []

        async def run(work: Work) -> Score:
            return await asyncio.wrap_future(pool.submit(self._score, runner, work, outage))

        with closing(runner):
            scores = dict(zip(distinct, await gather(map(run, distinct)), strict=True))
        record = shared(("code faults", self.sandbox_url), Record)
        record.add([s.reason if s.status == "failed" else None for s in scores.values()])
        if outage and record.trouble:
            raise UnavailableError(f"the code judge cannot run programs: {record.trouble}")
        return [work if isinstance(work, Score) else scores[work] for work in works]

    def _suite(self, rollout: Rollout) -> Suite:
        suite = suite_of(rollout, self.tests_column)
        if suite.language not in (None, "python") and not (self.sandbox_url and suite.exchanges):
            raise DataError(f"{suite.language} needs sandbox_url, and tests of standard input")
        for name in () if self.sandbox_url else suite.imports:
            if name not in sys.stdlib_module_names and not (name in PACKAGES and find_spec(name)):
                raise DataError(f"the tests import {name!r}, which the sandbox does not have")
        if suite.lost_patches:
            warn_once(
                f"Some tests patch {suite.lost_patches[0]}, which does not reach the program, so "
                "a right program may fail them. Leave such rows out.",
                "code patches",
            )
        return suite

    def _prepare(self, rollouts: Sequence[Rollout]) -> list[Work | Score]:
        if not self.sandbox_url:
            sandbox()  # A machine that has none is refused, whatever the replies hold.
        return [self._work(rollout) for rollout in rollouts]

    def _work(self, rollout: Rollout) -> Work | Score:
        suite, text = self._suite(rollout), rollout.final_text
        if len(text) > MOST_CHARS:
            return Score(value=0, reason=f"the reply is longer than {MOST_CHARS:,} characters")
        language = suite.language if self.sandbox_url and suite.exchanges else "python"
        program = program_in(text, suite.task, language)
        return (program, suite) if program else Score(value=0, reason="the reply has no program")

    def _score(self, runner: Fusion | Local, work: Work, outage: list[Score]) -> Score:
        """`outage` holds the call's failures, so that a long queue does not wait out each anew."""
        if len(outage) >= _REQUESTS_AT_ONCE:
            return outage[-1]
        fault = None
        for _ in range(2):
            try:
                return self._verdict(runner.run(*work))
            except OutOfReachError as error:
                return Score.undecided(str(error))
            except RunnerDownError as error:
                fault = error
            if not runner.works():
                outage.append(Score.failed(f"the sandbox is down: {fault}"))
                return outage[-1]
        return Score.undecided(f"the sandbox breaks on this program, and not on others: {fault}")

    def _verdict(self, outcome: Outcome) -> Score:
        total, passed = outcome.total or 0, outcome.failures.count(None)
        details = {"passed": passed, "tests": outcome.total}
        if outcome.total == 0:
            return Score.undecided("every test is marked to be skipped", details=details)
        if total and passed == total:
            return Score(value=1, reason=f"passed {total} of {total} tests", details=details)
        failed = (
            f"test {n} of {total} failed: {f}" for n, f in enumerate(outcome.failures, 1) if f
        )
        reason = next(failed, outcome.fatal or "the tests did not finish")
        if UNTESTABLE in reason:
            warn_once(
                "Some tests use the program's own operators. Not every such use can be tested, so "
                f"check that a right program passes them. The first: {reason[:200]!a}",
                "code operators",
            )
        reason = encodable(reason[:400])
        value = passed / total if self.partial and total else 0
        return Score(value=value, reason=reason, details=details)


def _cores() -> int:
    return len(os.sched_getaffinity(0))
