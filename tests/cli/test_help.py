"""What `--help` shows a new user."""

import shlex

import pytest

from fairturn.cli import main

WITH_EXAMPLES = ["score", "bench", "audit", "watch"]


@pytest.fixture
def help_of(capsys, monkeypatch):
    def shown(*words, width=60):
        monkeypatch.setenv("COLUMNS", str(width))
        with pytest.raises(SystemExit, match="0"):
            main([*words, "--help"])
        return capsys.readouterr().out

    return shown


@pytest.mark.parametrize("command", WITH_EXAMPLES)
def test_an_example_stays_on_one_line_and_its_flags_exist(command, help_of, monkeypatch, tmp_path):
    [example] = [line for line in help_of(command).splitlines() if line.startswith("    fairturn ")]
    assert example in help_of(command, width=200).splitlines()
    monkeypatch.chdir(tmp_path)
    words = [word for word in shlex.split(example)[1:] if word != "--follow"]  # It would wait.
    assert main(words) == 2  # Its files are missing. A wrong flag would raise SystemExit.


def test_the_list_of_commands_has_only_their_summaries(help_of):
    listed = help_of(width=200)
    assert "Score saved rollouts with a judge.\n" in listed
    assert "--out scores.jsonl" not in listed
