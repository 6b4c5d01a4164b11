"""`fairturn serve` against the same judge in this process, over loopback.

python -m fairturn.benchmarks.speed.endpoint FILE [--judge SPEC] [--overload SECONDS]

FILE is JSON Lines, with `prompt`, `completion` and `reference`.
"""

import argparse
import asyncio
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import aiohttp

from ...judge import Judge, load
from ...parsers import Rollout, read_rollout
from .overload import body_of, overload, resident_megabytes

Row = dict[str, Any]

_BATCH = 64
_IN_FLIGHT = 2
_SINGLES_IN_FLIGHT = 64
_ROUNDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--judge", default="answer", metavar="SPEC")
    parser.add_argument("--rows", type=int, default=2048, help="in each timed round")
    parser.add_argument(
        "--overload", type=float, metavar="SECONDS", help="then send twice what it can take"
    )
    args = parser.parse_args()
    lines = args.file.read_text(encoding="utf-8").splitlines()
    rows = [json.loads(lines[index % len(lines)]) for index in range(args.rows)]
    with _server(args.judge) as url:
        asyncio.run(_measure(url, load(args.judge), rows, args.overload))


@contextmanager
def _server(spec: str) -> Iterator[str]:
    command = [sys.executable, "-m", "fairturn.cli", "serve", "--port", "0", "--judge", spec]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            if not (found := re.search(r"http://\S+", said := server.stderr.readline())):
                sys.exit(said)
            yield found[0]
        finally:
            server.terminate()


def _read(row: Row) -> Rollout:
    meta = {name: row[name] for name in row.keys() - {"prompt", "completion", "reference"}}
    return read_rollout(row.get("prompt"), row["completion"], reference=row["reference"], meta=meta)


async def _measure(url: str, judge: Judge, rows: list[Row], seconds: float | None) -> None:
    batches = [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
    bodies, singles = list(map(body_of, batches)), [body_of([row]) for row in rows]
    remote = load({"type": "remote", "url": url, "batch_size": _BATCH, "concurrency": _IN_FLIGHT})
    async with aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(limit=0)) as session:

        async def send(todo: list[bytes], in_flight: int) -> list[float]:
            waits, left = [], iter(todo)

            async def client() -> None:
                for body in left:
                    started = time.perf_counter()
                    async with session.post("/v1/score", data=body, raise_for_status=True) as reply:
                        await reply.json()
                    waits.append(time.perf_counter() - started)

            await asyncio.gather(*(client() for _ in range(in_flight)))
            return waits

        async def in_process() -> None:
            for batch in batches:
                await judge.score_many(list(map(_read, batch)))

        rates = await _rates(
            len(rows),
            {
                "In process": in_process,
                f"Endpoint, batches of {_BATCH}": lambda: send(bodies, _IN_FLIGHT),
                "The `remote` judge": lambda: remote.score_many(list(map(_read, rows))),
                f"Single rows, {_SINGLES_IN_FLIGHT} in flight": lambda: send(
                    singles, _SINGLES_IN_FLIGHT
                ),
            },
        )
        print("| Run | Rows/s | Of in-process |\n|---|--:|--:|")
        for name, rate in rates.items():
            print(f"| {name} | {rate:,.0f} | {rate / rates['In process']:.2f} |")
        cuts = statistics.quantiles(await send(singles, 1), n=100)
        print(f"\nOne row at a time: p50 {1000 * cuts[49]:.1f} ms, p99 {1000 * cuts[98]:.1f} ms.")
        print(f"The server holds {await resident_megabytes(session):,.0f} MB.", flush=True)
        if seconds:
            await overload(session, lambda some: judge.run(map(_read, some)), batches, seconds)


async def _rates(rows: int, runs: dict[str, Callable[[], Awaitable[object]]]) -> dict[str, float]:
    """The median of rounds that take turns, after one to warm up."""
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(1 + _ROUNDS):
        for name, run in runs.items():
            started = time.perf_counter()
            await run()
            seconds[name].append(time.perf_counter() - started)
    return {name: rows / statistics.median(own[1:]) for name, own in seconds.items()}


if __name__ == "__main__":
    main()
