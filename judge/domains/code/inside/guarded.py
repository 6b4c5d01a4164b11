"""The program as the tests see it: plain data, and handles for everything else."""

from __future__ import annotations

import builtins
import json
import sys
from types import ModuleType
from typing import Any

from .files import with_files
from .handles import Expected, Handle
from .patches import Patches
from .peer import Broken, Exchange, Peer, built_in_error, dumps, following
from .wire import TYPES

MODULE = "tests"
_SHARED_METHODS = frozenset(
    "__init__ __eq__ __lt__ __le__ __gt__ __ge__ __hash__ __len__ __iter__ __getitem__ __str__ "
    "__repr__ __call__".split()
)
_MOCK_CONTROLS = ("configure_mock", "attach_mock", "mock_add_spec", "reset_mock")


class Program(Peer):
    def __init__(self, exchange: Exchange, job: dict[str, Any], scope: dict[str, Any]) -> None:
        super().__init__(with_files(exchange, "t") if job["files"] else exchange)
        self.job, self.scope = job, scope
        self.classes: dict[str, type] = {}
        """The tests' own, by name."""
        self.fault: str | None = None
        """Why it can no longer be asked. This outlasts any `except` in the tests."""
        self.returned: tuple[Any, ...] = ()
        self.note = ""
        """What to add to the reason, if the test at hand fails."""
        self.patches = Patches()
        self.awake = True
        self._handles: dict[str, Any] = {}
        self._test, self._lines = 0, 0

    def begin(self, test: int) -> None:
        self._test, self._lines, self.returned, self.note = test, 0, (), ""

    def names(self) -> dict[str, Any]:
        """Wait for the program to load, and give what it defines of the names that were wanted."""
        kind, packed = self._heard(self.exchange(""))
        value, _ = self.read(packed)
        if kind != "value" or type(value) is not dict:
            raise self.broken(value if type(value) is str else "the program did not load")
        for name, one in value.items():
            # The tests' spelling shows that they expect a class, whose methods may have any name.
            if type(one) is Handle and str(name)[:1].isupper():
                object.__setattr__(one, "_built", True)
        return value

    def built(self, handle: Handle, made: Expected | None) -> Handle:
        """An object that the tests made from values may be the one that they expect.

        The program has seen it, so it equals no result until the tests pass it to the program.
        """
        if made:
            handle = Handle(self, handle._name, handle._kind, handle._callable)
            object.__setattr__(handle, "_made", made)
        object.__setattr__(handle, "_built", True)
        return handle

    def was_given(self, handle: Handle) -> bool:
        return self._handles[handle._name] is handle

    def ask(self, action: str, *arguments: Any) -> Any:
        if changes := self.patches.changes():
            super().ask("patch", changes)
        return super().ask(action, *arguments)

    def talk(self, kind: str, packed: list[Any]) -> tuple[str, list[Any]]:
        if self.fault:
            raise Broken(self.fault)
        self._lines += 1
        self.label = f"{self._test}.{self._lines}"
        return self._heard(self.exchange(dumps([kind, packed, self.label])))

    def _heard(self, line: str) -> tuple[str, list[Any]]:
        if not line:
            raise self.broken("the program exited or crashed")
        try:
            kind, packed, (out, err) = json.loads(line)
            if out or err:
                sys.stdout.write(out)
                sys.stderr.write(err)
        except Exception:
            raise self.broken("the program's answer is garbled or too large") from None
        return kind, packed

    def broken(self, why: str) -> BaseException:
        self.fault = self.fault or why
        return Broken(self.fault)

    def perform(self, action: str, *arguments: Any) -> Any:
        """Only an object's own data is given out. Its class could lead to the expected values."""
        target, *rest = arguments
        if action == "builtin" and target in self.job["borrowed"]:
            return getattr(builtins, target)(*rest[0], **rest[1])
        if any(target is one for one in self.lent.values()):
            if action == "call":
                return target(*rest[0], **rest[1])
            if action == "next":
                return following(target)
            if action == "enter":
                return target.__enter__()
            if action == "exit":
                return target.__exit__(None, None, None)
            is_public = not (rest[0].startswith("_") or rest[0] in _MOCK_CONTROLS)
            if action == "data" and is_public:
                return _data(target, rest[0])
            if action == "method" and is_public:
                return getattr(target, rest[0])(*rest[1], **rest[2])
        raise self.broken("the program reached into the tests")

    def copies(self, kind: type) -> bool:
        ours = kind.__module__ == MODULE and kind.__new__ is object.__new__
        return ours and kind.__dictoffset__ != 0 and not hasattr(kind, "run")

    def refer(self, value: Any) -> list[Any]:
        if type(value) is Handle:
            if value._built and not self._handles[value._name]._built:
                self._handles[value._name] = value
            return ["yours", value._name]
        name = getattr(value, "__name__", None)
        if type(name) is str and getattr(builtins, name, None) is value:
            return ["builtin", name]
        if isinstance(value, type) and issubclass(value, Exception):
            theirs = next((n for n, one in self._handles.items() if one is value), None)
            return ["yours", theirs] if theirs else ["builtin", built_in_error(value).__name__]
        if isinstance(value, type) and self.copies(value):
            self.classes[value.__name__] = value
            members = {k: v for base in value.__mro__[-2::-1] for k, v in vars(base).items()}
            methods = [
                (name, self.lend(one))
                for name, one in members.items()
                if type(one) is type(following) and (name[0] != "_" or name in _SHARED_METHODS)
            ]
            return ["class", value.__name__, tuple(methods)]
        return ["mine", self.lend(value)]

    def resolve(self, tag: str, *parts: Any) -> Any:
        name = parts[0]
        if tag == "yours":
            return self.lent[name]
        if tag == "class":
            return self.classes.get(name) or self._unsent_class(name)
        if tag == "builtin":
            return TYPES.get(name) or _error_class(getattr(builtins, name))
        if name not in self._handles:
            if tag == "error":
                made = type(parts[1], (_error_class(parts[2]),), {})
            else:
                made = Handle(self, str(name), str(parts[1])[:80], parts[2] is True)
            self._handles[name] = made
        return self._handles[name]

    def _unsent_class(self, name: str) -> type:
        """Any but a matcher of the tests', with which the program could equal everything."""
        kind = self.scope[name]
        is_plain = kind.__eq__ is object.__eq__ or hasattr(kind, "__dataclass_fields__")
        if not (self.copies(kind) and (is_plain or f"class {name}" in self.job["prelude"])):
            raise TypeError("not a class of data")
        return kind


def _data(target: Any, name: str) -> tuple[Any, ...]:
    """In a tuple, which is empty for a method."""
    if isinstance(target, (type, ModuleType)):
        return ()
    is_mocked = hasattr(type(target), "mock_calls") and not hasattr(type(target), name)
    return (getattr(target, name),) if is_mocked or name in getattr(target, "__dict__", ()) else ()


def _error_class(kind: Any) -> type:
    if not issubclass(kind, Exception):
        raise TypeError("not an error")
    return kind
