"""Asks sympy in a process of its own, which can be killed. It works from any thread."""

import json

from .. import limits
from ..limits import TooLargeError, UnreadableError
from . import arithmetic, sympy_pool
from .tree import Call, Node, Number, Symbol, Words

_OUT_OF_TIME = "sympy ran out of time or memory"


def ask_sympy(want: Node, got: Node) -> tuple[bool | None, str]:
    """Whether they are equal, and if that is unknown, why. The caller holds the arithmetic lock."""
    arithmetic.lock.release()  # Other threads need not wait for this one's deadline.
    try:
        reply = _ask("same", limits.SYMPY_SECONDS, want, got)
    finally:
        arithmetic.lock.acquire()
    if not reply:
        return None, _OUT_OF_TIME
    same = json.loads(reply)
    return same, "sympy could not settle it" if same is None else ""


def simplified(expression: Node, seconds: float) -> str:
    """Its simplest form or its value. Raises `TooLargeError` or `UnreadableError`."""
    if not (reply := _ask("simplest", seconds, expression)):
        raise TooLargeError(_OUT_OF_TIME)
    if (text := json.loads(reply)) is None:
        raise UnreadableError("sympy cannot work it out")
    return text


def _ask(operation: str, seconds: float, *trees: Node) -> bytes:
    request = json.dumps([operation, seconds, *map(_encode, trees)]).encode() + b"\n"
    return sympy_pool.ask(request, seconds)


def _encode(node: Node) -> list[object]:
    match node:
        case Number(value):
            return ["number", hex(value.numerator), hex(value.denominator)]
        case Symbol(text) | Words(text):
            return ["symbol" if isinstance(node, Symbol) else "text", text]
        case Call(name, args):
            return [name, *map(_encode, args)]
    return ["text", ""]
