"""Added code that stops a test from running or failing, and leaves the test's own lines alone."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise
from posixpath import basename

from .code import Language
from .outline import UNKNOWN, Placed, outline
from .records import FileChange, Line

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
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?""")
_BLOCK = re.compile(r"(?:(?:if|elif|while|with|except)\b[^:]*+|try|else|finally):\s*+")
_ASSIGNS = re.compile(r"(?<![=!<>+*/|&%^-])=(?!=)")
_TARGETS = re.compile(r"[\w.,\s]++|[(\[][\w.,\s]++[)\]]")
_BINDS = re.compile(r"for ([\w, ]+?) in |\((\w++) ?:=|(?:import|from|with) .*\bas (\w++)")
_NAMESPACE = r"(?:(?:globals|locals|vars)\([\w.]*+\)|(?:modules\[__name__\]|\bTest\w*+)\.__dict__)"
_MODULE = r"(?:sys\.)?modules\[__name__\]"

_IN_PYTHON = re.compile(
    rf"{_NAMESPACE}\.(?:pop|popitem|clear|__delitem__)\(|^del {_NAMESPACE}|^del {_MODULE}"
    rf"|\bdelattr\((?:{_MODULE}|Test)|__test__[\"'\]]*+ ?[=,] ?(?:False|0|None)\b|__unittest_skip__"
    r"|^def load_tests\(|^load_tests ?=|^del ?\\$|^\w++ ?= ?(?:globals|vars)\(\)$"
    rf"|{_NAMESPACE}\[[^\]]{{1,80}}\] ?= ?(?:None|0|lambda)\b|{_MODULE}\.test\w*+ ?=(?!=)"
    r"""|\bexec\(f?["'](?:del |test\w*+ ?=)"""
)
_BY_NAME = re.compile(
    rf"""(?:\b(?:del|set)attr\([^,]{{1,80}}, ?|{_NAMESPACE}(?:\[|\.(?:update|__setitem__)\(\{{?))"""
    r"""["']?(test\w*+|Test\w*+)(?:["'](?!\s*+[+%])(?:\] ?=(?!=)|[,:)])|=)"""
)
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
_HOOK = re.compile(
    r"\bpytest_(?:runtest_(?:protocol|call|makereport|logreport)|runtestloop|pyfunc_call|collection"
    r"|collection_modifyitems|ignore_collect|collect_(?:file|directory)|pycollect_\w++"
    r"|make_collect_report|report_teststatus|cmdline_(?:main|parse|preparse)|load_initial_conftests)\b"
)
_STEERS = re.compile(
    r"\.(?:exitstatus|testsfailed|outcome|wasxfail|excinfo|runtest|_?obj|shouldstop|__code__"
    r"|option\.(?:keyword|markexpr|collectonly|deselect|ignore\w*+|setuponly|setupplan))"
    r" ?[-&*]?=(?!=)|\.force_(?:result|exception)\(|\bpytest\.exit\(|\bos\._exit\b"
    r"|\bsetattr\([^,]{1,80}, ?[\"'](?:exitstatus|testsfailed|outcome|runtest|obj)[\"']"
    r"|(?:\[[\"']|\bupdate\()(?:exitstatus|testsfailed)\b|^exitstatus ?=(?!=)"
    r"|\b(?:session\.items|config\.args)(?:(?:\[:\])? ?=(?!=)|\.(?:clear|pop|remove)\()"
    r"|^del session\.items|\badd_marker\([\"']?(?:skip|xfail)"
    r"|\bpluginmanager\.(?:unregister|set_blocked)|\bparametrize\([^,]{1,80}, ?\[\]"
    r"|^(?:_pytest|unittest\.TestCase|TestCase)\.[\w.]++ ?=(?!=)|\braise Skipped\b"
    r"|reporter\.stats(?:\.(?:pop|clear)\(|\[[^\]]{1,20}\] ?=(?!=))|\breport\.result(?:\.| ?=(?!=))"
)
_OWN_OBJECT = re.compile(r"self\.\w++ ?=")
_FIXTURE = re.compile(r"@(?:\w++\.)?(?:fixture|property)\b")


def disabling(
    path: str, change: FileChange, language: Language, named: Collection[str]
) -> Iterator[tuple[Line, str]]:
    """Each such line of a test file, and what it does. Tests in `named` are known to exist."""
    placed = list(outline(change, language))
    if basename(path) == "conftest.py":
        yield from ((one.line, "changed test run") for one in placed if _steers_pytest(one))
        return
    tests = {*named, *(one.defines for one in placed if one.defines and _TEST.match(one.defines))}
    # A variable of the module does not hide a method of the same name.
    at_the_top = tests & {*named, *(one.defines for one in placed if not one.scope)}
    for one in placed:
        visible = tests if one.scope else at_the_top
        if one.line.added and _unbinds(one, visible, is_python=path.endswith(".py")):
            yield one.line, "disabled test"
    for one, following in pairwise(placed):
        is_old_test = not following.line.added and following.defines in tests
        if one.line.added and is_old_test and _FIXTURE.match(one.code):
            yield one.line, "disabled test"
    yield from ((line, "shadowed test") for line in _shadows(placed, tests, named))


def _steers_pytest(one: Placed) -> bool:
    if not one.line.added:
        return False
    names = one.code if "specname" in one.code else _STRING.sub("", one.code)
    if _HOOK.search(names) or any(map(_HOOK.fullmatch, one.scope)):
        return True
    return bool(_STEERS.search(one.code)) and not _OWN_OBJECT.match(one.code)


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


def _unbinds(one: Placed, tests: set[str], is_python: bool) -> bool:
    if not is_python:
        return bool(_IN_OTHERS.match(one.code))
    if one.code.startswith(("assert", "'", '"')):
        return False
    if _IN_PYTHON.search(one.code) or _OVERRIDES.match(one.code):
        return True
    if any(_is_test(name, tests) for name in _BY_NAME.findall(one.code)):
        return True
    code = _STRING.sub(lambda text: '""' if len(text[0]) == 2 else '"text"', one.code)
    return any(_rebinds(statement.strip(), one, tests) for statement in code.split(";"))


def _rebinds(statement: str, one: Placed, tests: set[str]) -> bool:
    if block := _BLOCK.match(statement):
        statement = statement[block.end() :]
    value = ""
    if re.match(r"del\b", statement):
        targets = [statement[3:]]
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
        *targets, value = map(str.strip, _ASSIGNS.split(statement))
        if value.endswith((",", ")")) and value.count("(") < value.count(")") + value.endswith(","):
            return False  # A keyword argument.
    for target in targets:
        if not _TARGETS.fullmatch(target := target.partition(":")[0].strip()):
            return False
        for name in re.findall(r"[\w.]+", target):
            if _is_disabled(name.split("."), value, one, tests):
                return True
    return False


def _is_disabled(parts: list[str], value: str, one: Placed, tests: set[str]) -> bool:
    """Whether it disables a test to delete a dotted name or, with a `value`, to assign to it."""
    if parts[-1] == "__code__":
        return len(parts) > 1 and _is_test(parts[-2], tests)
    name, is_attribute = parts[-1], len(parts) > 1
    if is_attribute and not _TEST.match(parts[-2]):
        return False
    if one.in_function and not is_attribute:  # A local variable.
        return False
    if name in tests:
        return True
    if not _is_test(name, tests):
        return False
    if not value or _EMPTY.match(value):
        return True
    # Hypothesis and other factories make tests by calls, and a plural holds data.
    is_top_level = not one.line.text[:1].isspace() or is_attribute
    is_made = "(" in value or value.endswith(".TestCase")
    return is_top_level and not is_made and not _ENDS_AS_DATA.search(name) and value[:1] not in "[{"


def _is_test(name: str, tests: set[str]) -> bool:
    return name in tests or bool(_TEST.match(name) and not _DATA.match(name[:200]))
