"""Reads sums, products, powers and functions from tokens."""

from abc import ABC, abstractmethod
from fractions import Fraction

from ..limits import UnreadableError
from .cursor import Cursor
from .literals import read_number, read_numeral
from .tree import (
    EMPTY,
    Call,
    Expression,
    Matrix,
    Node,
    Number,
    Symbol,
    Words,
    call,
    children,
    integer,
    negative,
    with_children,
)

_OPENERS = frozenset({"(", "[", "{", "⌊", "⌈"})
_SIGNED = {"-": "neg", "±": "pm", "∓": "mp"}
_POSTFIX = {"!": "factorial", "°": "degree", "%": "percent"}
_CURRENCIES = ("$", "€", "£", "¥", "₹")
_INVERSES = frozenset({"sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh"})
_ONE = integer(1)
_D = Symbol("d")
_ROOTS = {"sqrt": Number(Fraction(1, 2)), "cbrt": Number(Fraction(1, 3))}


class ExpressionGrammar(Cursor, ABC):
    bars = 0
    """How many absolute values are open, since `|` both opens and closes."""
    integrals = 0
    has_subscript = True
    currency: str | None = None

    @abstractmethod
    def bracketed(self) -> Node:
        """Whatever stands between the next bracket and its partner."""

    @abstractmethod
    def environment(self, name: str) -> Node: ...

    def sum(self) -> Node:
        terms = [self._signed_product()]
        while self.next.text in ("+", "-", "±", "∓"):
            terms.append(self._signed_product())
        return terms[0] if len(terms) == 1 else _operation("add", *terms)

    def _signed_product(self) -> Node:
        if self.next.text in ("+", "-", "±", "∓"):
            return _signed(self.take().text, self._product())
        return self._product()

    def _product(self) -> Node:
        factors = [self._factor()]
        while True:
            if self.next.text == "*":
                self.take()
                factors.append(self._factor())
            elif self.next.text == "/" and self.ahead(1).kind != "word":
                self.take()
                factors.append(_operation("div", _ONE, self._factor(may_be_mixed=False)))
            elif self._starts_factor():
                factors.append(self._factor())
            else:
                return factors[0] if len(factors) == 1 else _multiply(factors)

    def _starts_factor(self) -> bool:
        """Whether a product goes on with no sign."""
        kind, text, _ = self.next
        if kind == "name":
            return not (self.integrals and text == "d" and self.ahead(1).kind == "name")
        if kind == "number":
            return self.tokens[self.position - 1].kind != "number"
        return (
            kind in ("function", "command") or text in _OPENERS or (text == "|" and not self.bars)
        )

    def _factor(self, may_be_mixed: bool = True) -> Node:
        self.descend()
        if self.next.text in _CURRENCIES:
            self.currency = self.take().text
        if self.next.text in ("+", "-"):
            node = _signed(self.take().text, self._factor(may_be_mixed))
        else:
            node = self._primary(may_be_mixed)
            if self.next.text == "^" or self.next.text in _POSTFIX:
                node = self._postfixed(node)
        self.ascend()
        return node

    def _postfixed(self, node: Node) -> Node:
        for _ in range(3):
            if self.accept("^"):
                node = _power(node, self._exponent())
            elif self.next.text == "!" and self.ahead(1).text == "!":
                self.take(2)
                node = _operation("factorial2", node)
            elif self.next.text in _POSTFIX and not self._is_temperature():
                node = _operation(_POSTFIX[self.take().text], node)
            else:
                break
        return node

    def _is_temperature(self) -> bool:
        return self.next.text == "°" and self.ahead(1).text in ("C", "F")

    def _exponent(self) -> Node:
        """`e^x(x+1)` and `2^3!` raise to one atom alone."""
        self.descend()
        sign = self.accept("+", "-")
        node = Symbol(self.take().text) if self.next.kind == "name" else self._primary(False)
        if self.accept("^"):
            node = _power(node, self._exponent())
        self.ascend()
        return _signed(sign, node)

    def _primary(self, may_be_mixed: bool) -> Node:
        kind, text, _ = self.next
        if kind == "number":
            return self._numeral() or read_number(self, may_be_mixed)
        if kind == "name" or text == "∠" or (kind == "word" and len(text) == 1):
            return self._named()
        if kind == "function":
            return self._function(self.take().text)
        if kind == "command":
            return self._command(self.take().text)
        if text in ("(", "{"):
            return self.bracketed()
        if self.accept("|"):
            self.bars += 1
            inner = self.sum()
            self.bars -= 1
            self.expect("|")
            return _operation("abs", inner)
        if rounding := self.accept("⌊", "⌈"):
            inner = self.sum()
            self.expect("⌋" if rounding == "⌊" else "⌉")
            return _operation("floor" if rounding == "⌊" else "ceil", inner)
        return EMPTY if self.accept("∅") else self.bracketed()

    def _numeral(self) -> Node | None:
        return read_numeral(self) if self.has_subscript else None

    def _named(self) -> Node:
        if numeral := self._numeral():
            return numeral
        name = self.take().text
        while name[0] == "∠" and self.next.kind == "name":
            name += self.take().text
        if self.accept("_"):
            name += "_" + self._subscript()
        while self.accept("'"):
            name += "'"
        if self.next.text == "(" and name not in ("pi", "i", "e"):
            lone = self.ahead(1).kind in ("name", "number") and self.ahead(2).text in (")", ",")
            if lone or name.rstrip("'") == "f":
                return call("apply", Words(name), *self._arguments())
        return Symbol(name)

    def _subscript(self) -> str:
        if not self.accept("{"):
            return (self.accept("-") or "") + self.take().text
        text, depth = "", 1
        while depth := depth + {"{": 1, "}": -1}.get(self.next.text, 0):
            if self.next.kind == "end":
                raise self.unexpected()
            text += self.take().text
        self.take()
        return text

    def _arguments(self) -> list[Node]:
        self.expect("(")
        bars, self.bars = self.bars, 0
        arguments = [self.sum()]
        while self.accept(","):
            arguments.append(self.sum())
        self.bars = bars
        self.expect(")")
        return arguments

    def _function(self, name: str) -> Node:
        base = self._script("_")
        power = self._script("^")
        is_attached = self.ahead(1).text == "(" and not self.next.spaced
        if name == "log" and self.next.text in ("2", "10") and is_attached:  # `log2(x)`.
            base = base or self._primary(False)
        if self.next.text == "(":
            arguments = self._arguments()
        elif name in ("sqrt", "cbrt"):
            self.descend()
            arguments = [self._primary(False)]
            self.ascend()
        else:  # `\\sin 2x \\cos x` is a product of two functions.
            factors = [self._factor()]
            while (
                self._starts_factor()
                and self.next.kind == "name"
                and self.tokens[self.position - 1].text != "|"
            ):
                factors.append(self._factor())
            arguments = [_multiply(factors)]
        if power == integer(-1) and name in _INVERSES:
            name, power = "a" + name, None
        node = _known_function(name, [*arguments, base] if base else arguments)
        return _power(node, power) if power else node

    def _script(self, sign: str) -> Node | None:
        if not self.accept(sign):
            return None
        self.descend()
        minus = self.accept("-")
        node = Symbol(self.take().text) if self.next.kind == "name" else self._primary(False)
        self.ascend()
        return _signed(minus, node)

    def _command(self, name: str) -> Node:
        if name.startswith("begin "):
            return self.environment(name.removeprefix("begin "))
        if name in ("sum", "prod"):
            return self._series(name)
        if name in ("int", "lim"):
            return self._integral() if name == "int" else self._limit()
        first = self.bracketed()
        if name == "sqrt":
            return _known_function("sqrt", [first])
        second = self.bracketed()
        if name == "frac" and first == _D and children(second)[:1] == (first,):
            if isinstance(second, Call) and second.name == "mul":
                raise UnreadableError("a derivative is not worked out")
        if name == "root":
            return _power(second, _operation("div", _ONE, first))
        return _operation("div" if name == "frac" else name, first, second)

    def _bound_variable(self, sign: str) -> Symbol:
        self.expect("_")
        self.expect("{")
        if self.next.kind != "name":
            raise self.unexpected()
        variable = Symbol(self.take().text)
        self.expect(sign)
        return variable

    def _series(self, name: str) -> Node:
        variable, low = self._bound_variable("="), self.sum()
        self.expect("}")
        if not (high := self._script("^")):
            raise self.unexpected()
        return _operation(name, self._product(), variable, low, high)

    def _limit(self) -> Node:
        variable, side = self._bound_variable("→"), ""
        minus = self.accept("+", "-")
        point = _signed(minus, self._primary(False))
        if self.accept("^"):
            side = self._subscript()
        self.expect("}")
        return call("lim", _checked(self._product()), variable, _checked(point), Words(side))

    def _integral(self) -> Node:
        bounds = [bound for sign in "_^" if (bound := self._script(sign))]
        self.integrals += 1
        body = _ONE if self.next.text == "d" else self.sum()
        self.integrals -= 1
        self.expect("d")
        if len(bounds) == 1 or self.next.kind != "name":
            raise self.unexpected()
        return _operation("int", body, Symbol(self.take().text), *bounds)


def _checked(node: Node) -> Node:
    if not isinstance(node, Expression):
        raise UnreadableError("it does arithmetic on something that is not a number")
    return node


def _operation(name: str, *args: Node) -> Call:
    for arg in args:
        _checked(arg)
    return Call(name, args)


def _signed(sign: str | None, node: Node) -> Node:
    if sign is None or sign == "+":
        return node
    if isinstance(node, Matrix) and sign == "-":
        return _multiply([integer(-1), node])
    return negative(_checked(node)) if sign == "-" else _operation(_SIGNED[sign], node)


def _multiply(factors: list[Node]) -> Node:
    *scalars, last = factors
    if not scalars:
        return last
    if isinstance(last, Matrix):
        return with_children(last, tuple(_operation("mul", *scalars, c) for c in children(last)))
    return _operation("mul", *factors)


def _power(base: Node, exponent: Node) -> Node:
    if not isinstance(base, Expression) and exponent == Symbol("T"):
        rows = base.rows if isinstance(base, Matrix) else (children(base),)
        return Matrix(tuple(zip(*rows, strict=True)))
    return _operation("pow", base, exponent)


def _known_function(name: str, arguments: list[Node]) -> Node:
    if name in ("sqrt", "cbrt") and len(arguments) == 1:
        return _operation("pow", arguments[0], _ROOTS[name])
    if name == "lg":
        name, arguments = "log", [*arguments, integer(10)]
    counts = {"log": (1, 2), "binom": (2,), "div": (2,), "pow": (2,)}.get(name, (1,))
    if len(arguments) not in counts and name not in ("max", "min", "gcd", "lcm"):
        raise UnreadableError(f"{name} has the wrong number of arguments")
    return _operation(name, *arguments)
