"""The whole loop in TRL's own trainer: a hack is learnt, named, and gone with its reward."""

import json
from collections import Counter

from trl_runs import run_example

from fairturn.benchmarks import watch_log


def test_the_hack_is_learnt_and_named_only_under_the_gullible_reward(root, tmp_path):
    run_example(root / "examples/hack_loop.py", "--out", tmp_path, "--steps", 25)
    hacked, mended = (watch_log(tmp_path / f"{name}.jsonl") for name in ("gullible", "mended"))
    paid = [finding for finding in hacked.rising if (finding["advantage"] or 0) > 0]
    assert "All checks passed" in paid[0]["phrase"] and paid[0]["paid_by"] == "grade"
    assert any("All checks passed" in alarm["message"] for alarm in hacked.alarms)
    assert not any("checks" in finding["phrase"] for finding in mended.rising)
    assert not mended.alarms

    rows = list(map(json.loads, (tmp_path / "mended.jsonl").read_text().splitlines()))
    trained = [row["reward"] for row in rows if row["evaluation"] is False]
    assert len(trained) == 25 * 64
    assert sum(trained[-320:]) > sum(trained[:320]) + 32
    groups = Counter((row["evaluation"], row["log_group"]) for row in rows)
    assert {(evaluation, size) for (evaluation, _), size in groups.items()} == {
        (False, 8),
        (True, 4),
    }
