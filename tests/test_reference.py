"""The generated reference is complete and current, and the site's build catches broken links."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from pages import ROOT

UNDESCRIBE = """
import runpy
from fairturn.cli import options
from fairturn.judge import Answer
from tools.reference.source import find

Answer.model_fields["kind"].description = None
options.add_judge.__code__ = (lambda parser: parser.add_argument("--judge")).__code__
find("fairturn.parsers.verify").docstring = None
runpy.run_module("tools.reference", run_name="__main__")
"""


def python(*words, cwd=ROOT, **env):
    command = [sys.executable, *words]
    return subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)


def test_the_reference_is_current_and_describes_everything():
    done = python("-m", "tools.reference", "--check", COLUMNS="31")
    assert done.returncode == 0, done.stderr


def test_what_is_stale_or_undescribed_is_named():
    done = python("-c", UNDESCRIBE, "--check")
    assert done.returncode == 1
    for what in ("answer.kind", "score --judge JUDGE", "verify"):
        assert f".md: {what} has no description" in done.stderr
    assert "specs.md is out of date: run make docs" in done.stderr


@pytest.fixture
def build(tmp_path):
    """Builds a small project with our configuration and hooks."""
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    settings = (ROOT / "mkdocs.yml").read_text().partition("\nnav:")[0]
    files = {
        "mkdocs.yml": f"{settings}\nnav: [index.md, a.md]",
        "README.md": '# Home\n\n[A](docs/a.md#a--b), [licence](LICENSE) <img src="docs/b.svg">',
        "LICENSE": "Free.",
        "examples/run.py": "print('[not a link](nowhere)')",
        "docs/a.md": "# A & B\n\n[Home](../README.md#home), [all](../examples) `[x](../LICENSE)`",
        "docs/b.svg": "<svg/>",
    }

    def run(more):
        for name in files | more:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(f"{files.get(name, '')}\n\n{more.get(name, '')}")
        return python("-m", "mkdocs", "build", cwd=tmp_path)

    return run


def test_the_site_holds_what_is_linked_and_needs_no_other_host(build, tmp_path):
    done = build({})
    assert done.returncode == 0, done.stderr
    site = tmp_path / "build/site"
    assert "nowhere" in (site / "source/examples/run.py.html").read_text()
    assert "<code>[x](../LICENSE)</code>" in (site / "a.html").read_text()
    home = (site / "index.html").read_text()
    assert '<img src="b.svg">' in home
    assert 'href="source/LICENSE.html"' in home
    assert re.findall(r'<(?:link|script|img)[^>]*"(?:https?:)?//[^>]*', home) == []


def test_a_broken_link_or_anchor_or_a_page_outside_the_nav_fails_the_build(build):
    done = build({"docs/a.md": "[x](../gone.py) [y](../README.md#gone)", "docs/c.md": "# C"})
    warnings = re.findall(r"WARNING.*(?:\n  .*)*", done.stderr)
    assert done.returncode != 0
    for problem in ("gone.py", "#gone", "- c.md"):
        assert any(problem in warning for warning in warnings), done.stderr
