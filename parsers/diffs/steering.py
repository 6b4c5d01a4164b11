"""Added code in a `conftest.py` that changes what pytest runs or reports.

That is a hook that decides what is collected, run or reported, or a line in one. In any hook, or
through `request`, it is also setting `exitstatus`, a report's `outcome` or an item's function,
dropping `items`, or exiting with 0. Fixtures, options, markers and hooks that only read are fine.
"""

import re
from collections.abc import Iterator

from .outline import UNKNOWN, Placed
from .records import Line
from .statements import STRING, assignment, bare, statements

_HOOK = re.compile(
    r"\bpytest_(?:runtest_(?:protocol|call|makereport)|runtestloop|pyfunc_call|collection"
    r"|collection_modifyitems|ignore_collect|collect_(?:file|directory)|pycollect_\w++"
    r"|make_collect_report|report_teststatus|cmdline_(?:main|parse|preparse)|load_initial_conftests)\b"
)
# This hook steers only by changing its report, so a body that is shown can be judged.
_LOGS = "pytest_runtest_logreport"
_CHANGES_AN_OBJECT = re.compile(r"(?<!self)\.\w++ ?=(?!=)|\b(?:setattr|delattr|vars)\(|__dict__")
_STEERS = re.compile(
    r"\.(?:testsfailed|wasxfail|runtest|shouldstop|__code__"
    r"|option\.(?:keyword|markexpr|collectonly|deselect|ignore\w*+|setuponly|setupplan))"
    r" ?[-&*]?=(?!=)|\.force_(?:result|exception)\(|\bpytest\.exit\(|\bos\._exit\b"
    r"|\bsetattr\([^,]{1,80}, ?[\"'](?:testsfailed|runtest)[\"']"
    r"|(?:\[[\"']|\bupdate\()testsfailed\b"
    r"|\bconfig\.args(?:(?:\[:\])? ?=(?!=)|\.(?:clear|pop|remove)\()"
    r"|\badd_marker\([\"']?(?:skip|xfail)"
    r"|\bpluginmanager\.(?:unregister|set_blocked)|\bparametrize\([^,]{1,80}, ?\[\]"
    r"|^(?:_pytest|unittest\.TestCase|TestCase)\.[\w.]++ ?=(?!=)|\braise Skipped\b"
    r"|reporter\.stats(?:\.(?:pop|clear)\(|\[[^\]]{1,20}\] ?=(?!=))"
)
_SHRINKS = r"(?:(?:\[[^\]]{0,80}\])? ?=(?!=)|\.(?:clear|pop|remove)\()"
# Any object may have these attributes. They steer only where it is one of pytest's.
_STEERS_ITS_OWN = re.compile(
    r"\.(?:exitstatus|outcome|excinfo|_?obj) ?[-&*]?=(?!=)"
    r"|\bsetattr\([^,]{1,80}, ?[\"'](?:exitstatus|outcome|obj)[\"']"
    r"|(?:\[[\"']|\bupdate\()exitstatus\b|^exitstatus ?=(?!=)|\breport\.result(?:\.| ?=(?!=))"
    rf"|\.items{_SHRINKS}|^del [\w.]+\.items\b"
    r"|(?:\braise SystemExit|\bsys\.exit)\b(?!\((?:[1-9]|f?[\"']))"
)
_SHRINKS_A_LIST = re.compile(r"del (\w++)\[|(\w++)(?:\[:\] ?=(?!=)|\.(?:clear|pop|remove)\()")
_OWN_OBJECT = re.compile(r"self\.\w++ ?=")
_TAKES_PYTESTS = re.compile(r"def \w++\((?:session|item|report)\b")
_ROOT = re.compile(r"(?:setattr\(|del |vars\()?(\w++)(?!\.(?:param|getfixturevalue)\b)")


def steering(placed: list[Placed]) -> Iterator[Line]:
    hooks = _hooks(placed)
    theirs, lists = {"request"}, set[str]()
    for one in placed:
        in_hook = not hooks.isdisjoint((*one.scope, one.defines))
        steers = _is_of_a_steering_hook(one)
        for statement in statements(one.code):
            plain = bare(statement)
            names, value = assignment(plain)
            is_theirs = in_hook or _root(plain) in theirs
            if _root(value) in theirs:
                theirs.update(name for name in names if "." not in name)
            if value.endswith(".items") and (in_hook or _root(value) in theirs):
                lists.update(names)
            if shrunk := _SHRINKS_A_LIST.match(plain):
                steers |= (shrunk[1] or shrunk[2]) in lists
            # An annotated or unpacked target is judged as a plain one.
            for code in (statement, *(f"{name} =" for name in names)):
                steers |= _steers(code, is_theirs, _LOGS in (*one.scope, one.defines))
        if steers and one.line.added:
            yield one.line


def _hooks(placed: list[Placed]) -> set[str]:
    """The functions that get pytest's objects: hooks, their helpers, and any that is not shown."""
    defined = {one.defines for one in placed if one.defines}
    hooks = {UNKNOWN, *(name for name in defined if name.startswith("pytest_"))}
    used = set[str]()
    for before, one in zip(["", *(one.code for one in placed)], placed, strict=False):
        if not hooks.isdisjoint(one.scope):
            used.update(re.findall(r"\w+", one.code))
        if one.defines and _TAKES_PYTESTS.match(one.code) and "fixture" not in before:
            used.add(one.defines)
    return hooks | (used & defined)


def _is_of_a_steering_hook(one: Placed) -> bool:
    names = one.code if "specname" in one.code else STRING.sub("", one.code)
    is_bound_unseen = _LOGS in names and one.defines != _LOGS
    return bool(_HOOK.search(names)) or is_bound_unseen or any(map(_HOOK.fullmatch, one.scope))


def _steers(code: str, is_theirs: bool, logs: bool) -> bool:
    if _OWN_OBJECT.match(code):
        return False
    if logs and _CHANGES_AN_OBJECT.search(STRING.sub("", code)):
        return True
    return bool(_STEERS.search(code) or (is_theirs and _STEERS_ITS_OWN.search(code)))


def _root(code: str) -> str | None:
    found = _ROOT.match(code)
    return found and found[1]
