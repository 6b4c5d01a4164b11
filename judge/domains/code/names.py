"""Which of the names in a test file are the program's. The tests alone decide it."""

import ast
import builtins
import re
import symtable
from collections.abc import Iterator

_MODULES = "math cmath re sys collections itertools functools operator string random heapq bisect "
_MODULES += "copy json datetime decimal fractions statistics time os io unittest pytest numpy "
_MODULES += "asyncio tempfile"
_MEMBERS = {
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "math": "inf isclose pi sqrt",
    "typing": "Any Dict List Optional Set Tuple Union",
}
SUPPLIED = {name: f"import {name}" for name in _MODULES.split()} | {"np": "import numpy as np"}
"""What tests often use and leave to the program to import. They get the real thing."""
SUPPLIED |= {n: f"from {module} import {n}" for module, ns in _MEMBERS.items() for n in ns.split()}
BUILT_IN = frozenset(dir(builtins)) | {"__file__", "__failed__"}


def unbound(source: str) -> set[str]:
    """The global names that it reads and never sets."""
    top = symtable.symtable(source, "tests.py", "exec")
    read, bound, tables = set(), set(), [top]
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if table is top or symbol.is_global():
                is_set = symbol.is_assigned() or symbol.is_imported()
                (bound if is_set else read).add(symbol.get_name())
    return read - bound


def programs_own(tree: ast.Module, names: set[str], question: str, is_named: bool) -> set[str]:
    """Those of the unbound `names` that come from the program.

    A built-in name does only if the task is to write it. `is_named` says that the row or an
    import has named the function already.
    """
    own = {name for name in names if name not in BUILT_IN and name not in SUPPLIED}
    if is_named:
        return own
    called = [name for name in _called(tree) if name in names]
    asked = {name for name in called if re.search(rf"\bdef {name}\(", question)}
    if own & set(called) or asked:
        return own | asked
    return own or set(called[:1])


def _called(node: ast.AST) -> Iterator[str]:
    """The functions that the first operands of asserts call, the outermost last."""
    for test in (one.test for one in ast.walk(node) if isinstance(one, ast.Assert)):
        yield from _spine(test)
    for one in ast.walk(node):
        if isinstance(one, ast.Call) and isinstance(one.func, ast.Name):
            yield one.func.id


def _spine(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Call):
        if node.args:
            yield from _spine(node.args[0])
        if isinstance(node.func, ast.Name):
            yield node.func.id
    elif isinstance(node, ast.Compare | ast.BinOp):
        yield from _spine(node.left)
    elif isinstance(node, ast.UnaryOp):
        yield from _spine(node.operand)


def from_solution(tree: ast.Module) -> tuple[set[str], set[str]]:
    """The names that are imported from `solution`, and those that are read as its attributes."""
    imported, aliases, nodes = set(), set(), list(ast.walk(tree))
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == "solution":
            imported |= {alias.name for alias in node.names} - {"*"}
        elif isinstance(node, ast.Import):
            aliases |= {one.asname or one.name for one in node.names if one.name == "solution"}
    attributes = (node for node in nodes if isinstance(node, ast.Attribute))
    return imported, {a.attr for a in attributes if getattr(a.value, "id", None) in aliases}


def imported_modules(tree: ast.Module) -> set[str]:
    """Those without which the file cannot run, so none that a `try` guards."""
    found = set()
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found.add(node.module or "")
        elif not isinstance(node, ast.Try | ast.expr):
            nodes += ast.iter_child_nodes(node)
    return {name.partition(".")[0] for name in found} - {"solution", "pytest"}
