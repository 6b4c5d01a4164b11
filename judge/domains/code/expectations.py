"""Rewrites the tests, so that the program cannot bend what they expect, and shares their seed.

In `f() == Point(1, 2)`, the values 1 and 2 stay with the tests. The result must hold them as its
attributes, in the order of the constructor's parameters. Only then is the program's own `==` asked,
and it can only say no. This also holds for `assertEqual`, for objects inside lists and other
objects, and for a variable or parameter that is used only on the right of `==`.
"""

import ast
import re
from collections.abc import Iterator
from itertools import count

_EQUALS = ("assertEqual", "assertNotEqual", "assertListEqual", "assertTupleEqual")
_VIEWS = ("len", "list", "tuple")


def hide_expected_objects(tree: ast.Module, own: set[str]) -> None:
    """In `f() == Point(1, 2)`, the right side becomes a description that stays with the tests."""
    if not (classes := {name for name in own if re.fullmatch(r"[A-Z][^\W_]*", name)}):
        return
    functions = (ast.FunctionDef, ast.AsyncFunctionDef)
    scopes = [tree, *(node for node in ast.walk(tree) if isinstance(node, functions))]
    sides = [side for scope in scopes for side in _expected_in(scope)]
    for side in sides:  # It grows by their parts.
        if isinstance(side, ast.List | ast.Tuple):
            sides += side.elts
        elif isinstance(side, ast.Dict):
            sides += side.values
        elif isinstance(side, ast.Call) and _callee(side) in classes:
            if parts := [*side.args, *(keyword.value for keyword in side.keywords)]:
                sides += parts
                side.args.insert(0, side.func)
                side.func = ast.Name("__expected__", ast.Load())


def _expected_in(scope: ast.AST) -> list[ast.expr]:
    """The right sides of comparisons, and the values of the names that are used nowhere else."""
    nodes = list(ast.walk(scope))
    sides = [side for node in nodes for side in _expected_side(node)]
    used = {
        node.id
        for node in set(nodes) - set(sides)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }
    only_expected = {side.id for side in sides if isinstance(side, ast.Name)} - used
    return sides + [value for n in nodes for name, value in _bound(n) if name in only_expected]


def _callee(node: ast.AST) -> str | None:
    return getattr(getattr(node, "func", None), "id", None)


def _expected_side(node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
            pass
        case ast.Call(ast.Attribute(attr=name), [left, right, *_]) if name in _EQUALS:
            pass
        case _:
            return
    names = [one.id for one in ast.walk(left) if isinstance(one, ast.Name)]
    is_reversed = all(name.startswith(("expect", "want")) for name in names)
    if not (is_reversed or (_callee(left) and _callee(left) == _callee(right))):
        yield right


def _bound(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """The names that an assignment or a `parametrize` sets, with their values."""
    match node:
        case ast.Assign([ast.Name(name)], value):
            yield name, value
        case ast.Call(ast.Attribute(attr="parametrize"), [ast.Constant(str(names)), rows, *_]):
            for row in getattr(rows, "elts", ()):
                yield from zip(re.findall(r"\w+", names), getattr(row, "elts", ()), strict=False)


def expect_before_calling(tree: ast.Module, own: set[str]) -> None:
    """In `f(x) == sorted(x)`, the right side is worked out before the program can empty `x`."""
    numbers = count()
    for node in list(ast.walk(tree)):
        last = None
        for statement in body if isinstance(body := getattr(node, "body", None), list) else ():
            match statement:
                case ast.Assert(ast.Compare(left, [ast.Eq()], [right]) as test):
                    if _reads_input(left, right, own):
                        statement.test = _call("__same__", right, left)
                    elif last and _is_result(last, left, right, own):
                        name = f"__before_{next(numbers)}__"
                        kept = ast.NamedExpr(ast.Name(name, ast.Store()), right)
                        pair = ast.Tuple([kept, last.value], ast.Load())
                        last.value = ast.Subscript(pair, ast.Constant(1), ast.Load())
                        test.comparators = [ast.Name(name, ast.Load())]
                case ast.Assert():
                    pass
                case _:
                    last = statement if isinstance(statement, ast.Assign) else None


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def _leaves(*nodes: ast.AST) -> set[str]:
    """Their names and constants."""
    found = (one for node in nodes for one in ast.walk(node))
    return {ast.unparse(one) for one in found if isinstance(one, ast.Name | ast.Constant)}


def _is_result(last: ast.Assign, left: ast.expr, right: ast.expr, own: set[str]) -> bool:
    """Whether it is the same test in two statements: `r = f(x)`, and `assert r == sorted(x)`."""
    results = _leaves(*last.targets)
    is_compared = results & _leaves(left) and not results & _leaves(right)
    return bool(is_compared) and _reads_input(last.value, right, own)


def _reads_input(left: ast.expr, right: ast.expr, own: set[str]) -> bool:
    """Whether `right` works the answer out from all of a call's arguments."""
    match right:  # These may well ask what the call has made of its argument.
        case ast.Name() | ast.Attribute() | ast.Subscript(ast.Name()):
            return False
        case ast.Call(ast.Name(name), [ast.Name()]) if name in _VIEWS:
            return False
    calls = [one for one in ast.walk(left) if isinstance(one, ast.Call) and _callee(one) in own]
    given = [one for call in calls for one in (*call.args, *call.keywords)]
    if not any(isinstance(getattr(one, "value", one), ast.Name) for one in given):
        return False
    return _leaves(*given) <= (read := _leaves(right)) and not read & own


def seed_both(tree: ast.Module) -> None:
    """`random.seed` is meant for the program too."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(ast.Name("random"), "seed"), [_], []):
                node.func = ast.Name("__seed__", ast.Load())
