"""Every example in the README, the docs and the docstrings runs, and prints what it shows.

A page's blocks run in order, in one namespace, in a scratch folder with a copy of examples/:

- python: executed; a `text` block right after it must equal what it prints
- pycon: a doctest
- yaml: loaded as a spec
- sh: the lines that start with `fairturn ` must exit 0

A python or yaml block whose first line is `# name.py` or `# name.yaml` is saved under that name,
and the Python is not executed. `<!-- not run: why -->` just above a block leaves it out. The pages
in docs/reference are generated, and their examples are those of the docstrings.
"""

import doctest
import io
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest
from pages import PAGES, ROOT, WRITTEN, anchors, links, name_of, read_blocks

from fairturn.judge import load

PACKAGES = sorted(f"fairturn.{marker.parent.name}" for marker in ROOT.glob("*/py.typed"))
NEED_A_TRAINER = {"fairturn.training.verl_manager"}
OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_block(block, page, namespace):
    place = f"{page}:{block.line}"
    saved = re.match(r"# ([\w.-]+\.(?:py|ya?ml))\n", block.code)
    if saved:
        Path(saved[1]).write_text(block.code, encoding="utf-8")
    if block.language == "python" and not saved:
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile("\n" * block.line + block.code, str(page), "exec"), namespace)
        if block.output is not None:
            assert printed.getvalue().rstrip() == block.output.rstrip(), place
    elif block.language == "pycon":
        test = doctest.DocTestParser().get_doctest(block.code, {}, place, str(page), block.line)
        test.globs = namespace
        assert not doctest.DocTestRunner(optionflags=OPTIONS).run(test, clear_globs=False).failed
    elif block.language == "yaml":
        load(saved[1] if saved else block.code)
    elif block.language == "sh":
        for line in block.code.replace("\\\n", " ").splitlines():
            if line.startswith("fairturn "):
                command = ["bash", "-o", "pipefail", "-c", line]
                done = subprocess.run(command, capture_output=True, text=True, input="")
                assert done.returncode == 0, f"{place}: {line}\n{done.stderr}"


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    module = ModuleType("page")  # A real module, so that what a page defines can be pickled.
    monkeypatch.setitem(sys.modules, "page", module)

    def run(text, page="page.md"):
        for block in read_blocks(text):
            run_block(block, page, vars(module))

    return run


def broken_links(page):
    return [
        target
        for target, file, anchor in links(page)
        if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", WRITTEN, ids=name_of)
def test_the_examples_of_a_page_run(page, run_page):
    run_page(page.read_text(encoding="utf-8"), page)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_of_a_page_lead_to_files_and_headings(page):
    assert broken_links(page) == []


def test_a_broken_link_is_caught(tmp_path):
    (tmp_path / "a.md").write_text("# A\n\n## `max_cost`, in full\n\n## A\n\n```sh\n# code\n```\n")
    good, bad = ["a.md#max_cost-in-full", "a.md#a-1", "#b"], ["c.md", "a.md#code", "#a"]
    (page := tmp_path / "b.md").write_text("# B\n" + " ".join(f"[`x`]({t})" for t in good + bad))
    assert broken_links(page) == bad


def test_every_page_is_within_two_links_of_the_readme():
    reached = {PAGES[0].resolve()}
    for _ in range(2):
        linked = {file for page in reached for _, file, _ in links(page)}
        reached |= {file for file in linked if file.suffix == ".md" and file.exists()}
    assert [name_of(page) for page in PAGES if page.resolve() not in reached] == []


@pytest.mark.parametrize(
    "text",
    [
        "```python\nprint(1)\n```\n\n```text\n2\n```",
        "```pycon\n>>> 1\n2\n```",
        "```yaml\ntype: anser\n```",
        "```sh\nfairturn score \\\n  missing.jsonl | cat\n```",
    ],
)
def test_a_wrong_example_is_caught_unless_it_is_marked(text, run_page):
    run_page(f"<!-- not run: it is wrong -->\n{text}")
    with pytest.raises((AssertionError, ValueError)):
        run_page(text)


@pytest.mark.parametrize("package", PACKAGES)
def test_the_examples_in_docstrings_run(package):
    inner = pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
    names = [package, *(module.name for module in inner if not module.name.endswith("__main__"))]
    modules = [import_module(name) for name in names if name not in NEED_A_TRAINER]
    assert [m.__name__ for m in modules if doctest.testmod(m, optionflags=OPTIONS).failed] == []
