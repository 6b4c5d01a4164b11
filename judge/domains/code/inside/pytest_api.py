"""What test files import as `pytest`. The real one is slow to start."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from numbers import Number
from types import SimpleNamespace
from typing import Any

SUPPORTED = frozenset({"approx", "fail", "fixture", "main", "mark", "param", "raises", "skip"})


class Failed(BaseException):
    """As in pytest, `except Exception` does not catch it."""


def fail(reason: str = "", **_: Any) -> None:
    raise Failed(reason)


def skip(reason: str = "", **_: Any) -> None:
    """The program may have led the test here, so it is no pass."""
    raise Failed(f"skipped: {reason}")


def main(*_: Any) -> int:
    return 0


class raises:
    def __init__(self, expected: Any, *call: Any, match: Any = None, **named: Any) -> None:
        self.expected, self.pattern = expected, match
        if call:
            with self:
                call[0](*call[1:], **named)

    def __enter__(self) -> raises:
        return self

    def __exit__(self, kind: Any, error: Any, trace: Any) -> bool:
        if kind is None:
            raise Failed(f"did not raise {getattr(self.expected, '__name__', 'an error')}")
        if not issubclass(kind, self.expected):
            return False
        self.type, self.value, self.typename = kind, error, kind.__name__
        return self.pattern is None or self.match(self.pattern)

    def match(self, pattern: Any) -> bool:
        if not re.search(pattern, str(self.value)):
            raise Failed(f"{str(self.value)!r} does not match {pattern!r}")
        return True


class approx:
    __array_ufunc__ = None  # So that an array leaves the comparison to us.

    def __init__(
        self, expected: Any, rel: Any = None, abs: Any = None, nan_ok: bool = False
    ) -> None:
        self.expected, self.rel, self.abs, self.nan_ok = expected, rel, abs, nan_ok

    def __eq__(self, got: object) -> bool:
        return self._near(got, self.expected)

    def __repr__(self) -> str:
        return f"approx({self.expected!r})"

    def _near(self, got: Any, expected: Any) -> bool:
        got, expected = (
            v.tolist() if type(v).__module__ == "numpy" else v for v in (got, expected)
        )
        if isinstance(expected, dict):
            alike = isinstance(got, dict) and got.keys() == expected.keys()
            return alike and all(self._near(got[key], expected[key]) for key in expected)
        if isinstance(expected, (list, tuple)):
            alike = isinstance(got, (list, tuple)) and len(got) == len(expected)
            return alike and all(map(self._near, got, expected))
        if got == expected:
            return True
        if type(expected) is bool or not all(isinstance(one, Number) for one in (got, expected)):
            return False
        if expected != expected or abs(expected) == float("inf"):
            return self.nan_ok and expected != expected and got != got
        if Decimal in (type(got), type(expected)):
            got, expected = float(got), float(expected)
        relative = self.rel if self.rel is not None else 1e-6 if self.abs is None else 0
        absolute = 1e-12 if self.abs is None else self.abs
        return abs(got - expected) <= max(float(relative) * abs(expected), absolute)


class param(SimpleNamespace):
    def __init__(self, *values: Any, marks: Any = (), id: Any = None) -> None:
        super().__init__(
            values=values, marks=marks if isinstance(marks, (list, tuple)) else [marks]
        )


class Mark:
    def __init__(self, name: str, arguments: tuple[Any, ...] = (), named: Any = None) -> None:
        self.name, self.arguments, self.named = name, arguments, named or {}

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if len(arguments) == 1 and not named and callable(test := arguments[0]):
            test.pytestmark = [*getattr(test, "pytestmark", ()), self]  # pyright: ignore
            return test
        return Mark(self.name, arguments, named)

    @property
    def leaves_out(self) -> bool:
        conditional = self.name in ("skipif", "xfail") and all(self.arguments[:1])
        return self.name == "skip" or conditional


class _Marks:
    def __getattr__(self, name: str) -> Mark:
        return Mark(name)


mark = _Marks()


def fixture(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    if function is None:
        return lambda function: fixture(function, **options)
    function.fixture_options = options  # pyright: ignore
    return function
