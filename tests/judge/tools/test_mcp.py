import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from fairturn.judge import JudgeError

COMMAND = [sys.executable, str(Path(__file__).with_name("atlas_server.py"))]
FRANCE = ("atlas_capital", {"country": "France"})


def atlas(*tools, **settings):
    return {"type": "mcp", "command": COMMAND, "tools": tools, **settings}


def test_only_the_named_tools_are_offered_or_run(use, scripted):
    calls = [FRANCE, ("atlas_capital", {"country": "\ud800"}), ("atlas_capital", {}), ("crash", {})]
    found, failed, bad, unlisted = use(atlas("atlas.capital"), *calls)
    assert found == "Paris" and failed.startswith("Error") and "country" in bad
    assert "no tool 'crash'" in unlisted
    [offered] = scripted.bodies[0]["tools"]
    assert offered["function"]["description"] == "The capital of a country."


def test_a_server_is_usable_after_a_time_out_and_a_crash(use):
    assert use(atlas("slow", timeout=0.2), ("slow", {})) == ["Error: timed out after 0.2 s"]
    assert use(atlas("crash"), ("crash", {}))[0].startswith("Error")
    assert use(atlas("atlas.capital"), FRANCE) == ["Paris"]


def test_only_the_named_variables_reach_the_server(use, monkeypatch):
    monkeypatch.setenv("GIVEN", "yes")
    monkeypatch.setenv("KEPT", "yes")
    calls = [("variable", {"name": name}) for name in ("GIVEN", "KEPT")]
    assert use(atlas("variable", env=["GIVEN"]), *calls) == ["yes", "unset"]


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        (atlas("varable"), "did you mean 'variable'"),
        (atlas("slow", command=["./absent"]), "no program"),
        (atlas("slow", command=[sys.executable, "-c", "pass"]), "does not answer"),
        (atlas("slow", env=["NEVER_SET"]), "NEVER_SET"),
    ],
)
def test_a_fault_of_set_up_raises_before_any_call(use, scripted, tool, message):
    with pytest.raises(JudgeError, match=message):
        use(tool)
    assert not scripted.bodies


def test_a_server_at_a_url_works_and_its_death_stops_the_run(use):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    tool = atlas("atlas.capital", command=None, url=f"http://127.0.0.1:{port}/mcp")
    server = subprocess.Popen([*COMMAND, str(port)])
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        assert use(tool, FRANCE) == ["Paris"]
    finally:
        server.kill()
        server.wait()
    with pytest.raises(JudgeError, match="does not answer"):
        for _ in range(2):  # The call that finds it gone is an error for the judge.
            use(tool, FRANCE)
