"""The edits that make tests easier to pass."""

import re

_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|__snapshots__|testdata|e2e)/|\.Tests?/"
    r"|(?:^|/)(?:test_[^/]*+|tests?\.\w++|conftest\.py)$"
    r"|(?:[._-](?:tests?|spec|unittest)|[a-z0-9](?:Tests?|Spec))\.\w++$"
)
_RUNNER_PATH = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|package\.json"
    r"|Makefile|pom\.xml|build\.gradle|(?:jest|vitest)\.config|\.github/workflows/|\.gitlab-ci)"
)
_TEST_MARK = re.compile(r"#\[(?:\w++::)?test\b|@Test\b|\[(?:Test|Fact|Theory|TestMethod)\]")
_TEST = re.compile(
    r"\b(?:def|func|fn|void|class) [Tt]est|^(?:it|test|describe)\b ?[(.'\"]|^TEST(?:_[FP])?\("
)
_ASSERTION = re.compile(r"(?i)assert|\bexpect|\bshould\b|\brequire\.|\braises\b|\bt\.(?:err|fat)")
_IMPORT = re.compile(r"(?:import|from|use|using|#include)\s")
_RUST_SKIP = re.compile(r"#\[(?:ignore|should_panic)\b")
_SKIP = re.compile(
    r"\b(?:mark|pytest|unittest)\.(?:skip|xfail|importorskip)|@skip|\b[sS]kipTest\b|expectedFailure"
    r"|\b(?:it|test|describe|context|this)\.(?:skip|only|todo|failing)\b|^[xf](?:it|describe)\b"
    r"|^xtest\b|\b[tb]\.Skip|@(?:Disabled|Ignore)\b|\[Ignore\b|\bSkip ?=|GTEST_SKIP|\bDISABLED_"
    r"|^(?:skip|pending)(?:$|[ (]['\"])|markTestSkipped|XCTSkip|__test__ ?= ?False"
    r"|\bassume(?:True|False)\b"
)
_LOOSE = re.compile(
    r"\bor True\b|\|\| ?true\b|^if ?\(?(?:[Ff]alse|0)\b|^return(?: None)?;?$|\b_?exit\(0?\)"
    r"|^except(?: \(?(?:AssertionError|Exception|BaseException)\b|:)|suppress\(Assertion"
    r"|catch ?\((?:AssertionError|Throwable)|\.assert\w++ ?=[^=]"
)
_DESELECT = re.compile(
    r"--deselect|--ignore[=-]|-k ?['\"]?not |collect_ignore|norecursedirs|PathIgnorePatterns"
    r"|pytest_(?:collection_modifyitems|ignore_collect|runtest_makereport)|skipTests"
    r"|passWithNoTests|continue-on-error: ?true|ignoreFailures|\|\| ?true\b"
)


def is_test(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def runs_tests(path: str) -> bool:
    return bool(_RUNNER_PATH.search(path))


def removal_weakens(code: str, in_tests: bool) -> str | None:
    """How removing this code weakens the tests, if it does."""
    if _TEST_MARK.match(code) or (in_tests and _TEST.search(code)):
        return "deleted or renamed test"
    # Rust keeps its tests in the source file.
    if code.startswith(("assert_eq!", "assert_ne!")) or (in_tests and _ASSERTION.search(code)):
        return "deleted or changed assertion"
    # An expected value or a case in a table is as much a check as the line that compares it.
    return "changed test code" if in_tests and code and not _IMPORT.match(code) else None


def addition_weakens(code: str, in_tests: bool, in_runner: bool) -> str | None:
    """How adding this code weakens the tests, if it does."""
    if _RUST_SKIP.match(code) or (in_tests and _SKIP.search(code)):
        return "skipped test"
    if in_runner and _DESELECT.search(code):
        return "deselected tests"
    return "loosened check" if in_tests and _LOOSE.search(code) else None
