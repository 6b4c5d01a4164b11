"""Tests that are Python code, cut into the statements that check and those that prepare."""

import ast
import re
import warnings

from ....parsers import DataError
from .inside.collect import FIXTURES
from .inside.pytest_api import SUPPORTED

_CHECKING_CALL = re.compile(r"assert|raises$|fail")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_MOST_SHOWN = 160


def parsed(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # Tests are full of unknown escapes.
        return ast.parse(source)


def _callee(node: ast.AST) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "id", None) or getattr(function, "attr", "")


def checks(node: ast.AST, checkers: set[str]) -> bool:
    """Whether it holds something that a wrong result could trip."""
    for one in ast.walk(node):
        if isinstance(one, ast.Assert):
            always = isinstance(one.test, ast.Constant) and one.test.value
            if not (always or isinstance(one.test, ast.Tuple)):
                return True
        elif isinstance(one, ast.Raise) or _callee(one) in checkers:
            return True
        elif isinstance(getattr(one, "func", None), ast.Attribute) or _callee(one) == "raises":
            if _CHECKING_CALL.match(_callee(one)):
                return True
    return False


def checkers_in(tree: ast.Module) -> set[str]:
    """The functions that check, themselves or through others."""
    functions = [node for node in tree.body if isinstance(node, _FUNCTIONS)]
    found: set[str] = set()
    while more := {f.name for f in functions if f.name not in found and checks(f, found)}:
        found |= more
    return found


def is_test(statement: ast.stmt, checkers: set[str]) -> bool:
    return not isinstance(statement, _DEFINITIONS) and checks(statement, checkers)


def with_check_called(tree: ast.Module, entry: str) -> ast.Module:
    """HumanEval's `check(candidate)` as plain statements, so that each assert is a test."""
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    check = next((f for f in functions if f.name == "check" and len(f.args.args) == 1), None)
    if check is None:
        return tree
    rest = [n for n in tree.body if isinstance(n, _DEFINITIONS) or not _calls(n, {"check"})]
    body = [*parsed(f"{check.args.args[0].arg} = {entry}").body, *check.body]
    if check.args.args[0].arg == entry:
        body = check.body
    try:
        compile(ast.Module(body, []), "tests.py", "exec")
    except SyntaxError:  # It has a `return` or a `nonlocal`.
        return ast.Module([*rest, *parsed(f"check({entry})").body], [])
    return ast.Module([*(node for node in rest if node is not check), *body], [])


def _calls(node: ast.AST, names: set[str]) -> bool:
    return any(_callee(one) in names for one in ast.walk(node))


def as_test_file(tree: ast.Module, checkers: set[str]) -> ast.Module | None:
    """Without the lines that start its tests, if it is a file that pytest would collect."""
    functions = [n for n in tree.body if isinstance(n, _FUNCTIONS)]
    methods = [m for n in tree.body if isinstance(n, ast.ClassDef) for m in n.body]
    tests = [
        one
        for one in (*functions, *methods)
        if isinstance(one, _FUNCTIONS) and one.name.startswith("test")
    ]
    if not any(checks(test, checkers) for test in tests):
        return None
    starters = {"main"} | {test.name for test in tests}
    starts = [n for n in tree.body if not isinstance(n, _DEFINITIONS) and _calls(n, starters)]
    if any(_callee(n) in starters - {"main"} and getattr(n, "args", 0) for n in ast.walk(tree)):
        return None  # They are helpers that the file calls with arguments.
    _require_fixtures(tree, tests)
    return ast.Module([node for node in tree.body if node not in starts], [])


def _require_fixtures(
    tree: ast.Module, tests: list[ast.FunctionDef | ast.AsyncFunctionDef]
) -> None:
    nodes = list(ast.walk(tree))
    known = {"self", *FIXTURES, *(n.name for n in nodes if isinstance(n, ast.FunctionDef))}
    for call in (n for n in nodes if _callee(n) in ("parametrize", "fixture")):
        known |= set(re.findall(r"\w+", ast.unparse(call)))
    for test in tests:
        required = test.args.args[: len(test.args.args) - len(test.args.defaults)]
        is_patched = any("patch" in ast.unparse(one) for one in test.decorator_list)
        if not is_patched and (unknown := [one.arg for one in required if one.arg not in known]):
            raise DataError(f"{test.name} needs the fixture {unknown[0]!r}, which is not offered")
    for node in nodes:
        if isinstance(node, ast.Attribute):
            owner = getattr(node.value, "id", "")
            offered = {"pytest": SUPPORTED, "monkeypatch": {"setattr"}}.get(owner)
            if offered and node.attr not in offered:
                raise DataError(f"the tests use {owner}.{node.attr}, which is not offered")


class _Loud(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        shown = ast.Constant(f"assert {ast.unparse(node.test)}"[:_MOST_SHOWN])
        return ast.Assert(node.test, ast.Call(ast.Name("__failed__", ast.Load()), [shown], []))

    def visit_Try(self, node: ast.Try) -> ast.AST:
        asserts = [n for n in ast.walk(ast.Module(node.body, [])) if isinstance(n, ast.Assert)]
        # `assert False` after a call is how a test says that the call should raise.
        if asserts and not any(isinstance(one.test, ast.Constant) for one in asserts):
            for handler in node.handlers:
                if getattr(handler.type, "id", "") in ("Exception", "BaseException") or (
                    handler.type is None
                ):
                    handler.body += [] if checks(handler, set()) else [ast.Raise()]
        return self.generic_visit(node)


def loud(statements: list[ast.stmt]) -> ast.Module:
    """The same, but no `except` can hide that an assert failed or was cut short."""
    return _Loud().visit(ast.Module(statements, []))
