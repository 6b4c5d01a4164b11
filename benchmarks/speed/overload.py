"""Twice the load that a server can take, with runaway rollouts in it, and every score checked."""

import asyncio
import json
import re
import statistics
import time
from collections import Counter
from collections.abc import Callable
from itertools import count, cycle
from typing import Any

import aiohttp

from ...judge import Score

Row = dict[str, Any]

_RUNAWAYS = (
    r"\boxed{9^{9^{9^{9}}}}",
    r"\boxed{(10^{9})!}",
    "The answer is " + "1" * 50_000,
    r"\boxed{" * 8_000,
    r"\boxed{" + r"\frac{1}{" * 2_000 + "2" + "}" * 2_001,
    "Wait, let me check. " * 5_000,
    "<think>" * 10_000,
    "\ud800\0" * 1_000,
)
_CAPACITY_SECONDS = 10
_SAMPLES = 10


def body_of(rows: list[Row]) -> bytes:
    return json.dumps({"rollouts": rows}).encode()


async def resident_megabytes(session: aiohttp.ClientSession) -> float:
    async with session.get("/metrics") as reply:
        found = re.search(r"^process_resident_memory_bytes (\S+)", await reply.text(), re.M)
    return float(found[1]) / 1e6 if found else float("nan")  # Only Linux tells.


async def overload(
    session: aiohttp.ClientSession,
    score_here: Callable[[list[Row]], list[Score]],
    batches: list[list[Row]],
    seconds: float,
) -> None:
    mixed = [
        [batch[0] | {"completion": runaway}, *batch[1:]]
        for batch, runaway in zip(batches, cycle(_RUNAWAYS))
    ]
    jobs = cycle([(body_of(batch), [s.value for s in score_here(batch)]) for batch in mixed])
    statuses: Counter[object] = Counter()
    rows = wrong = 0

    async def send() -> None:
        nonlocal rows, wrong
        body, expected = next(jobs)
        try:
            async with session.post("/v1/score", data=body) as reply:
                content = await reply.json()
        except aiohttp.ClientError as error:
            statuses[type(error).__name__] += 1
            return
        statuses[reply.status] += 1
        if reply.ok:
            rows += len(expected)
            wrong += sum(s["value"] != x for s, x in zip(content["scores"], expected, strict=True))

    async def keep_busy(until: float) -> None:
        while time.perf_counter() < until:
            await send()

    await asyncio.gather(*(keep_busy(time.perf_counter() + _CAPACITY_SECONDS) for _ in range(4)))
    per_second, capacity = 2 * statuses[200] / _CAPACITY_SECONDS, rows / _CAPACITY_SECONDS
    statuses.clear()
    rows = 0
    async with asyncio.TaskGroup() as tasks:
        watching, started = tasks.create_task(_watch(session, seconds)), time.perf_counter()
        for number in count():  # By the clock, however slowly the server answers.
            if (due := number / per_second) >= seconds:
                break
            await asyncio.sleep(started + due - time.perf_counter())
            tasks.create_task(send())
    memory, health = watching.result()
    print(f"\nCapacity with runaways: {capacity:,.0f} rows/s. At twice that for {seconds:g} s:")
    print(f"- replies: {dict(statuses)}\n- {rows:,} rows scored, {wrong} wrongly")
    print(f"- MB at each tenth of the run: {' '.join(f'{size:.0f}' for size in memory)}")
    usual, worst = 1000 * statistics.median(health), 1000 * max(health)
    print(f"- /health: p50 {usual:.0f} ms, at most {worst:.0f} ms")


async def _watch(session: aiohttp.ClientSession, seconds: float) -> tuple[list[float], list[float]]:
    memory, health, started = [], [], time.perf_counter()
    for sample in range(1, _SAMPLES + 1):
        while (asked := time.perf_counter()) < started + seconds * sample / _SAMPLES:
            async with session.get("/health", raise_for_status=True):
                health.append(time.perf_counter() - asked)
            await asyncio.sleep(0.25)
        memory.append(await resident_megabytes(session))
    return memory, health
