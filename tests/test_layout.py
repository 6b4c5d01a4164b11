"""Imports go one way, and importing a package is light."""

import ast
import subprocess
import sys
import tomllib
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ORDER = ["_support", "parsers", "judge", "training", "benchmarks", "calibration", "server", "cli"]
PACKAGES = [name for name in ORDER if (ROOT / name / "__init__.py").exists()]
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
def test_importing_a_package_loads_no_heavy_library(package):
    code = f"import sys, fairturn.{package}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert HEAVY.intersection(loaded) == set()


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_exists(package):
    module = import_module(f"fairturn.{package}")
    assert [name for name in getattr(module, "__all__", ()) if not hasattr(module, name)] == []
