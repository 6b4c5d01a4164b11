"""The tree that mathematics is read into."""

from dataclasses import dataclass, field
from fractions import Fraction


@dataclass(frozen=True, slots=True)
class Number:
    value: Fraction
    last_place: Fraction | None = field(default=None, compare=False)
    """For a decimal, the worth of its last digit: it may have been rounded there."""


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str


@dataclass(frozen=True, slots=True)
class Call:
    """An operator or a known function. `apply` is an unknown one, named by its first argument.

    `sum`, `prod` and `int` take a body, a variable and bounds, and `lim` a body, a variable,
    a point and a side.
    """

    name: str
    args: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Relation:
    """A chain such as `0 < x ≤ 1`."""

    operands: tuple["Node", ...]
    signs: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Bracketed:
    """A tuple or an interval: `(1, 2)` is both."""

    brackets: str
    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Listing:
    """A set, or values listed side by side."""

    items: tuple["Node", ...]
    joiner: str
    """`,`, `or`, `and` between inequalities, or `set` if they stand in braces."""


@dataclass(frozen=True, slots=True)
class SetOperation:
    sign: str
    left: "Node"
    right: "Node"


@dataclass(frozen=True, slots=True)
class Matrix:
    rows: tuple[tuple["Node", ...], ...]


@dataclass(frozen=True, slots=True)
class Quantity:
    value: "Node"
    unit: str
    """As written: `km/h`, `%`, or a mere label such as `apples`."""


@dataclass(frozen=True, slots=True)
class Ratio:
    terms: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Numeral:
    """Digits in a stated base."""

    digits: str
    base: int


@dataclass(frozen=True, slots=True)
class Words:
    text: str


Node = (
    Number | Symbol | Call | Relation | Bracketed | Listing | SetOperation | Matrix | Quantity
    | Ratio | Numeral | Words
)  # fmt: skip
Expression = Number | Symbol | Call

CONSTANTS = frozenset({"pi", "e", "i", "∞"})
BINDERS = frozenset({"sum", "prod", "int", "lim"})
EMPTY = Listing((), "set")
PIECE = "{}"
"""The brackets of a value with its condition: a piece of a function, or a residue and modulus."""
REALS = Symbol("ℝ")
_SMALL = [Number(Fraction(value)) for value in range(101)]


def integer(value: int) -> Number:
    return _SMALL[value] if 0 <= value < len(_SMALL) else Number(Fraction(value))


def call(name: str, *args: Node) -> Call:
    return Call(name, args)


def negative(node: Node) -> Node:
    if isinstance(node, Number):
        return Number(-node.value, node.last_place)
    return call("neg", node)


def minus(left: Node, right: Node) -> Call:
    return call("add", left, call("neg", right))


def children(node: Node) -> tuple[Node, ...]:
    # By exact type, since class patterns are slow.
    if type(node) is Call:
        return node.args
    if type(node) is Number or type(node) is Symbol:
        return ()
    match node:
        case Relation(parts) | Bracketed(_, parts) | Listing(parts) | Ratio(parts):
            return parts
        case SetOperation(_, left, right):
            return (left, right)
        case Matrix(rows):
            return tuple(cell for row in rows for cell in row)
        case Quantity(value):
            return (value,)
    return ()


def with_children(node: Node, parts: tuple[Node, ...]) -> Node:
    match node:
        case Call(name):
            return Call(name, parts)
        case Relation(_, signs):
            return Relation(parts, signs)
        case Bracketed(brackets):
            return Bracketed(brackets, parts)
        case Listing(_, joiner):
            return Listing(parts, joiner)
        case Ratio():
            return Ratio(parts)
        case SetOperation(sign):
            return SetOperation(sign, *parts)
        case Matrix(rows):
            cells = iter(parts)
            return Matrix(tuple(tuple(next(cells) for _ in row) for row in rows))
        case Quantity(_, unit):
            return Quantity(parts[0], unit)
    return node


def walk(node: Node) -> list[Node]:
    found, waiting = [], [node]
    while waiting:
        found.append(node := waiting.pop())
        if type(node) is Call:
            waiting += node.args
        elif type(node) is not Number and type(node) is not Symbol:
            waiting += children(node)
    return found


def operations(node: Node) -> set[str]:
    return {part.name for part in walk(node) if isinstance(part, Call)}


def variables(node: Node) -> set[str]:
    """The free symbols."""
    found: set[str] = set()
    waiting = [node]
    while waiting:
        if type(node := waiting.pop()) is Symbol:
            found.add(node.name)
        elif type(node) is Call:
            if node.name in BINDERS and len(node.args) > 2:
                found |= set().union(*map(variables, node.args)) - variables(node.args[1])
            else:
                waiting += node.args
        elif type(node) is not Number:
            waiting += children(node)
    return found - CONSTANTS


def renamed(node: Node, names: dict[str, Node]) -> Node:
    if isinstance(node, Symbol):
        return names.get(node.name, node)
    return with_children(node, tuple(renamed(part, names) for part in children(node)))
