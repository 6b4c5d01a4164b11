"""The program's process. It holds no test and no expected value, and nothing here is trusted."""

from __future__ import annotations

import atexit
import builtins
import collections
import io
import json
import operator
import os
import sys
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from types import CodeType, ModuleType
from typing import Any

from .files import with_files
from .handles import ARITHMETIC, ORDER, UNARY
from .patches import Patches
from .peer import Broken, Exchange, Peer, built_in_error, dumps, following
from .wire import TYPES

_RECURSION = 200_000
_MOST_PRINTED = 1 << 20
_STARRED = (
    "string re copy random statistics operator math itertools functools collections heapq bisect"
)
_MODULES = f"{_STARRED} sys io json datetime typing"


def _public(*modules: str) -> dict[str, Any]:
    found = {}
    for module in map(import_module, modules):
        names = getattr(module, "__all__", dir(module))
        found |= {name: getattr(module, name) for name in names if not hasattr(builtins, name)}
    return found


# `typing.Counter` can be called, and would hide a missing import.
TYPING = {k: v for k, v in _public("typing").items() if not hasattr(collections, k)}
# What LeetCode, and the data sets that follow it, import on a program's behalf.
IMPLICIT = TYPING | _public(*_STARRED.split())
IMPLICIT |= {name: import_module(name) for name in _MODULES.split()} | {"maxsize": sys.maxsize}


class ListNode:
    def __init__(self, val: Any = 0, next: Any = None) -> None:
        self.val, self.next = val, next


class TreeNode:
    def __init__(self, val: Any = 0, left: Any = None, right: Any = None) -> None:
        self.val, self.left, self.right = val, left, right


def _state(target: Any) -> dict[str, Any]:
    """Its attributes, with those that its constructor names first and in that order."""
    slots = [name for kind in type(target).__mro__[::-1] for name in getattr(kind, "__slots__", ())]
    state = {name: getattr(target, name) for name in slots if hasattr(target, name)}
    state.update(getattr(target, "__dict__", {}))
    code = getattr(type(target).__init__, "__code__", None)
    names: Any = code.co_varnames[: code.co_argcount] if code else ()
    order = {name: n for n, name in enumerate(names)}
    return dict(sorted(state.items(), key=lambda item: order.get(item[0].lstrip("_"), len(order))))


@cache
def _loop() -> Any:
    return import_module("asyncio").new_event_loop()


_ACTIONS: dict[str, Any] = {
    "state": _state,
    "patch": Patches().apply,
    "seed": IMPLICIT["seed"],
    "contains": operator.contains,
    **{f.__name__: f for f in (delattr, float, int)},
    "eq": lambda one, other: bool(one == other),
    "await": lambda target: _loop().run_until_complete(target),
    **{name: getattr(operator, f"__{name}__") for name in (*ARITHMETIC, *UNARY, *ORDER)},
    "call": lambda target, arguments, named: target(*arguments, **named),
    "next": following,
    "enter": lambda target: target.__enter__(),
    "exit": lambda target: target.__exit__(None, None, None),
    **{f.__name__: f for f in (getattr, setattr, iter, len, bool, str, repr, isinstance)},
    **{f.__name__: f for f in (operator.getitem, operator.setitem, operator.delitem)},
}


def _load(job: dict[str, Any], module: ModuleType) -> None:
    sys.setrecursionlimit(_RECURSION)
    getattr(sys, "set_int_max_str_digits", int)(0)
    sys.modules[module.__name__], sys.argv = module, ["solution.py"]
    module.__file__ = "solution.py"
    offered = IMPLICIT if job["implicit"] else TYPING
    for kind in (ListNode, TreeNode):  # LeetCode's programs take these for granted.
        if kind.__name__ in job["classes"]:
            setattr(builtins, kind.__name__, kind)
    if job["prelude"]:
        _execute(compile(job["prelude"], "prompt.py", "exec", dont_inherit=True), module, offered)
    *readings, last = job["readings"]
    for source in readings:
        with suppress(SyntaxError):
            code = compile(source, "solution.py", "exec", dont_inherit=True)
            break
    else:
        code = compile(last, "solution.py", "exec", dont_inherit=True)
    _execute(code, module, offered)


def _execute(code: CodeType, module: ModuleType, offered: dict[str, Any]) -> None:
    parts = [code]
    for part in parts:
        parts += [one for one in part.co_consts if type(one) is CodeType]
        # As built-ins, they cannot be taken for the function that the program was to write.
        for name in offered.keys() & part.co_names:
            setattr(builtins, name, offered[name])
    exec(code, vars(module))


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:300]


def run_script(job: dict[str, Any], errors: int) -> None:
    """Run it on standard input and output, and end as an interpreter would."""
    sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115  # pyright: ignore
    sys.stdout = sys.__stdout__ = out = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115  # pyright: ignore
    real_open: Any = open
    devices = {"/dev/stdin": 0, "/dev/stdout": 1}
    builtins.open = lambda file, *a, **k: real_open(devices.get(file, file), *a, **k)
    atexit._clear()
    status = 0
    try:
        try:
            _load(job, ModuleType("__main__"))
        except SystemExit as error:
            code = error.code
            status = (code & 255 or bool(code)) if isinstance(code, int) else int(code is not None)
        if threading := sys.modules.get("threading"):
            threading._shutdown()
        atexit._run_exitfuncs()
        for stream in (sys.stdout, out):
            with suppress(ValueError, AttributeError):
                stream.flush()
        vars(sys.modules["__main__"]).clear()  # Files that it left open are flushed.
    except BaseException as error:
        status = 1
        os.write(errors, _described(error).encode(errors="replace"))
    finally:
        os._exit(status)


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        return super().write(text) if self.tell() < _MOST_PRINTED else len(text)

    def taken(self) -> str:
        text = self.getvalue()
        self.seek(0)
        self.truncate()
        return text


class _Borrowed:
    """A function, an iterator or another object that the tests passed."""

    def __init__(self, tests: Tests, name: str) -> None:
        self._tests, self._name = tests, name

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._tests.ask("call", self, arguments, named)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if data := self._tests.ask("data", self, name):
            return data[0]
        return lambda *arguments, **named: self._tests.ask("method", self, name, arguments, named)

    def __enter__(self) -> Any:
        return self._tests.ask("enter", self)

    def __exit__(self, *_: Any) -> None:
        self._tests.ask("exit", self)

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        if item := self._tests.ask("next", self):
            return item[0]
        raise StopIteration


class Tests(Peer):
    """The tests as the program sees them."""

    def __init__(self, exchange: Exchange, job: dict[str, Any]) -> None:
        super().__init__(with_files(exchange, "p") if job["files"] else exchange)
        self.job, self.module = job, ModuleType("solution")
        self._printed = (_Printed(), _Printed())
        self._classes: dict[str, type] = {}

    def serve(self) -> None:
        if self.job["captured"]:
            sys.stdout, sys.stderr = self._printed
        try:
            with suppress(EOFError):  # A demo that waits for input leaves the functions usable.
                _load(self.job, self.module)
            message = "value", self.pack(self._wanted())[0]
        except BaseException as error:
            message = "error", self.pack(f"the program did not load: {_described(error)}")[0]
        for stream in self._printed:
            stream.taken()
        for name in self.job["borrowed"]:
            setattr(builtins, name, partial(self._built_in, name))
        with suppress(Broken):
            while True:
                message = self.answer(self.talk(*message)[1])

    def _built_in(self, name: str, /, *arguments: Any, **named: Any) -> Any:
        return self.ask("builtin", name, arguments, named)

    def _wanted(self) -> dict[str, Any]:
        scope, entry = vars(self.module), self.job["entry"]
        found = {name: scope[name] for name in self.job["wanted"] if name in scope}
        if entry and hasattr(scope.get("Solution"), entry):
            found[entry] = lambda *a, **k: getattr(scope["Solution"](), entry)(*a, **k)
        return found

    def talk(self, kind: str, packed: list[Any]) -> tuple[str, list[Any]]:
        if not (line := self.exchange(dumps([kind, packed, [s.taken() for s in self._printed]]))):
            raise Broken
        kind, packed, self.label = json.loads(line)
        return kind, packed

    def perform(self, action: str, *arguments: Any) -> Any:
        return _ACTIONS[action](*arguments)

    def copies(self, kind: type) -> bool:
        return kind.__name__ in self.job["classes"] and kind.__dictoffset__ != 0

    def refer(self, value: Any) -> list[Any]:
        if type(value) is _Borrowed:
            return ["yours", value._name]
        if isinstance(value, type):
            if value in TYPES.values():
                return ["builtin", value.__name__]
            if self.copies(value):
                return ["class", value.__name__]
            if issubclass(value, Exception):
                if built_in_error(value) is value:
                    return ["builtin", value.__name__]
                base = next(one for one in value.__bases__ if issubclass(one, Exception))
                return ["error", self.lend(value), value.__name__, base]
        return ["mine", self.lend(value), type(value).__name__, callable(value)]

    def resolve(self, tag: str, *parts: Any) -> Any:
        name = parts[0]
        if tag == "yours":
            return self.lent[name]
        if tag == "builtin":
            return getattr(builtins, name)
        if tag == "mine":
            return _Borrowed(self, name)
        if isinstance(own := vars(self.module).get(name), type) and self.copies(own):
            return own
        if name not in self._classes:
            methods = {method: self._method(lent) for method, lent in parts[1]}
            self._classes[name] = type(name, (), methods)
        return self._classes[name]

    def _method(self, name: str) -> Any:
        return lambda *arguments, **named: _Borrowed(self, name)(*arguments, **named)
