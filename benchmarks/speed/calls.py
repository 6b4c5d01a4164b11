"""The `reference` judge against a bare OpenAI client, on a loopback server in another process."""

import argparse
import asyncio
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

import openai

from ...judge import load
from ...parsers import Rollout, read_rollout

ROLLOUTS, CONCURRENCY, LATENCY = 4096, 256, 2.0
_WORKING = "Add the tens, then the units, and carry where the sum passes nine. " * 12


def _rollouts(count: int, start: int) -> list[Rollout]:
    """All different, so that none is merged with another."""
    return [
        read_rollout(f"What is {n} + 1?", f"{_WORKING}So it is {n + 1}.", reference=str(n + 1))
        for n in range(start, start + count)
    ]


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and of CPU in all this process's threads."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def _ours(url: str, cache: str, rollouts: Sequence[Rollout], calls: int) -> tuple[float, float]:
    spec = {"type": "reference", "model": "openai/loopback", "base_url": url, "cache": cache}
    judge, scores = load(spec | {"concurrency": CONCURRENCY}), []
    seconds = _timed(lambda: scores.extend(judge.run(rollouts)))
    if any(score.value != 1 for score in scores) or sum(s.usage.calls for s in scores) != calls:
        raise RuntimeError("the judge did not make the calls that were to be timed")
    return seconds


def _bare(url: str, rollouts: Sequence[Rollout]) -> tuple[float, float]:
    """Bounded like ours: with thousands of requests queued, its pool would cost far more."""
    chats: list[Any] = [[{"role": "user", "content": r.question + r.final_text}] for r in rollouts]

    async def gather() -> None:
        slots = asyncio.Semaphore(CONCURRENCY)
        async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:

            async def one(messages: Any) -> None:
                async with slots:
                    await client.chat.completions.create(model="loopback", messages=messages)

            await asyncio.gather(*map(one, chats))

    return _timed(lambda: asyncio.run(gather()))


def _measure(address: str, cache: str, skip_latency: bool) -> bool:
    quick, warm_up, batch = f"{address}/0", _rollouts(8, 10**6), _rollouts(ROLLOUTS, 0)
    _bare(quick, warm_up)
    _ours(quick, cache, warm_up, len(warm_up))
    runs = {
        "bare AsyncOpenAI": _bare(quick, batch),
        "fairturn": _ours(quick, cache, batch, ROLLOUTS),
        "fairturn, cached": _ours(quick, cache, _rollouts(ROLLOUTS, 0), 0),
    }
    for name, (wall, cpu) in runs.items():
        print(f"{name:18} {1000 * cpu / ROLLOUTS:6.3f} ms CPU per request, {wall:6.2f} s in all")
    bare, ours, cached = (cpu for _, cpu in runs.values())
    print(f"CPU against bare: {ours / bare:.2f} (target: at most 1)")
    print(f"cached: {bare / cached:.1f} times as fast as bare (target: at least 10)")
    met = ours <= bare and bare >= 10 * cached
    if not skip_latency:
        wall, _ = _ours(f"{address}/{LATENCY}", cache, _rollouts(ROLLOUTS, 0), ROLLOUTS)
        share = ROLLOUTS / CONCURRENCY * LATENCY / wall
        print(f"{LATENCY:g} s latency: {wall:.1f} s, {share:.1%} of the ideal rate (target: 97%)")
        met &= share >= 0.97
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip-latency", action="store_true", help="leave out the slow run")
    args = parser.parse_args()
    command = [sys.executable, "-m", f"{__package__}.loopback"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server,
        tempfile.TemporaryDirectory() as cache,
    ):
        assert server.stdout is not None
        address = f"http://127.0.0.1:{int(server.stdout.readline())}"
        return 0 if _measure(address, cache, args.skip_latency) else 1


if __name__ == "__main__":
    sys.exit(main())
