"""A judge that cannot work ends `fairturn score` with one message."""

import json
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("response", "message"),
    [((401, {"error": {"message": "no"}}), "no key was sent"), (None, "calls failed")],
)
def test_one_message_and_no_traceback(scripted, tmp_path, response, message):
    scripted.script = lambda _: response
    rows = [{"question": f"{n}?", "response": "x", "answer": "y"} for n in range(3000)]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    (tmp_path / "judge.json").write_text(json.dumps(scripted.spec | {"retries": 0}))
    command = [sys.executable, "-m", "fairturn.cli", "score", "rows.json", "--judge", "judge.json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert message in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
