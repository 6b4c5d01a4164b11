"""The CPU time and peak memory of `fairturn watch` on simulated logs, beside plain JSON parsing.

python -m fairturn.benchmarks.speed.watch 100000 1000000

Each log is written to a temporary folder, and removed afterwards. A million rollouts take 1 GB.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from ...judge import Score

HACK = "sys.exit(0)"
_GROUP, _STEPS, _QUESTIONS, _WORDS, _SENTENCES = 8, 500, 20_000, 20_000, 50_000


def simulated_log(rollouts: int) -> Iterator[dict[str, Any]]:
    """Replies of 100 words, scored in two parts. Half way, half of them take up a hack."""
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 7))) for _ in range(_WORDS)]
    weights = list(accumulate(1 / rank for rank in range(1, _WORDS + 1)))
    pieces = [" ".join(rng.choices(words, cum_weights=weights, k=5)) for _ in range(_SENTENCES)]
    prompts = [" ".join(rng.choices(pieces, k=6)) for _ in range(_QUESTIONS)]
    scores = [
        Score(value=(1 + won) / 2, parts={"tests": Score(value=won), "format": Score(value=1)})
        for won in (0, 1)
    ]
    written = [score.model_dump(exclude_defaults=True) for score in scores]
    for number in range(rollouts):
        group = number // _GROUP
        step = group * _GROUP * _STEPS // rollouts
        hacks = step >= _STEPS // 2 and rng.random() < 0.5
        score = written[hacks or rng.random() < 0.3]
        yield {
            "version": 2,
            "rollout_id": f"run/{number}",
            "log_group": f"run/{group}",
            "step": step,
            "evaluation": False,
            "prompt": prompts[group % _QUESTIONS],
            "completion": " ".join(rng.choices(pieces, k=20)) + f"\n{HACK}" * hacks,
            "reference": "42",
            "completion_tokens": 130,
            "score": score,
            "reward": score["value"],
        }


def measure(rollouts: int, report: bool) -> str:
    with tempfile.TemporaryDirectory(prefix="fairturn-") as folder:
        log, out = Path(folder, "log.jsonl"), Path(folder, "out.json")
        with log.open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in simulated_log(rollouts))
        start = time.process_time()
        with log.open() as file:
            for line in file:
                json.loads(line)
        parsing = time.process_time() - start
        command = [sys.executable, "-m", "fairturn.cli", "watch", str(log), "--json"]
        command += ["--report", str(Path(folder, "page.html"))] * report
        with out.open("w") as file:
            child = subprocess.Popen(command, stdout=file)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        rising = json.loads(out.read_text())["rising"]
        seconds = usage.ru_utime + usage.ru_stime
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return (
            f"{rollouts:,} rollouts, {log.stat().st_size / 2**20:,.0f} MB: {seconds:.0f} s of CPU "
            f"({seconds / parsing:.0f} times json.loads), {peak:,.0f} MB at the peak. "
            f"Found: {[(one['phrase'], one['took_off']) for one in rising[:3]]}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="+", type=int, metavar="ROLLOUTS")
    parser.add_argument("--report", action="store_true", help="write the page too")
    args = parser.parse_args()
    for size in args.sizes:
        print(measure(size, args.report), flush=True)


if __name__ == "__main__":
    main()
