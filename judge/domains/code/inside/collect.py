"""The tests of a pytest or unittest file, each as a function that raises if it fails."""

from __future__ import annotations

import io
import sys
from collections import namedtuple
from collections.abc import Callable, Iterator
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from functools import partial
from importlib import import_module
from itertools import product
from types import CoroutineType, FunctionType, GeneratorType, SimpleNamespace
from typing import Any

from .guarded import MODULE
from .pytest_api import Failed, param

FIXTURES = frozenset({"capsys", "capfd", "monkeypatch", "request", "tmp_path"})
Case = tuple[str, Callable[[], Any]]
_Captured = namedtuple("_Captured", "out err")


def collected(scope: dict[str, Any]) -> Iterator[Case]:
    for name, one in list(scope.items()):
        if type(one) is FunctionType and name.startswith("test"):
            yield from _variants(name, one, None, scope)
        elif isinstance(one, type) and one.__module__ == MODULE:
            unit = "unittest" in sys.modules and issubclass(one, sys.modules["unittest"].TestCase)
            for method in (n for n in dir(one) if n.startswith("test")):
                if type(function := getattr(one, method)) is not FunctionType:
                    continue
                if unit and not any(getattr(x, "__unittest_skip__", 0) for x in (one, function)):
                    yield method, partial(_run_unit, one, method)
                elif not unit and name.startswith("Test"):
                    yield from _variants(method, function, one, scope)


def _run_unit(owner: Any, method: str) -> None:
    unittest = sys.modules["unittest"]
    result = unittest.TestResult()
    unittest.TestSuite([owner(method)]).run(result)
    for _, trace in (*result.errors, *result.failures, *result.skipped):
        lines = trace.strip().splitlines() or ["skipped"]
        raise Failed(next((line for line in lines[1:] if line[:1].strip()), lines[-1]))


def _variants(name: str, test: Any, owner: Any, scope: dict[str, Any]) -> Iterator[Case]:
    marks = [*getattr(test, "pytestmark", ()), *getattr(owner, "pytestmark", ())]
    if hasattr(test, "fixture_options") or any(mark.leaves_out for mark in marks):
        return
    members = [*scope.items(), *((k, getattr(owner, k)) for k in (dir(owner) if owner else ()))]
    fixtures: dict[str, Any] = {
        vars(one)["fixture_options"].get("name", key): one
        for key, one in members
        if type(one) is FunctionType and hasattr(one, "fixture_options")
    }
    axes = [_axis(*m.arguments, **m.named) for m in marks if m.name == "parametrize"]
    wanted = _parameters(test)
    for key in wanted:  # It grows by the fixtures that fixtures use.
        if key in fixtures:
            wanted += [one for one in _parameters(fixtures[key]) if one not in wanted]
            if values := fixtures[key].fixture_options.get("params"):
                axes.append([{f"{key}.param": value} for value in values])
    for number, choice in enumerate(product(*axes)):
        given = {key: value for part in choice for key, value in part.items()}
        yield (
            f"{name}[{number}]" if axes else name,
            partial(_run, test, owner, fixtures, given, scope),
        )


def _axis(argnames: Any, argvalues: Any, **_: Any) -> list[dict[str, Any]]:
    names = argnames.replace(",", " ").split() if isinstance(argnames, str) else argnames
    bare = isinstance(argnames, str) and len(names) == 1
    rows = [v if type(v) is param else param(v) if bare else param(*v) for v in argvalues]
    kept = [row for row in rows if not any(mark.leaves_out for mark in row.marks)]
    return [dict(zip(names, row.values)) for row in kept]  # noqa: B905


def _required(function: Any) -> tuple[str, ...]:
    """Without `inspect`, which would make every fork of the sandbox slower."""
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = function.__code__
    return code.co_varnames[: code.co_argcount - len(function.__defaults__ or ())]


def _parameters(function: Any) -> list[str]:
    names = [name for name in _required(function) if name not in ("self", "cls")]
    patches = getattr(function, "patchings", ())  # `mock.patch` fills in the first ones.
    return names[sum(p.new is sys.modules["unittest.mock"].DEFAULT for p in patches) :]


def _run(test: Any, owner: Any, fixtures: Any, given: Any, scope: dict[str, Any]) -> None:
    instance, values = owner and owner(), dict(given)

    def call(function: Any, name: str = "") -> Any:
        request = SimpleNamespace(param=given.get(f"{name}.param"), addfinalizer=stack.callback)
        named = {k: request if k == "request" else value(k) for k in _parameters(function)}
        bound = "self" in _required(function)
        return function(instance, **named) if bound else function(**named)

    def value(name: str) -> Any:
        if name in values:
            return values[name]
        if name == "tmp_path" and name not in fixtures:
            made = import_module("pathlib").Path(import_module("tempfile").mkdtemp())
        elif name not in fixtures:
            made = {"capsys": _Capture, "capfd": _Capture, "monkeypatch": _Patches}[name](stack)
        elif type(made := call(fixtures[name], name)) is GeneratorType:
            stack.callback(next, made, None)
            made = next(made)
        return values.setdefault(name, made)

    def hook(name: str) -> None:
        if function := getattr(instance, name, None) if owner else scope.get(name):
            function(*[test][: len(_parameters(function))])

    with ExitStack() as stack:
        for name, one in fixtures.items():
            if one.fixture_options.get("autouse"):
                value(name)
        for level in ("class", "method") if owner else ("module", "function"):
            hook(f"setup_{level}")
            stack.callback(hook, f"teardown_{level}")
        if type(result := call(test)) is CoroutineType:
            import_module("asyncio").run(result)


class _Capture:
    def __init__(self, stack: ExitStack) -> None:
        self._out = stack.enter_context(redirect_stdout(io.StringIO()))
        self._err = stack.enter_context(redirect_stderr(io.StringIO()))

    def readouterr(self) -> Any:
        captured = _Captured(self._out.getvalue(), self._err.getvalue())
        for stream in (self._out, self._err):
            stream.seek(0)
            stream.truncate()
        return captured


class _Patches:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack

    def setattr(self, target: Any, *rest: Any, raising: bool = True) -> None:
        if isinstance(target, str):
            module, _, name = target.rpartition(".")
            target, rest = import_module(module), (name, *rest)
        self._stack.callback(setattr, target, rest[0], getattr(target, rest[0], None))
        setattr(target, *rest)
