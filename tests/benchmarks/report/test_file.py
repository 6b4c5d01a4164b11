"""Where a report may go, and what becomes of the file that was there."""

import json
import os
from pathlib import Path

import pytest

from fairturn.cli import main

ROW = {"prompt": "Capital of France?", "completion": "Paris", "reference": "Paris", "label": True}


@pytest.mark.parametrize("command", ["score", "bench", "audit"])
@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("rows.jsonl", "name the file .html"),
        ("", "name the file .html"),
        ("folder.html", "not a plain file"),
        ("rows.jsonl/report.html", "a part of the path is a file"),
        ("link.html", "holds this run's data"),
        ("x" * 300 + ".html", "too long"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_path_is_refused_before_any_call(command, path, cause, save, scripted, capsys):
    Path("folder.html").mkdir()
    Path("link.html").symlink_to(save([ROW]))
    assert (
        main([command, "rows.jsonl", "--judge", json.dumps(scripted.spec), "--report", path]) == 2
    )
    assert cause in capsys.readouterr().err
    assert scripted.bodies == [] and json.loads(Path("rows.jsonl").read_text()) == ROW


def test_the_report_cannot_replace_the_scores(save, capsys):
    assert main(["score", save([ROW]), "--out", "a.html", "--report", "./a.html"]) == 2
    assert "holds this run's data" in capsys.readouterr().err


def test_a_failed_write_leaves_the_old_report_and_nothing_else(save, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    command = ["score", save([ROW]), "--report", "new/report.html"]
    assert main(command) == 0
    before = Path("new/report.html").read_bytes()
    save([ROW, ROW])
    monkeypatch.setattr(os, "fsync", full)
    assert main(command) == 2
    assert [file.read_bytes() for file in Path("new").iterdir()] == [before]
