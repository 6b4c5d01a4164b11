"""What `make demo` shows."""

import json
import re
import subprocess
import sys


def test_the_demo_shows_each_reward_with_its_reason(root):
    shown = subprocess.check_output([sys.executable, root / "examples/demo.py"], text=True)
    verdicts = re.findall(r"^  reward  (\S+) \((\w+)\): \S", shown, re.MULTILINE)
    rows = map(json.loads, (root / "examples/rollouts.jsonl").read_bytes().splitlines())
    for row, (reward, status) in zip(rows, verdicts, strict=True):
        if row["id"] == "paraphrase":  # Right, but only a model can tell.
            assert (reward, status) == ("0", "undecided")
        else:
            assert float(reward) == row["label"], row["id"]
