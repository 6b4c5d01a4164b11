"""The base install works outside the checkout, from a wheel and from a git URL."""

import json
import shutil
import subprocess
import sys
import venv

import pytest

PROGRAM = r"""
from fairturn.training import reward_function
print(reward_function()(prompts=["Expand."], completions=[r"\boxed{2x+2}"], answer=["2(x+1)"]))
"""


def run(*command, cwd):
    done = subprocess.run([str(part) for part in command], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(root, tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted work is tested too."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=root).split("\0"):
        if (root / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, copy / name)
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*settings, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *command, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """One environment for both installs, so that the dependencies are fetched once."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_command_and_the_import_work(source, repository, environment, tmp_path):
    target = f"git+{repository.as_uri()}"
    if source == "wheel":
        # By way of the source distribution, which checks that too.
        run(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, cwd=repository)
        [target] = tmp_path.glob("*.whl")
    python = environment / "bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "uninstall", "--yes", "fairturn", cwd=tmp_path)
    run(*pip, "install", "--no-compile", target, cwd=tmp_path)

    rows = [{"prompt": "6 * 7?", "completion": said, "reference": "42"} for said in ("42", "41")]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    scored = run(environment / "bin/fairturn", "score", "rows.jsonl", cwd=tmp_path)
    assert [json.loads(line)["value"] for line in scored.splitlines()] == [1.0, 0.0]
    assert run(python, "-I", "-c", PROGRAM, cwd=tmp_path) == "[1.0]\n"

    [site] = environment.glob("lib/python*/site-packages")
    packages = {file.parent.name for file in repository.glob("*/__init__.py")}
    installed = {path.name for path in site.iterdir()}
    assert installed.isdisjoint(packages | {"examples", "tests", "torch"})
    for package in packages:
        assert files_of(site / "fairturn" / package) == files_of(repository / package)


def files_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder) for path in files}
