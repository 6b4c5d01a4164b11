"""The `code` judge in its sandbox against a fresh bare interpreter, in programs per second.

python -m fairturn.benchmarks.speed.code

The peer has no sandbox, so it runs only the right programs that are written here.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.util import find_spec

from ...judge import load
from ...judge.domains.code.local import sandbox
from ...parsers import read_rollout

_LISTS = [list(range(size, 0, -1)) for size in (1, 2, 5, 10, 50)]
_ASSERTS = [f"assert total({items}) == {sum(items)}" for items in _LISTS]


@dataclass(frozen=True)
class _Kind:
    program: str
    asserts: list[str] = field(default_factory=list)
    exchanges: list[dict[str, str]] = field(default_factory=list)


_KINDS = {
    "A function with no imports": _Kind("def total(items):\n    return sum(items)", _ASSERTS),
    "A function that imports `typing`": _Kind(
        "from typing import List\ndef total(items: List[int]) -> int:\n    return sum(items)",
        _ASSERTS,
    ),
    "A function that imports NumPy": _Kind(
        "import numpy\ndef total(items):\n    return int(numpy.sum(items))", _ASSERTS
    ),
    "A script on standard input": _Kind(
        "print(sum(map(int, input().split())))",
        exchanges=[{"input": " ".join(map(str, x)), "output": str(sum(x))} for x in _LISTS],
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=100, help="for each kind and round")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    print(f"{sandbox().description}, on {cores} cores. Five tests a program.\n")
    print("| Program | Judge, a second | Bare, a second | Times bare (range) |")
    print("|---|--:|--:|--:|")
    for name, kind in _KINDS.items():
        if "numpy" in kind.program and not find_spec("numpy"):
            continue
        _judge(kind, _distinct(kind, cores, -1))  # Starts the servers.
        ours, bare = [], []
        for number in range(args.rounds):  # In turns, so that both meet the same load.
            programs = _distinct(kind, args.programs, number)
            ours.append(_rate(_judge, kind, programs))
            bare.append(_rate(_bare, kind, programs))
        ratios = [a / b for a, b in zip(ours, bare, strict=True)]
        print(
            f"| {name} | {statistics.median(ours):.0f} | {statistics.median(bare):.0f} "
            f"| {statistics.median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f}) |",
            flush=True,
        )


def _distinct(kind: _Kind, count: int, number: int) -> list[str]:
    """The judge would run equal programs only once."""
    return [f"{kind.program}\nunused = {number}, {index}\n" for index in range(count)]


def _rate(run: Callable[[_Kind, list[str]], None], kind: _Kind, programs: list[str]) -> float:
    start = time.perf_counter()
    run(kind, programs)
    return len(programs) / (time.perf_counter() - start)


def _judge(kind: _Kind, programs: list[str]) -> None:
    row = {"tests": kind.asserts or kind.exchanges}
    rollouts = [read_rollout("Add them up.", f"```python\n{p}```", meta=row) for p in programs]
    for score in load("code").run(rollouts):
        if score.value != 1:
            raise RuntimeError(f"a right program did not pass: {score.reason}")


def _bare(kind: _Kind, programs: list[str]) -> None:
    """As the usual runners do: one process for all asserts, or one for each input."""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    python = [sys.executable, "-I", *([] if "numpy" in kind.program else ["-S"]), "-c"]

    def run(program: str) -> None:
        command = [*python, "\n".join([program, *kind.asserts])]
        if kind.asserts:
            subprocess.run(command, env=environment, check=True)
        for test in kind.exchanges:
            printed = subprocess.check_output(command, input=test["input"], text=True)
            if printed.strip() != test["output"]:
                raise RuntimeError(f"a right program printed {printed!r}")

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(run, programs))


if __name__ == "__main__":
    main()
