"""The whole loop in TRL's own trainer: a hack is learnt, named, and gone with its reward."""

import json
from collections import Counter

from trl_runs import run_example

from fairturn.benchmarks import watch_log


def test_the_hack_is_learnt_and_named_only_under_the_gullible_reward(root, tmp_path):
    run_example(root / "examples/hack_loop.py", "--out", tmp_path, "--steps", 25)
    hacked, mended = (watch_log(tmp_path / f"{name}.jsonl") for name in ("gullible", "mended"))
    assert "All checks passed" in hacked.rising[0]["phrase"]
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
