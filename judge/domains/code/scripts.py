"""A suite from tests that are Python code."""

import ast
import json
import re
import sys
from contextlib import suppress
from typing import Any

from ....parsers import DataError
from ....parsers.code_blocks import code_blocks
from . import expectations, names, statements
from .statements import parsed
from .suite import Suite, Task

_KEPT = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)
_STATELESS = frozenset(
    "bisect cmath collections copy fractions functools heapq itertools math random re string "
    "typing".split()
)
_PATCHERS = ("setattr", "delattr", "vars", "open", "exec", "__import__", "monkeypatch")
_BORROWED = {"input": r"builtins\W+input|stdin", "print": r"builtins\W+print"}
_FILES = re.compile(r"\b(?:tmp_path|tempfile|pathlib|open\(|os\.(?:path|listdir|mkdir|makedirs))")
_PATCHED = re.compile(r"\bpatch\('([\w.]+)'|patch\.(?:object|setattr)\('?([\w.]+)(?:, '(\w+)')?")


def job_line(task: Task, **fields: Any) -> bytes:
    shared: dict[str, Any] = {"entry": task.entry, "wanted": task.wanted, "borrowed": task.borrowed}
    shared["files"] = task.files
    return json.dumps({"calls": None, **shared, **fields}).encode() + b"\n"


def script_suite(pieces: list[str], setup: str, entry: str, question: str) -> Suite:
    """One piece is a file of tests. Of several, each is one test."""
    try:
        return _suite([parsed(piece) for piece in pieces], parsed(setup), entry, question)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        if isinstance(error, DataError):
            raise
        raise DataError(f"the tests are not valid Python: {error}") from None


def _suite(pieces: list[ast.Module], setup: ast.Module, entry: str, question: str) -> Suite:
    function = entry.rpartition(".")[2]  # LeetCode's is spelt `Solution().twoSum`.
    opening, helpers = _prompts_code(question, function) if entry else ("", [])
    tree = ast.Module([node for piece in pieces for node in piece.body], [])
    groups = [piece.body for piece in pieces]
    checkers = statements.checkers_in(ast.Module([*setup.body, *tree.body], []))
    called = statements.with_check_called(tree, function) if entry else tree
    file = statements.as_test_file(tree, checkers) if called is tree else None
    if file or called is not tree or len(pieces) == 1:
        groups = [[node] for node in (file or called).body]
    groups = [setup.body, *groups]
    are_tests = [any(statements.is_test(node, checkers) for node in group) for group in groups]
    if not file and not any(are_tests):
        raise DataError("the tests check nothing: they have no assert that would run")

    whole = ast.Module([*helpers, *(node for group in groups for node in group)], [])
    source = ast.unparse(whole)
    compile(whole, "tests.py", "exec", dont_inherit=True)
    unbound = names.unbound(source)
    imported, used = names.from_solution(whole)
    patched, lost = _patches(source)
    attributes = used | {one.split(".")[1] for one in patched if one.startswith("solution.")}
    free = names.programs_own(whole, unbound, question, bool(entry or imported or attributes))
    free |= unbound & {function}
    if not (wanted := free | imported | attributes):
        raise DataError("the tests check nothing: they never use the program")
    supplied = [names.SUPPLIED[name] for name in sorted(unbound - free) if name in names.SUPPLIED]
    prelude = ast.unparse(ast.Module(helpers, []))
    task = Task(
        entry=function,
        wanted=tuple(sorted(wanted)),
        classes=tuple(node.name for node in ast.walk(whole) if isinstance(node, ast.ClassDef)),
        prelude=prelude,
        opening=opening,
        implicit="Solution" in entry or "Solution" in wanted,
        captured=bool(re.search("capsys|capfd|stdout|stderr", source)),
        borrowed=tuple(name for name, sign in _BORROWED.items() if re.search(sign, source)),
        files=bool(_FILES.search(source)),
    )
    steps = [(statements.loud(g), test) for g, test in zip(groups, are_tests, strict=True) if g]
    rewritten = ast.Module([node for step, _ in steps for node in step.body], [])
    expectations.seed_both(rewritten)
    expectations.hide_expected_objects(rewritten, wanted)
    expectations.expect_before_calling(rewritten, wanted | {"candidate"})
    job = job_line(
        task,
        free=sorted(free),
        needed=sorted((free | imported | used) & {function, *names.BUILT_IN}),
        prelude="\n".join([*supplied, prelude]),
        steps=[(ast.unparse(step), is_test) for step, is_test in steps],
        collect=bool(file),
        patched=patched,
    )
    modules = names.imported_modules(
        ast.Module([*parsed("\n".join(supplied)).body, *whole.body], [])
    )
    is_tidy = modules <= _STATELESS and not any(map(_may_patch, ast.walk(whole)))
    return Suite(
        task=task,
        job=job,
        imports=tuple(sorted(modules)),
        lost_patches=tuple(lost),
        is_tidy=is_tidy and not task.files,
    )


def _patches(source: str) -> tuple[list[str], list[str]]:
    """The members of modules that the tests replace: those that reach the program, and the rest."""
    found = {".".join(filter(None, parts)) for parts in _PATCHED.findall(source)}
    streams = {"builtins.input", "builtins.print", "sys.stdin", "sys.stdout", "sys.stderr"}
    targets = sorted(one for one in found - streams if "." in one and one[0].islower())
    modules = {"solution", *sys.stdlib_module_names}
    reaching = [one for one in targets if one.partition(".")[0] in modules]
    quoted = [one for one in targets if one not in reaching and repr(one) in source]
    return reaching, quoted + re.findall(r"\bpatch\.dict\('?([\w.]+)", source)


def _may_patch(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        return not isinstance(node.ctx, ast.Load) or node.attr.startswith("__")
    return isinstance(node, ast.Try) or getattr(node, "id", None) in _PATCHERS


def _prompts_code(question: str, function: str) -> tuple[str, list[ast.stmt]]:
    """The code in the prompt that opens the function, and its other definitions."""
    start = re.search(r"(?m)^(?:from|import|def|class) ", question)
    blocks = [block.code for block in code_blocks(question)]
    for code in (question, *blocks, question[start.start() :] if start else ""):
        if not re.search(rf"\bdef {re.escape(function)}\(", code):
            continue
        for body in ("", "\n        pass"):
            with suppress(SyntaxError, ValueError):
                nodes = [node for node in parsed(code + body).body if isinstance(node, _KEPT)]
                return code.rstrip() + "\n", [n for n in nodes if not _is_answer(n, function)]
    return "", []


def _is_answer(node: ast.stmt, function: str) -> bool:
    """Whether it is the stub to fill in, or an example that uses it."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        is_stub = all(isinstance(one, ast.Expr | ast.Pass) for one in node.body)
        return node.name in (function, "Solution") or (is_stub and type(node) is ast.FunctionDef)
    return any(getattr(one, "id", None) in (function, "Solution") for one in ast.walk(node))
