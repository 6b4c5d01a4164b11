"""Every example in the README, the docs and the docstrings runs, and prints what it shows.

A page's blocks run in order, in one namespace, in a scratch folder with a copy of examples/:

- python: executed; a `text` block right after it must equal what it prints
- pycon: a doctest
- yaml: loaded as a spec
- sh: the lines that start with `fairturn ` must exit 0

A python or yaml block whose first line is `# name.py` or `# name.yaml` is saved under that name,
and the Python is not executed. `<!-- not run: why -->` just above a block leaves it out.
"""

import doctest
import io
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import textwrap
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest

from fairturn.judge import load

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PACKAGES = sorted(f"fairturn.{marker.parent.name}" for marker in ROOT.glob("*/py.typed"))
FENCE = re.compile(r"^ *(`{3,})(\w*)[^\n]*\n(.*?)^ *\1 *$", re.MULTILINE | re.DOTALL)
NEED_A_TRAINER = {"fairturn.training.verl_manager"}
OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@dataclass
class Block:
    language: str
    code: str
    line: int
    output: str | None = None


def read_blocks(text):
    blocks, end, last = [], 0, None
    for match in FENCE.finditer(text):
        between, end = text[end : match.start()], match.end()
        block = Block(match[2], textwrap.dedent(match[3]), text.count("\n", 0, match.start(3)))
        if last and block.language == "text" and not between.strip():
            last.output = block.code
        if not re.search(r"<!-- not run: .+ -->\s*\Z", between):
            blocks.append(block)
        last = block
    return blocks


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, run_page):
    run_page(page.read_text(encoding="utf-8"), page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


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
