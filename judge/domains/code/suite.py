"""A row's tests, ready to run, and what came of running them."""

from dataclasses import dataclass, field
from typing import Any

MOST_STOPS = 3
"""After so many time-outs and crashes of the process, the tests that remain count as failed."""


@dataclass(frozen=True, kw_only=True)
class Task:
    """All that the program's process learns of a row. No expected value is here."""

    entry: str = ""
    """The function to write, which may be a method of `Solution`."""
    wanted: tuple[str, ...] = ()
    """The names that the tests take from the program."""
    classes: tuple[str, ...] = ()
    """The classes that the tests define, whose instances cross as copies."""
    prelude: str = ""
    """The prompt's imports and helpers."""
    opening: str = ""
    """The prompt's code, for a reply that only continues it."""
    implicit: bool = False
    """Whether LeetCode's imports are made for the program."""
    captured: bool = False
    """Whether the tests read what it prints."""
    borrowed: tuple[str, ...] = ()
    """The built-in functions that the tests replace."""
    files: bool = False
    """Whether the tests use files."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Suite:
    task: Task
    job: bytes = b""
    """For the tests' process, as a line of JSON. Empty if the tests are `exchanges`."""
    exchanges: tuple[tuple[str, str], ...] = ()
    """Each standard input, with the output that it should give."""
    imports: tuple[str, ...] = ()
    language: str | None = None
    lost_patches: tuple[str, ...] = ()
    """What the tests replace in their own process only."""
    is_tidy: bool = False
    """Whether the tests leave their process as they found it, so that it can test another."""


@dataclass(slots=True)
class Outcome:
    total: int | None = None
    """Unknown until the tests have been collected."""
    failures: list[str | None] = field(default_factory=list)
    """For each test that ran, why it failed, or None."""
    fatal: str | None = None
    """Why none of the others could run."""
    stops: int = 0
    is_untouched: bool = False
    """Whether the program has left no trace in the tests' process."""

    def add(self, report: dict[str, Any]) -> None:
        self.total, self.fatal = report.get("total", self.total), report.get("fatal")
        self.is_untouched = report.get("untouched", False)
        if "failure" in report:
            self.failures.append(report["failure"])
            self.stops += report.get("crashed", False)

    def is_over(self, go_on: bool) -> bool:
        if self.fatal or len(self.failures) == self.total or self.stops >= MOST_STOPS:
            return True
        return not go_on and bool(self.failures and self.failures[-1])


class RunnerDownError(Exception):
    """The sandbox or the server failed, which says nothing about the program."""


class OutOfReachError(Exception):
    """This runner cannot take this program's tests to their end."""
