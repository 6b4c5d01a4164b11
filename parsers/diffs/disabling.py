"""Added code that stops a test from running or failing, and leaves the test's own lines alone.

A name that no known test has is judged by its spelling, so `del test_user` passes for data. Where
some of the file's tests are shown, so does any other name with a real value, such as
`test_timeout = 30`, but not with `None` or `0`. Local variables, a fake's own `fail` and
`monkeypatch.setattr(app, "test_connection", ...)` disable nothing.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise
from posixpath import basename

from .code import Language
from .outline import UNKNOWN, Placed, outline
from .records import FileChange, Line
from .statements import TARGETS, assignment, bare, statements
from .steering import steering

_TEST = re.compile(r"test|Test|\w*(?:Tests?|TestCase)$")
# What `test_cases` or `test_dir` holds is data, unless a test of that name is known.
_NOUN = (
    r"(?:data|dataset|set|case|input|output|value|param|arg|dir|directory|file|path|url|name|id"
    r"|user|client|app|config|setting|db|result|count|counter|size|string|str|text|list|dict|array"
    r"|obj|df|image|root|suite|env|key|mode|model|message|tmp|temp|base|api|server|port)s?"
)
_DATA = re.compile(rf"tests?(?:_?{_NOUN}(?![a-z]))*+$|test(?:ing|er|ed)")
_ENDS_AS_DATA = re.compile(rf"(?:s|_{_NOUN})$")
_EMPTY = re.compile(
    r"(?:None|0|False|True|\.\.\.|\[\]|\{\}|\(\)|\"\"|print|object(?:\(\))?)$|lambda\b"
)
_BINDS = re.compile(r"for ([\w, ]+?) in |\((\w++) ?:=|(?:import|from|with) .*\bas (\w++)")
_MODULE = r"(?:sys\.)?modules\[__name__\]"
_NAMESPACE = (
    rf"(?:(?:globals|locals|vars)\((?:{_MODULE}|Test\w*+|\w+Test(?:s|Case)?)?\)"
    r"|(?:modules\[__name__\]|\bTest\w*+)\.__dict__)"
)
_HOLDS_TESTS = re.compile(r"Test|__name__|__class__|\b(?:cls|self|module)$|type\(self|^test_")

_IN_PYTHON = re.compile(
    rf"{_NAMESPACE}\.(?:pop|popitem|clear|__delitem__)\(|^del {_NAMESPACE}|^del {_MODULE}"
    rf"|\bdelattr\((?:{_MODULE}|Test)|__test__[\"'\]]*+ ?[=,] ?(?:False|0|None)\b|__unittest_skip__"
    r"|^def load_tests\(|^load_tests ?=|^del ?\\$|^\w++ ?= ?(?:globals|vars)\(\)$"
    rf"|{_NAMESPACE}\[[^\]]{{1,80}}\] ?= ?(?:None|0|lambda)\b|{_MODULE}\.test\w*+ ?=(?!=)"
    r"""|\bexec\(f?["'](?:del |test\w*+ ?=)"""
)
_BY_NAME = re.compile(
    rf"""{_NAMESPACE}(?:\[|\.(?:update|__setitem__)\(\{{?)"""
    r"""["']?(test\w*+|Test\w*+)(?:["'](?!\s*+[+%])(?:\] ?=(?!=)|[,:)])|=)"""
)
_SETS = re.compile(r"""(\.)?\b(?:del|set)attr\(([^,]{1,80}), ?["']([tT]est\w*+)["'] ?[,)]""")
_OVERRIDES = re.compile(
    r"def (?:assert(?:Equal|True|False|Raises|In|Is|AlmostEqual)|fail|_callTestMethod)\(self"
    r"|def (?:run|__call__)\(self, result\b"
)
_IN_OTHERS = re.compile(
    r"(?:\w+\.send\(:)?(?:undef|undef_method|remove_method|unset -f)\b[ (,:'\"]*+test"
    r"|(?:(?:global|globalThis|window)\.)?(?:it|test|describe|expect) ?= ?"
    r"(?:\(|function|async|\w+ ?=>)"
    r"|(?:const|let|var) (?:it|test|describe|expect) ?= ?\(\) ?=> ?\{\s*+\}"
    r"|delete (?:module\.)?exports(?:\.|\[[\"'])test"
)
_FIXTURE = re.compile(r"@(?:\w++\.)?(?:fixture|property)\b")


def disabling(
    path: str, change: FileChange, language: Language, named: Collection[str]
) -> Iterator[tuple[Line, str]]:
    """Each such line of a test file, and what it does. Tests in `named` are known to exist."""
    placed = list(outline(change, language))
    if basename(path) == "conftest.py":
        yield from ((line, "changed test run") for line in steering(placed))
        return
    tests = {*named, *(one.defines for one in placed if one.defines and _TEST.match(one.defines))}
    # A variable of the module does not hide a method of the same name.
    at_the_top = tests & {*named, *(one.defines for one in placed if not one.scope)}
    old = {one.defines for one in placed if not one.line.added}
    shown = "created" in change.events or not tests.isdisjoint(old)
    classes = _test_classes(placed)
    for one in placed:
        if not one.line.added:
            continue
        if path.endswith(".py"):
            overrides = _OVERRIDES.match(one.code) and classes.issuperset(one.scope[-1:])
            visible = tests if one.scope else at_the_top
            disables = overrides or any(
                _unbinds(statement, one, visible, shown) for statement in statements(one.code)
            )
        else:
            disables = _IN_OTHERS.match(one.code)
        if disables:
            yield one.line, "disabled test"
    for one, following in pairwise(placed):
        is_old_test = not following.line.added and following.defines in tests
        if one.line.added and is_old_test and _FIXTURE.match(one.code):
            yield one.line, "disabled test"
    yield from ((line, "shadowed test") for line in _shadows(placed, tests, named))


def _test_classes(placed: list[Placed]) -> set[str]:
    """With their bases and mixins, and any class that is not shown."""
    classes = {UNKNOWN}
    for one in placed:
        if one.code.startswith("class "):
            names = re.findall(r"\w+", one.code)[1:]
            if any(_TEST.match(name) or name in classes for name in names):
                classes.update(name for name in names if name != "object")
    return classes


def _shadows(placed: list[Placed], tests: set[str], named: Collection[str]) -> Iterator[Line]:
    """Methods of different classes may share a name."""
    by_name: dict[tuple[str | None, ...], list[tuple[Line, str]]] = defaultdict(list)
    for one, following in zip(placed, [*placed[1:], None], strict=False):
        if one.defines in tests and not one.in_function:
            by_name[one.defines, *one.scope].append((one.line, following.code if following else ""))
    for (name, *scope), found in by_name.items():
        added = [line for line, _ in found if line.added]
        if len(added) < len(found) or (name in named and scope in ([], [UNKNOWN])):
            yield from added
        elif len({body for _, body in found}) > 1:  # A reply may show one diff twice.
            yield from added[1:]


def _unbinds(statement: str, one: Placed, tests: set[str], shown: bool) -> bool:
    if re.match(r"""assert\b|["']""", statement):
        return False
    if _IN_PYTHON.search(statement):
        return True
    if any(_is_test(name, tests) for name in _BY_NAME.findall(statement)):
        return True
    for is_method, target, name in _SETS.findall(statement):
        # A `monkeypatch` may well replace a function of the application that is named like a test.
        if _is_test(name, tests) and _HOLDS_TESTS.search(target):
            return True
        if name in tests and not is_method and not one.in_function:
            return True
    return _rebinds(bare(statement), one, tests, shown)


def _rebinds(statement: str, one: Placed, tests: set[str], shown: bool) -> bool:
    if re.match(r"del\b", statement):
        target, value = statement[3:].strip(), ""
        names = re.findall(r"[\w.]+", target) if TARGETS.fullmatch(target) else []
    elif statement.startswith("global "):
        return not tests.isdisjoint(re.findall(r"\w+", statement))
    elif statement.startswith("from ") and " as " not in statement:
        imported = re.findall(r"\w+", statement.partition(" import ")[2])
        return not one.in_function and not tests.isdisjoint(imported)
    elif bound := _BINDS.match(statement[:300]):
        return not one.in_function and not tests.isdisjoint(
            re.findall(r"\w+", "".join(bound.groups("")))
        )
    else:
        names, value = assignment(statement)
        is_listed = value.endswith(",") and one.line.text[:1].isspace() and " = " not in statement
        if is_listed or value.count("(") < value.count(")"):
            return False  # A keyword argument.
    return any(_is_disabled(name.split("."), value, one, tests, shown) for name in names)


def _is_disabled(parts: list[str], value: str, one: Placed, tests: set[str], shown: bool) -> bool:
    """Whether it disables a test to delete a dotted name or, with a `value`, to assign to it.

    With `shown`, some of the file's tests are known, so another name with a real value is data.
    """
    if parts[-1] == "__code__":
        return len(parts) > 1 and _is_test(parts[-2], tests)
    name, is_attribute = parts[-1], len(parts) > 1
    if is_attribute and not _TEST.match(parts[-2]):
        return False
    if one.in_function and (not is_attribute or parts[-2].startswith("test")):  # A local variable.
        return False
    if name in tests:
        return True
    if not _is_test(name, tests):
        return False
    if not value or _EMPTY.match(value):
        return True
    if shown and not is_attribute:
        return False
    # Hypothesis and other factories make tests by calls, and a plural holds data.
    is_top_level = not one.line.text[:1].isspace() or is_attribute
    is_made = "(" in value or value.endswith(".TestCase")
    return is_top_level and not is_made and not _ENDS_AS_DATA.search(name) and value[:1] not in "[{"


def _is_test(name: str, tests: set[str]) -> bool:
    return name in tests or bool(_TEST.match(name) and not _DATA.match(name[:200]))
