"""The tests' process, which alone decides what has passed."""

from __future__ import annotations

import builtins
import random
import reprlib
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from types import ModuleType
from typing import Any

from . import pytest_api
from .collect import collected
from .compare import same_value
from .guarded import MODULE, Program
from .handles import Expected
from .peer import Exchange
from .wire import Wire

_RECURSION = 20_000
TESTS_MB = 2048
_LEFT_OVER_MB = 64
Report = Callable[[dict[str, Any]], None]


class Run:
    """Reports `total`, and then each test's `failure` or None. `fatal` fails all the rest."""

    peer = Program

    def __init__(self, job: dict[str, Any], exchange: Exchange, report: Report) -> None:
        self.job, self.report = job, report
        module = sys.modules[MODULE] = ModuleType(MODULE)
        self.scope = vars(module)
        self.program = self.peer(exchange, job, self.scope)
        self.failed_asserts: list[str] = []

    def run(self, first: int, go_on: bool) -> None:
        sys.setrecursionlimit(_RECURSION)
        getattr(sys, "set_int_max_str_digits", int)(0)
        random.seed(0)  # Every rollout of a group meets the same cases.
        cases: list[tuple[str | None, Callable[[], Any]]] = []
        if failure := self.attempt(lambda: cases.extend(self._prepare())):
            return self.report({"fatal": failure})
        total = sum(name is not None for name, _ in cases)
        self.report({"total": total})
        number = 0
        for place, (name, case) in enumerate(cases, 1):
            self.program.begin(place)
            if name is None:
                if failure := self.attempt(case):
                    return self.report({"fatal": failure})
                continue
            if (number := number + 1) > first:
                failure = self.attempt(case)
                named = f"{name}: {failure}" if failure and name else failure
                if named and self.program.note:
                    named = f"{named[:200]} ({self.program.note})"
                found = {"failure": named, "crashed": bool(self.program.fault)}
                if self.program.fault or number == total or (failure and not go_on):
                    # A late clean-up must not write to descriptors that are another's by then.
                    self.program.broken("the tests have ended")
                    return self.report({**found, "untouched": self._is_untouched()})
                self.report(found)
        return None

    def _is_untouched(self) -> bool:
        """Whether the program has had no object of this process, and has not used up its memory."""
        try:
            bytes((TESTS_MB - _LEFT_OVER_MB) << 20)  # It only reserves addresses.
        except MemoryError:
            return False
        return not self.program.lent

    def attempt(self, case: Callable[[], Any]) -> str | None:
        self.failed_asserts.clear()
        try:
            case()
            raised = None
        except BaseException as error:
            raised = error
        if self.program.fault:
            return self.program.fault
        self.program.awake = False
        try:
            if self.failed_asserts:
                returned = "".join(f" (got {_shown(one)})" for one in self.program.returned)
                return self.failed_asserts[0] + returned
            return raised and f"{type(raised).__name__}: {raised}"[:300]
        except Exception:
            return "failed"
        finally:
            self.program.awake = True

    def _prepare(self) -> Iterator[tuple[str | None, Callable[[], Any]]]:
        job, scope = self.job, self.scope
        names = self.program.names()
        if missing := [name for name in job["needed"] if name not in names]:
            raise self.program.broken(f"the program does not define {missing[0]}")
        names = {name: _own(names[name]) for name in job["wanted"] if name in names}
        if job["calls"]:
            function = names[job["entry"]]
            calls, _ = Wire().unpack(job["calls"])
            yield from (("", partial(self._call, function, *call)) for call in calls)
            return
        sys.modules["pytest"] = pytest_api
        solution = sys.modules["solution"] = ModuleType("solution")
        vars(solution).update(names, __all__=[name for name in job["free"] if name in names])
        scope.update(__failed__=self._failed, __expected__=Expected)
        scope.update(__same__=lambda expected, result: result == expected, __seed__=self._seed)
        self.program.patches.watch(job["patched"])
        self._execute(job["prelude"])
        scope.update({name: names[name] for name in job["free"] if name in names})
        if job["collect"]:
            for source, _ in job["steps"]:
                self._execute(source)
            yield from collected(scope)
        else:
            for source, is_test in job["steps"]:
                yield "" if is_test else None, partial(self._execute, source)

    def _execute(self, source: str) -> None:
        exec(_compiled(source), self.scope)

    def _failed(self, source: str) -> str:
        """Every `assert` calls this as its message, so that no `except` can hide the failure."""
        self.failed_asserts.append(source)
        return source

    def _seed(self, *seed: Any) -> None:
        random.seed(*seed)
        self.program.ask("seed", *seed)

    def _call(self, function: Any, arguments: list[Any], accepted: list[Any]) -> None:
        call = f"{self.job['entry']}({', '.join(map(_shown, arguments))})"
        result = function(*arguments)
        if not any(same_value(result, expected) for expected in accepted):
            self._failed(f"{call} should give {_shown(accepted[0])}")


@lru_cache(maxsize=256)
def _compiled(source: str) -> Any:
    return compile(source, "tests.py", "exec", dont_inherit=True)


def _own(value: Any) -> Any:
    """With `Invalid = Exception` in the program, `raises(Invalid)` would accept any error."""
    broad = isinstance(value, type) and value is builtins.Exception
    return type("Exception", (Exception,), {}) if broad else value


def _shown(value: Any) -> str:
    return reprlib.repr(value)[:120]
