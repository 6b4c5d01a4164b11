"""Imports go one way, and importing a package is light."""

import ast
import subprocess
import sys
import tomllib
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ORDER = ["_support", "parsers", "judge", "training", "benchmarks", "calibration", "server", "cli"]
PACKAGES = [name for name in ORDER if (ROOT / name / "__init__.py").exists()]
JUDGE_ORDER = (
    "providers store redis calls sandbox tools llm rules domains combinators remote files".split()
)
HEAVY = {"anthropic", "numpy", "openai", "pyarrow", "sympy", "torch", "transformers", "trl"}


def imports_of(file):
    """Each name that a file imports, in full, and whether the import is relative."""
    package = ".".join(["fairturn", *file.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((f"{module}.{alias.name}", node.level > 0) for alias in node.names)


def file_of(name):
    """The file that holds a module of ours, or a name inside one."""
    path = Path(*name.split(".")[1:])
    for module in (path, path.parent):
        for file in (module / "__init__.py", Path(f"{module}.py")):
            if (ROOT / file).is_file():
                return file
    raise AssertionError(f"there is no {name}")


@cache
def links(package):
    """Each file of a package with each file of ours that it imports, even inside a function."""
    return {
        (file.relative_to(ROOT), file_of(name))
        for file in (ROOT / package).rglob("*.py")
        for name, _ in imports_of(file)
        if name.startswith("fairturn.")
    }


def circles(pairs):
    """Each circle as text. One link is cut from it before the next is looked for."""
    graph, found = defaultdict(set), []
    for importer, imported in pairs:
        graph[importer].add(imported)
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return found
        except CycleError as error:
            circle = error.args[1][::-1]
            found.append(" -> ".join(map(str, circle)))
            graph[circle[0]].remove(circle[1])


def folder_links(package):
    """Pairs of folders with one parent, where something in the first imports from the second."""
    for importer, imported in links(package):
        for depth, (own, other) in enumerate(
            zip(importer.parent.parts, imported.parent.parts, strict=False)
        ):
            if own != other:
                parent = Path(*importer.parts[:depth])
                yield parent / own, parent / other
                break


def test_every_package_has_a_place_in_the_order_and_is_shipped():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert {file.parent.name for file in ROOT.glob("*/__init__.py")} == set(PACKAGES)
    assert project["tool"]["setuptools"]["package-dir"] == {f"fairturn.{p}": p for p in PACKAGES}


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_imports_only_from_those_above_it(package):
    allowed = ORDER[: ORDER.index(package) + 1]
    wrong = [
        f"{file.relative_to(ROOT)} imports {name}"
        for file in (ROOT / package).rglob("*.py")
        for name, relative in imports_of(file)
        if name.split(".")[0] in ["fairturn", *ORDER]
        and not (relative and name.split(".")[1] in allowed)
    ]
    assert wrong == []


@pytest.mark.parametrize("package", PACKAGES)
def test_no_files_import_each_other_in_a_circle(package):
    assert circles(sorted(links(package))) == []


@pytest.mark.parametrize("package", PACKAGES)
def test_no_folders_import_each_other_in_a_circle(package):
    assert circles(sorted(folder_links(package))) == []


def test_a_folder_of_judge_imports_only_from_those_above_it():
    assert {file.parent.name for file in ROOT.glob("judge/*/__init__.py")} <= set(JUDGE_ORDER)
    rank = {("judge", name): number for number, name in enumerate(JUDGE_ORDER)}
    wrong = [
        f"{importer} imports {imported}"
        for importer, imported in sorted(links("judge"))
        if rank.get(imported.parts[:2], -1) > rank.get(importer.parts[:2], len(rank))
    ]
    assert wrong == []


@pytest.mark.parametrize("package", PACKAGES)
def test_importing_a_package_loads_no_heavy_library(package):
    code = f"import sys, fairturn.{package}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert HEAVY.intersection(loaded) == set()


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_exists(package):
    module = import_module(f"fairturn.{package}")
    assert [name for name in getattr(module, "__all__", ()) if not hasattr(module, name)] == []


@pytest.mark.parametrize(
    ("package", "names"),
    [
        ("parsers", "ColumnError FairturnError MissingExtraError"),
        ("training", "Difficulty RewardFunction"),
        ("benchmarks", "AuditResult BenchResult Gold read_gold"),
        ("calibration", "Calibrated Calibration RewardModel"),
    ],
)
def test_results_and_errors_can_be_imported_by_name(package, names):
    module = import_module(f"fairturn.{package}")
    assert set(names.split()) <= set(module.__all__)
    assert [getattr(module, name).__name__ for name in names.split()] == names.split()
    assert not hasattr(module, "Absent")
