"""What the tests hold in place of an object that is not plain data."""

from __future__ import annotations

from typing import Any

# With these a test asks a supposed text, set or array for the verdict itself.
_VERDICTS = frozenset(
    "startswith endswith count index find issubset issuperset isdisjoint equals all any "
    "difference symmetric_difference isalnum isalpha isdigit islower isupper is_integer".split()
)


class Handle:
    """An object in the program's process. It gives data, and is never asked to compare.

    It is true, equals only itself, and has no order or arithmetic. `in` looks through its items.
    """

    __slots__ = ("_built", "_callable", "_kind", "_name", "_program")

    def __init__(self, program: Any, name: str, kind: str, is_callable: bool) -> None:
        for slot, value in zip(self.__slots__, (False, is_callable, kind, name, program)):  # noqa: B905
            object.__setattr__(self, slot, value)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        result = self._program.ask("call", self, arguments, named)
        if self._built and type(result) is Handle:
            result = self._program.built(result, bool(arguments or named))
        self._program.returned = (result,)
        return result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in ("__name__", "__doc__"):
            raise AttributeError(name)
        value = self._program.ask("getattr", self, name)
        if name in _VERDICTS and type(value) is Handle and value._callable and not self._built:
            raise self._program.broken(f"the program gave a {self._kind} in place of plain data")
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        self._program.ask("setattr", self, name, value)

    def __getitem__(self, key: Any) -> Any:
        return self._program.ask("getitem", self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._program.ask("setitem", self, key, value)

    def __delitem__(self, key: Any) -> None:
        self._program.ask("delitem", self, key)

    def __iter__(self) -> Any:
        iterator = self._program.ask("iter", self)
        while item := self._program.ask("next", iterator):
            yield item[0]

    def __next__(self) -> Any:
        if item := self._program.ask("next", self):
            return item[0]
        raise StopIteration

    def __len__(self) -> int:
        return self._program.ask("len", self)

    def __bool__(self) -> bool:
        return True

    def __str__(self) -> str:
        return self._program.ask("str", self)

    def __repr__(self) -> str:
        return self._program.ask("repr", self) if self._program.awake else f"<{self._kind}>"

    def __enter__(self) -> Any:
        return self._program.ask("enter", self)

    def __exit__(self, *error: Any) -> None:
        self._program.ask("exit", self)  # It cannot swallow a failure.

    def __instancecheck__(self, value: Any) -> bool:
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return type(value).__name__ == self.__name__
        return type(value) is Handle and self._program.ask("isinstance", value, self) is True
