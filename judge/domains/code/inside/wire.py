"""Plain data as JSON. Reading it builds only the types in these tables, whoever wrote it.

Containers that can change go in a flat table, which keeps cycles and long chains, and lets an
answer say what became of a call's arguments.
"""

from __future__ import annotations

import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

_SCALARS = frozenset({type(None), bool, float, str})
_LARGE = 2**63  # Python limits the digits of a decimal integer, but not of a hexadecimal one.
_MAPPINGS = {kind.__name__: kind for kind in (Counter, OrderedDict, defaultdict, dict)}
_MUTABLE: dict[str, Any] = _MAPPINGS | {k.__name__: k for k in (list, set, deque, bytearray)}

# For each type: how to take a value apart, and how to build it from those parts.
_FIXED: dict[type, tuple[Callable[[Any], Any], Callable[..., Any]]] = {
    int: (lambda v: [hex(v)], lambda digits: int(digits, 16)),
    tuple: (list, lambda *items: items),
    frozenset: (list, lambda *items: frozenset(items)),
    bytes: (lambda v: [v.hex()], bytes.fromhex),
    complex: (lambda v: [v.real, v.imag], complex),
    range: (lambda v: [v.start, v.stop, v.step], range),
    slice: (lambda v: [v.start, v.stop, v.step], slice),
    Fraction: (lambda v: [v.numerator, v.denominator], Fraction),
    Decimal: (lambda v: [str(v)], Decimal),
    datetime: (lambda v: [v.isoformat()], datetime.fromisoformat),
    date: (lambda v: [v.isoformat()], date.fromisoformat),
    time: (lambda v: [v.isoformat()], time.fromisoformat),
    timedelta: (lambda v: [v.days, v.seconds, v.microseconds], timedelta),
    re.Pattern: (lambda v: [v.pattern, v.flags], re.compile),
}
_BASES = (int, float, str, bytes, tuple, frozenset, *_MUTABLE.values())
TYPES = {kind.__name__: kind for kind in (*_SCALARS, *_FIXED, *_MUTABLE.values())}


@lru_cache(maxsize=256)
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(name, fields, rename=True)  # pyright: ignore


def _array(kind: str, shape: tuple[int, ...], items: list[Any]) -> Any:
    return __import__("numpy").array(items, dtype=kind).reshape(shape)


_BUILDERS = {kind.__name__: build for kind, (_, build) in _FIXED.items()} | {
    "namedtuple": lambda name, fields, *items: _named_tuple(name, fields)(*items),
    "array": _array,
    "path": lambda text: __import__("pathlib").Path(text),
}


class Wire:
    """Carries plain data alone. A subclass says how other objects are referred to."""

    def refer(self, value: Any) -> list[Any]:
        raise TypeError(f"a {type(value).__name__} is not plain data")

    def resolve(self, tag: str, *parts: Any) -> Any:
        raise ValueError(f"unknown tag {tag!r}")

    def copies(self, kind: type) -> bool:
        """Whether it is a class of the tests', whose instances cross as their attributes."""
        return False

    def pack(self, value: Any, known: Sequence[Any] = ()) -> tuple[list[Any], list[Any]]:
        """The JSON, and the objects of its table, which begins with `known`."""
        objects = list(known)
        places = {id(one): place for place, one in enumerate(objects)}

        def encode(value: Any) -> Any:
            kind = type(value)
            if kind in _SCALARS or (kind is int and -_LARGE < value < _LARGE):
                return value
            if kind in _FIXED:
                return [kind.__name__, *map(encode, _FIXED[kind][0](value))]
            if _MUTABLE.get(kind.__name__) is kind or id(value) in places or self.copies(kind):
                if places.setdefault(id(value), len(objects)) == len(objects):
                    objects.append(value)
                return ["@", places[id(value)]]
            tag, *parts = _as_plain(value) or self.refer(value)
            return encode(parts[0]) if tag is None else [tag, *map(encode, parts)]

        root, table = encode(value), []
        for one in objects:  # It grows on the way.
            name, extra = type(one).__name__, None
            if _MUTABLE.get(name) is not type(one):
                name, extra, one = "object", type(one), vars(one)
            elif name == "defaultdict" and one.default_factory in TYPES.values():
                extra = one.default_factory.__name__
            elif name == "deque":
                extra = one.maxlen
            items = [x for pair in one.items() for x in pair] if isinstance(one, dict) else one
            table.append(
                [name, encode(extra), list(items if _is_flat(items) else map(encode, items))]
            )
        return [root, table], objects

    def unpack(
        self, packed: list[Any], known: Sequence[Any] = (), sent: Sequence[Any] = ()
    ) -> tuple[Any, list[Any]]:
        """The value, and its table's objects. Those `known` change in place, unless as `sent`."""
        root, table = packed
        objects = list(known)

        def decode(value: Any) -> Any:
            if type(value) is dict:
                raise ValueError("not plain data")
            if type(value) is not list:
                return value
            if value[0] == "@":
                return objects[value[1]]
            parts = list(map(decode, value[1:]))
            if value[0] == "array":  # Its items are a tuple: the table may not be filled yet.
                parts[2] = list(parts[2])
            build = _BUILDERS.get(value[0])
            return build(*parts) if build else self.resolve(value[0], *parts)

        objects += [self._empty(name, decode(extra)) for name, extra, _ in table[len(known) :]]
        changed = [n for n, row in enumerate(table) if n >= len(sent) or row != sent[n]]
        # Objects come first, as a set may need their attributes for their hashes.
        for place in sorted(changed, key=lambda n: table[n][0] != "object"):
            items = table[place][2]
            _fill(objects[place], list(items if _is_flat(items) else map(decode, items)))
        return decode(root), objects

    def _empty(self, name: str, extra: Any) -> Any:
        if name == "object":
            if not (isinstance(extra, type) and self.copies(extra)):
                raise ValueError("not a class of the tests")
            return object.__new__(extra)
        if name == "defaultdict":
            return defaultdict(TYPES.get(extra))
        return deque(maxlen=extra) if name == "deque" else _MUTABLE[name]()


def _is_flat(items: Any) -> bool:
    """Whether JSON holds them as they are. Long lists mostly are so, and this is quick."""
    kinds = set(map(type, items))
    return kinds <= _SCALARS or (kinds == {int} and max(map(abs, items)) < _LARGE)


def _fill(target: Any, items: list[Any]) -> None:
    kind = type(target)
    if kind in (list, deque, bytearray, set):
        target.clear()
        (target.update if kind is set else target.extend)(items)
        return
    pairs = {items[n]: items[n + 1] for n in range(0, len(items), 2)}
    if kind not in _MAPPINGS.values():
        # An attribute must not stand in for a method that the tests wrote.
        pairs = {k: v for k, v in pairs.items() if not callable(getattr(kind, k, None))}
        target = vars(target)
    target.clear()
    target.update(pairs)


def _as_plain(value: Any) -> list[Any] | None:
    """The data in a NumPy value, or in a subclass that adds no method of its own."""
    kind, numpy = type(value), sys.modules.get("numpy")
    if numpy and issubclass(kind, numpy.ndarray):
        flat = numpy.asarray(value).ravel()
        return ["array", flat.dtype.str, value.shape, tuple(flat.tolist())]
    if numpy and issubclass(kind, numpy.generic):
        return [None, float(value) if issubclass(kind, numpy.floating) else value.item()]
    if kind.__name__ == "PosixPath":
        return ["path", str(value)]
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return ["namedtuple", kind.__name__, tuple(value._fields), *value]
    base = next((base for base in _BASES if issubclass(kind, base)), None)
    if base is None or any(n[0] != "_" and not hasattr(base, n) for n in dir(kind)):
        return None
    return [None, str.__str__(value) if base is str else _copy(base, value)]


def _copy(base: Any, value: Any) -> Any:
    return dict(value) if base is defaultdict else base(value)
