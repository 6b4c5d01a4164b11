"""`score --overwrite` keeps the old scores until the new ones are whole."""

import json
import os
from pathlib import Path

import pytest

from fairturn.cli import main

OUT = Path("old.jsonl")
ROWS = [{"prompt": "Capital?", "completion": f"c{n}", "reference": "Paris"} for n in range(40)]
RUN = ("rows.jsonl", "--out", str(OUT))


@pytest.fixture
def old(score, save):
    assert main(["score", save(ROWS), "--out", str(OUT), "--judge", "format"]) == 0
    OUT.chmod(0o600)
    return OUT.read_bytes()


def hidden_files():
    return [path.name for path in Path().glob(".*")]


def test_a_refused_key_leaves_the_old_scores_and_nothing_else(old, scripted, capsys):
    scripted.script = lambda prompt: (401, {"error": {"message": "Incorrect API key"}})
    assert main(["score", *RUN, "--overwrite", "--judge", json.dumps(scripted.spec)]) == 2
    assert "still has its old scores" in capsys.readouterr().err
    assert (OUT.read_bytes(), hidden_files()) == (old, [])


def test_a_stopped_run_is_resumed_and_only_then_replaces_them(old, score):
    status, _, _ = score(*RUN, "--overwrite", env=os.environ | {"BREAK_AT": "c35"})
    assert (status, OUT.read_bytes()) == (2, old)
    [draft] = hidden_files()
    paid_for = len(Path(draft).read_text().splitlines())

    Path("judged.txt").unlink()
    status, _, said = score(*RUN, "--resume")
    assert f"40 rows ({paid_for} from an earlier run)" in said
    assert len(Path("judged.txt").read_text().split()) == 40 - paid_for < 40
    assert (status, hidden_files(), OUT.stat().st_mode & 0o777) == (0, [], 0o600)
    assert OUT.read_bytes() != old
    assert [json.loads(line)["id"] for line in OUT.read_text().splitlines()] == [*range(1, 41)]


def test_a_run_in_which_every_row_failed_does_not_replace_them(old, save, scripted):
    working, scripted.script = scripted.script, lambda prompt: (503, {"error": "on fire"})
    save(ROWS[:2])
    command = ["score", *RUN, "--judge", json.dumps(scripted.spec | {"retries": 0})]
    assert main([*command, "--overwrite", "--report", "page.html"]) == 1
    assert OUT.read_bytes() == old
    scripted.script = working
    assert main([*command, "--resume"]) == 0
    assert [json.loads(line)["value"] for line in OUT.read_text().splitlines()] == [1, 1]


def test_a_link_stays_a_link(old):
    Path("latest.jsonl").symlink_to(OUT)
    assert main(["score", "rows.jsonl", "--out", "latest.jsonl", "--overwrite"]) == 0
    assert Path("latest.jsonl").is_symlink()
    assert OUT.read_bytes() != old
