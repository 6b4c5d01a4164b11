"""One end of the talk between the tests and the program. The two take turns, a line each."""

from __future__ import annotations

import _thread
import builtins
import json
import os
from collections.abc import Callable
from typing import Any

from .wire import Wire

MOST_BYTES = 64 << 20
Exchange = Callable[[str], str]
"""Sends a line, and gives the next one from the other end, which is empty if that has gone."""


class Broken(BaseException):
    """The other end has gone, or wrote nonsense. `except Exception` must not catch it."""


def over(reading: int, writing: int) -> Exchange:
    heard = bytearray()

    def exchange(line: str) -> str:
        rest = memoryview(line.encode() + b"\n" if line else b"")
        try:
            while rest:
                rest = rest[os.write(writing, rest) :]
        except BrokenPipeError:
            return ""
        searched = 0
        while (end := heard.find(b"\n", searched)) < 0:
            searched = len(heard)
            if searched > MOST_BYTES:
                return "too large"
            if not (chunk := os.read(reading, 1 << 16)):
                return ""
            heard.extend(chunk)
        answer = heard[:end].decode("latin-1")
        del heard[: end + 1]
        return answer

    return exchange


def built_in_error(kind: type) -> type:
    return next(base for base in kind.__mro__ if getattr(builtins, base.__name__, None) is base)


class Peer(Wire):
    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self.label = ""
        """Names the line at hand. Objects are named after it, so a replay gives the same names."""
        self.lent: dict[str, Any] = {}
        self._turn = _thread.RLock()  # Either end may have threads.
        self._names: dict[int, str] = {}
        self._counts: dict[str, int] = {}

    def perform(self, action: str, *arguments: Any) -> Any:
        """Do what the other end asks."""
        raise NotImplementedError

    def talk(self, kind: str, packed: list[Any]) -> tuple[str, list[Any]]:
        """Send a message, and give the next one."""
        raise NotImplementedError

    def broken(self, why: str) -> BaseException:
        return Broken(why)

    def lend(self, value: Any) -> str:
        if id(value) not in self._names:
            count = self._counts[self.label] = self._counts.get(self.label, 0) + 1
            self._names[id(value)] = name = f"{self.label}.{count}"
            self.lent[name] = value
        return self._names[id(value)]

    def ask(self, action: str, *arguments: Any) -> Any:
        with self._turn:
            sent, objects = self.pack((action, *arguments))
            kind, packed = self.talk("ask", sent)
            while kind == "ask":
                kind, packed = self.talk(*self.answer(packed))
            value, _ = self.read(packed, objects, sent[1])
        if kind == "value":
            return value
        raise self.error(value)

    def answer(self, packed: list[Any]) -> tuple[str, list[Any]]:
        request, objects = self.read(packed)
        try:
            kind, value = "value", self.perform(*request)
        except Exception as error:
            simple = all(type(one) in (str, int, float) for one in error.args)
            details = error.args if simple else (str(error),)
            own = {k: v for k, v in vars(error).items() if type(v) in (str, int, float, bool)}
            kind, value = "error", (type(error), details, own)
        return kind, self.pack(value, objects)[0]

    def read(self, packed: list[Any], *known: Any) -> tuple[Any, list[Any]]:
        try:
            return self.unpack(packed, *known)
        except Exception:
            raise self.broken("the program sent something that is not plain data") from None

    def error(self, described: Any) -> BaseException:
        try:
            kind, details, own = described
            # In `all(map(...))`, it would end the tests' loop as if every case had passed.
            if not issubclass(kind, Exception) or issubclass(kind, _LOOP_ENDS):
                return RuntimeError(f"{kind.__name__} was raised")
            error = kind.__new__(kind)
            error.args = tuple(details)
            vars(error).update({k: v for k, v in own.items() if not k.startswith("_")})
            return error
        except Exception:
            return self.broken("the program sent something that is not an error")


_LOOP_ENDS = (StopIteration, StopAsyncIteration)


dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def following(iterator: Any) -> tuple[Any, ...]:
    """The next item in a tuple, which is empty at the end."""
    for item in iterator:
        return (item,)
    return ()
