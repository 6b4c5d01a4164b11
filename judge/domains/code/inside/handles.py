"""What the tests hold in place of an object that is not plain data."""

from __future__ import annotations

from typing import Any

# With these a test asks a supposed text, set or array for the verdict itself.
_VERDICTS = frozenset(
    "startswith endswith count index find issubset issuperset isdisjoint equals all any "
    "difference symmetric_difference isalnum isalpha isdigit islower isupper is_integer".split()
)

UNTESTABLE = "this use of the program's own operators may be one that cannot be tested"
ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor".split()
UNARY, ORDER = ("neg", "pos", "abs", "invert"), ("lt", "le", "gt", "ge")


class Expected:
    """An object that the tests expect, as the values that would build it.

    A result must hold those values as its attributes. Only then does the program see them, and
    its own `==` can still say no.
    """

    def __init__(self, kind: Any, /, *arguments: Any, **named: Any) -> None:
        self.kind, self.arguments, self.named = kind, arguments, named
        self._object: Any = None

    def __eq__(self, other: object) -> bool:
        if type(other) is Handle:
            return self.describes(other, is_whole=True) and other._ask("eq", self._built()) is True
        # A subclass of a plain type has crossed as that type.
        is_tuple = isinstance(other, tuple) and self._is_in(getattr(other, "_fields", ()), other)
        if is_tuple or self.arguments == (other,):
            return other == self._built()
        if type(self.kind) is Handle and self.kind._kind == "function":
            self.kind._program.note = UNTESTABLE
        return False

    def __ne__(self, other: object) -> bool:
        if type(other) is not Handle:
            return not self == other
        return not self.describes(other) and other._ask("eq", self._built()) is False

    def describes(self, other: Handle, is_whole: bool = False) -> bool:
        """With `is_whole`, a link that the values leave empty must be empty, as at a list's end."""
        state = dict(other._ask("state"))
        if not self._is_in(list(state), list(state.values())):
            other._program.note = f"its attributes are {_shown(state)}; {UNTESTABLE}"
            return False
        links = [name for name, value in state.items() if type(value) is Handle]
        if is_whole and links and len(state) > len(self.arguments) + len(self.named):
            wanted = self._built()._ask("state")
            return all(wanted.get(name) is not None for name in links)
        return True

    def _is_in(self, names: Any, values: Any) -> bool:
        held = {str(name).lstrip("_"): value for name, value in zip(names, values)}  # noqa: B905
        return self.arguments == tuple(values[: len(self.arguments)]) and all(
            name in held and value == held[name] for name, value in self.named.items()
        )

    def _built(self) -> Any:
        if self._object is None:
            self._object = self.kind(*_real(self.arguments), **_real(self.named))
        return self._object


def _real(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_real, value))
    if type(value) is dict:
        return {key: _real(item) for key, item in value.items()}
    return value._built() if type(value) is Expected else value


def _shown(state: dict[Any, Any]) -> str:
    return repr({k: v for k, v in state.items() if type(v) in (int, float, str, bool)})[:80]


class Handle:
    """An object in the program's process. It gives data, and its word never makes a result right.

    Only one that the tests `_built` has operators. If they built it from values, those are `_made`.
    """

    __slots__ = ("_built", "_callable", "_kind", "_made", "_name", "_program")

    def __init__(self, program: Any, name: str, kind: str, is_callable: bool) -> None:
        values = (False, is_callable, kind, None, name, program)
        for slot, value in zip(self.__slots__, values):  # noqa: B905
            object.__setattr__(self, slot, value)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        result = self._program.ask("call", self, arguments, named)
        if type(result) is Handle and result._kind == "coroutine":
            return result._awaited()
        if self._built and type(result) is Handle:
            made = Expected(self, *arguments, **named) if arguments or named else None
            result = self._program.built(result, made)
        self._program.returned = (result,)
        return result

    def _ask(self, action: str, *others: Any) -> Any:
        return self._program.ask(action, self, *others)

    async def _awaited(self) -> Any:
        return self._ask("await")

    def __eq__(self, other: Any) -> bool:
        if type(other) is not Handle or other is self:
            return other is self or NotImplemented
        if self._made and other._made:
            is_alike = (self._made.arguments, self._made.named) == (
                other._made.arguments,
                other._made.named,
            )
        else:
            built, result = (self, other) if self._made else (other, self)
            was_given = built._made and self._program.was_given(built)
            is_alike = was_given and built._made.describes(result)
        if not is_alike:
            self._program.note = self._program.note or UNTESTABLE
        return bool(is_alike) and self._ask("eq", other) is True

    def __ne__(self, other: Any) -> bool:
        if type(other) is Handle and self._made and other._made:
            return self._ask("eq", other) is False
        return other != self if type(other) is Expected else not self == other

    def __hash__(self) -> int:
        given = self._made.arguments if self._made else ()
        plain = tuple(one for one in given if type(one) in (int, float, str))
        return hash(plain or self._name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in ("__name__", "__doc__"):
            raise AttributeError(name)
        value = self._program.ask("getattr", self, name)
        if name in _VERDICTS and type(value) is Handle and value._callable and not self._built:
            raise self._program.broken(f"the program gave a {self._kind} in place of plain data")
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        self._program.ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._ask("delattr", name)

    def __contains__(self, item: Any) -> bool:
        if self._built:
            return self._ask("contains", item) is True
        return any(one is item or one == item for one in self)

    def __float__(self) -> float:
        return self._ask("float")

    def __int__(self) -> int:
        return self._ask("int")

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
        return not self._built or self._ask("bool") is True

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


def _operator(name: str, is_reflected: bool = False) -> Any:
    """A result must not learn what it is compared with, as it would in `abs(f() - 2) < 0.1`."""

    def apply(self: Handle, *others: Any) -> Any:
        operands, program = (*others, self) if is_reflected else (self, *others), self._program
        if any(type(one) is Handle and one._built for one in operands):
            result = program.ask(name, *operands)
            if type(result) is Handle and name not in ORDER:
                return program.built(result, None)
            if all(type(one) is Handle and one._made for one in operands):
                return result
        program.note = UNTESTABLE
        raise TypeError(f"a {self._kind} has no {name}")

    return apply


for _name in (*ARITHMETIC, *UNARY, *ORDER):
    setattr(Handle, f"__{_name}__", _operator(_name))
for _name in ARITHMETIC:
    setattr(Handle, f"__r{_name}__", _operator(_name, is_reflected=True))
