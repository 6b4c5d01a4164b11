"""Reads what is built from expressions: lists, relations, sets, matrices and quantities."""

import re

from .. import limits
from ..limits import TooLargeError, UnreadableError
from .expression_grammar import ExpressionGrammar
from .tokens import END, tokenise
from .tree import (
    EMPTY,
    PIECE,
    Bracketed,
    Call,
    Expression,
    Listing,
    Matrix,
    Node,
    Number,
    Quantity,
    Ratio,
    Relation,
    SetOperation,
    Words,
    call,
    integer,
    negative,
)
from .units import read_unit
from .vocabulary import CHANGES_VALUE, JOINERS

_RELATIONS = ("=", "≈", "<", ">", "≤", "≥", "≠", "∈", "∉")
_SEPARATORS = frozenset({",", ";", "\\\\", *JOINERS})
_AFTER_ITEM = frozenset({"", ",", "}", ")", "]", "&", "\\\\", "\\}"})
_CLOSERS = {"(": (")", "]"), "[": (")", "]"), "⟨": ("⟩",), "{": ("}",), "\\{": ("\\}",)}
_SIGN_UNITS = {"degree": "°", "percent": "%"}
_UNIT_SIGNS = ("°", "$", "€", "£")
_MOST_UNIT_PARTS = 12


def parse(text: str) -> Node:
    """Takes normalised text."""
    grammar = _Grammar(tokenise(text))
    grammar.has_subscript = "_" in text
    node = grammar.listing()
    if grammar.next is not END:
        raise grammar.unexpected()
    return node


class _Grammar(ExpressionGrammar):
    def listing(self) -> Node:
        in_braces = self.next.text == "\\{"
        items, joiner = [self._relation()], ","
        while True:
            separators = set()
            while self.next.text in _SEPARATORS:
                separators.add(self.take().text)
            side_by_side = self.next.kind == "number" and isinstance(items[-1], Number)
            if self.next.text in ("", "end") or not (separators or side_by_side):
                return items[0] if len(items) == 1 else Listing(tuple(items), joiner)
            joiner = "or" if "or" in separators else joiner
            in_braces = in_braces or self.next.text == "\\{"
            items.append(self._relation())
            # Sets that are read as their conditions must not be taken for one set's conditions.
            if in_braces and joiner != "or" and all(map(_is_inequality, items)):
                raise UnreadableError("it lists several sets")
            if separators == {"and"} and joiner == "," and all(map(_is_inequality, items)):
                joiner = "and"
            if len(items) > limits.ITEMS:
                raise TooLargeError(f"it has more than {limits.ITEMS} parts")

    def _relation(self) -> Node:
        # Most items are a lone integer, which need not pass through every rule.
        if self.next.kind == "number" and self.ahead(1).text in _AFTER_ITEM:
            if self.next.text.isdigit():
                self.descend()
                self.ascend()
                self.currency = None
                return integer(int(self.take().text))
        if self.next.text in ("=", "≈"):
            self.take()
        operands, signs = [self._set_operation()], []
        while self.next.text in _RELATIONS:
            signs.append(self.take().text)
            operands.append(self._set_operation())
        return Relation(tuple(operands), tuple(signs)) if signs else operands[0]

    def _set_operation(self) -> Node:
        node = self._ratio()
        count = 0
        while self.next.text in ("∪", "∩", "∖") and (count := count + 1) <= limits.DEPTH:
            node = SetOperation(self.take().text, node, self._ratio())
        return node

    def _ratio(self) -> Node:
        terms = [self._quantity()]
        while self.next.text in (":", "to"):
            self.take()
            terms.append(self._quantity())
        if len(terms) > 1 and any(isinstance(term, Words) for term in terms):
            raise UnreadableError("it is prose")
        return terms[0] if len(terms) == 1 else Ratio(tuple(terms))

    def _quantity(self) -> Node:
        kind, text, _ = self.next
        if kind == "word" and len(text) > 1:
            return self._words()
        if (kind == "word" or text in ("a", "A", "I")) and (after := self.ahead(1)).kind == "word":
            if after.text not in JOINERS and not read_unit(after.text):
                return self._words()
        self.currency = None
        value = self.sum()
        if self.accept("pmod"):
            return Bracketed(PIECE, (value, self.sum()))
        currency, unit = self.currency, self._unit()
        if currency and not read_unit(unit):
            unit = f"{currency} {unit}".strip()
        if not isinstance(value, Expression):
            return value
        if signed := _with_sign_unit(value):
            return Quantity(signed.value, f"{signed.unit} {unit}".strip())
        return self._with_smaller_units(Quantity(value, unit)) if unit else value

    def _words(self) -> Words:
        words = [self.take().text]
        while self.next.kind == "word" and self.next.text not in JOINERS:
            words.append(self.take().text)
        if self.next.text == "=" and {"not", "never", "maybe", "perhaps"}.intersection(words[-2:]):
            raise UnreadableError("it is prose")
        return Words(" ".join(words).lower())

    def _unit(self) -> str:
        """The unit or label after a value, with its powers written as `^2`."""
        if self.next.kind != "word" and self.next.text not in (*_UNIT_SIGNS, "/"):
            return ""
        parts: list[str] = []
        while len(parts) < _MOST_UNIT_PARTS:
            kind, text, _ = self.next
            if text in JOINERS or (text == "to" and self.ahead(1).kind != "word"):
                break
            if text == "/" and self.ahead(1).text == "(" and parts:  # All of `J/(mol K)` divides.
                self.take(2)
                self.descend()
                parts += ["/", self._unit()]
                self.ascend()
                self.expect(")")
            elif text == "^" and parts:
                self.take()
                parts.append("^" + self._subscript())
            elif kind == "word" or text in _UNIT_SIGNS or (parts and kind in ("name", "function")):
                parts.append(self.take().text)
            elif (
                text in ("/", "*", ".", "-")
                and (
                    self.ahead(1).kind in ("word", "name", "function") or self.ahead(1).text == "°"
                )
                and (parts or text == "/")
            ):
                parts.append("/" if self.take().text == "/" else "")
            else:
                break
        if {"for", "when", "where"}.intersection(parts) and len(parts[-1]) == 1:
            raise UnreadableError("a condition follows its value")
        if changing := CHANGES_VALUE.intersection(map(str.lower, parts)):
            raise UnreadableError(f"the word {min(changing)!r} may change its value")
        return " ".join(filter(None, parts))

    def _with_smaller_units(self, quantity: Quantity) -> Quantity:
        """Adds the `30 minutes` of `2 hours 30 minutes`."""
        for _ in range(2):
            skip = int(self.next.text == "and")
            larger, smaller = read_unit(quantity.unit), read_unit(self.ahead(skip + 1).text)
            if self.ahead(skip).kind != "number" or not (larger and smaller):
                break
            if larger.dimension != smaller.dimension or smaller.size >= larger.size:
                break
            self.take(skip)
            converted = call("mul", quantity.value, Number(larger.size / smaller.size))
            quantity = Quantity(call("add", converted, self.sum()), self._unit())
        return quantity

    def bracketed(self) -> Node:
        if (opener := self.next.text) not in _CLOSERS:
            raise self.unexpected()
        self.take()
        if (opener == "\\{" and self.accept("\\}")) or (opener == "{" and self.accept("}")):
            return EMPTY
        state, self.bars = (self.bars, self.currency), 0
        builds_set = opener in ("{", "\\{") and self._skip_set_variable()
        inner = self.listing()
        if infix := self.accept("choose", "over"):
            inner = call("binom" if infix == "choose" else "div", inner, self.sum())
        brackets = opener + self.expect(*_CLOSERS[opener])
        self.bars, self.currency = state
        if builds_set:
            return inner
        items = inner.items if isinstance(inner, Listing) and inner.joiner == "," else (inner,)
        if len(items) > 1 and all(isinstance(i, Relation) and i.signs == ("=",) for i in items):
            return inner  # `[x = 1, y = 2]` is a solution, as algebra systems print it.
        if opener == "\\{" or (opener == "{" and len(items) > 1):
            return Listing(items, "set")
        if len(items) > 1:
            return Bracketed(brackets, items)
        if brackets in ("(]", "[)"):
            raise UnreadableError("its brackets do not match")
        if isinstance(inner, Quantity) and inner.unit in ("°", "%"):
            return call("degree" if inner.unit == "°" else "percent", inner.value)
        return inner

    def _skip_set_variable(self) -> bool:
        """`{x | x > 0}` is read as its condition."""
        if self.next.kind != "name":
            return False
        ahead = [self.ahead(step) for step in range(4)]
        length = 3 if ahead[1].text == "∈" and ahead[2].text in ("ℝ", "R") else 1
        if ahead[length].text not in ("|", ":"):
            return False
        rest = self.tokens[self.position + length : self.position + 60]
        if not any(token.text in _RELATIONS for token in rest):
            return False
        self.take(length + 1)
        return True

    def environment(self, name: str) -> Node:
        if re.fullmatch(r"cases|aligned|align|gathered|gather|equation", name):
            texts = [token.text for token in self.tokens[self.position :]]
            inside = slice(
                self.position, self.position + texts.index("end") if "end" in texts else 0
            )
            if name == "cases" and _is_piecewise(texts[: inside.stop - inside.start]):
                return self._pieces()
            self.tokens[inside] = [token for token in self.tokens[inside] if token.text != "&"]
            self.take(0)
            system = self.listing()
            self.expect("end")
            return system
        if not re.fullmatch(r"[pbB]?(?:small)?matrix|array", name):
            raise UnreadableError(f"the environment {name[:30]!r} is not known")
        rows: list[tuple[Node, ...]] = []
        while not self.accept("end"):
            row = [self._relation()]
            while self.accept("&"):
                row.append(self._relation())
            rows.append(tuple(row))
            if self.next.text != "end":
                self.expect("\\\\")
        if len({len(row) for row in rows}) != 1:
            raise UnreadableError("its rows differ in length")
        return Matrix(tuple(rows))

    def _pieces(self) -> Listing:
        pieces: list[Node] = []
        while not self.accept("end"):
            value = self.sum()
            while self.accept(",", "&", "if", "for", "when"):
                pass
            pieces.append(Bracketed(PIECE, (value, self._relation())))
            while self.accept(",", ".", "\\\\"):
                pass
        return Listing(tuple(pieces), "set")


def _is_piecewise(texts: list[str]) -> bool:
    """A system has a relation before its first `&`, or right after it."""
    at = next((at for at, text in enumerate(texts) if text in ("&", "if", "for", "when")), 0)
    return at > 0 and not set(texts[: at + 2]).intersection(_RELATIONS)


def _is_inequality(node: Node) -> bool:
    return isinstance(node, Relation) and "=" not in node.signs


def _with_sign_unit(node: Node) -> Quantity | None:
    """`30°` and `5%` are quantities when they stand alone, and numbers within an expression."""
    if type(node) is not Call or node.name in ("add", "div", "pow"):
        return None
    match node:
        case Call("degree" | "percent" as name, (value,)):
            return Quantity(value, _SIGN_UNITS[name])
        case Call("neg", (inner,)) if quantity := _with_sign_unit(inner):
            return Quantity(negative(quantity.value), quantity.unit)
        case Call("pm", (inner,)) if quantity := _with_sign_unit(inner):
            return Quantity(call("pm", quantity.value), quantity.unit)
        case Call(
            "mul",
            (Number() as top, Call("div", (_, Call("degree" | "percent" as name, (bottom,))))),
        ):
            return Quantity(call("div", top, bottom), _SIGN_UNITS[name])
    return None
