"""The verdict cache in Redis, with a copy on disk of all that this machine has seen.

A machine's own copy comes first. When Redis returns from an outage, each process sends it up to
10,000 new verdicts, and any other when it is next used.
"""

import asyncio
import json
import math
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..store.cache import VerdictCache
from .client import PREFIX, digest
from .connection import Connection

EVERY_MODEL = "*"
AT_ONCE = 500
"""Keys in one exchange, so that none comes near the time-out."""

_KEEP_SECONDS = 30 * 24 * 3600
"""With an expiry, `volatile-lru` evicts verdicts and never what was spent."""
_MOST_UNSENT = 10_000
_GATHER_SECONDS = 0.1


def space_of(folder: Path | None) -> str:
    """What a cache's keys start with. The usual cache is one, wherever each machine keeps it."""
    return f"{PREFIX}cache:{'usual' if folder is None else digest(str(folder.resolve()))}:"


def read_entry(text: str | None) -> dict[str, Any] | None:
    """None if it is damaged."""
    try:
        entry = json.loads(text or "")
    except (ValueError, RecursionError):
        return None
    if not (isinstance(entry, dict) and isinstance(entry.get("model"), str)):
        return None
    return entry if isinstance(entry.setdefault("stored", 0), int | float) else None


class SharedCache:
    """The disk's copy comes first, so that no fault of Redis can change a verdict."""

    def __init__(self, redis: Connection, space: str, disk: VerdictCache) -> None:
        self._redis, self._space, self._disk = redis, space, disk
        self._cleared: dict[str, float] = {}
        """When each model's entries were last cleared, which voids older copies on any disk."""
        self._unsent: deque[tuple[str, str]] = deque(maxlen=_MOST_UNSENT)
        self._sending = asyncio.Lock()
        self._soon: asyncio.Task[None] | None = None
        redis.each_second(self._send)

    async def get_many(self, keys: Sequence[str]) -> dict[str, str]:
        own, theirs = await asyncio.gather(self._disk.get_many(keys), self._fetch(keys))
        found = {}
        for key in keys:
            if self._usable(text := own.get(key, "")):
                found[key] = text
                if key in theirs and theirs[key] != text and not self._usable(theirs[key]):
                    self._share(key, text)
            elif self._usable(text := theirs.get(key, "")):
                found[key] = text
                self._disk.put(key, text)
        if any(own.get(key) != text for key, text in found.items()):
            await self._disk.flush()
        return found

    def put(self, key: str, text: str) -> None:
        text = json.dumps(json.loads(text) | {"stored": self._redis.now()})
        self._disk.put(key, text)
        self._share(key, text)

    async def flush(self) -> None:
        await asyncio.gather(self._disk.flush(), asyncio.shield(self._send()))

    def _usable(self, text: str) -> bool:
        if (entry := read_entry(text)) is None:
            return False
        cleared = (self._cleared.get(name, -math.inf) for name in (EVERY_MODEL, entry["model"]))
        return entry["stored"] > max(cleared)

    async def _fetch(self, keys: Sequence[str]) -> dict[str, str]:
        """What Redis holds for each key that it could be asked about: "" for nothing."""
        found = {}
        for start in range(0, len(keys), AT_ONCE):
            some = keys[start : start + AT_ONCE]
            if (answer := await self._redis.read(partial(self._read, some))) is None:
                break
            texts, cleared = answer
            found |= {key: text or "" for key, text in zip(some, texts, strict=True)}
            for model, when in cleared.items():
                with suppress(ValueError):
                    if math.isfinite(float(when)):
                        self._cleared[model] = max(self._cleared.get(model, 0), float(when))
        return found

    def _read(self, keys: Sequence[str], client: Any) -> tuple[list[str | None], Mapping[str, str]]:
        pipeline = client.pipeline(transaction=False)
        pipeline.mget([f"{self._space}verdict:{key}" for key in keys])
        texts, cleared = pipeline.hgetall(f"{self._space}cleared").execute(raise_on_error=False)
        if isinstance(texts, Exception):
            raise texts
        return texts, cleared if isinstance(cleared, dict) else {}

    def _share(self, key: str, text: str) -> None:
        self._unsent.append((key, text))
        if self._soon is None or self._soon.done():
            self._soon = asyncio.create_task(self._send(_GATHER_SECONDS))

    async def _send(self, delay: float = 0) -> None:
        await asyncio.sleep(delay)
        async with self._sending:
            while self._unsent and self._redis.writable:
                some = [self._unsent.popleft() for _ in range(min(len(self._unsent), AT_ONCE))]
                if await self._redis.write(partial(self._write, some)) is None:
                    self._unsent.extendleft(reversed(some))
                    return  # As Python exits, the connection refuses at once and is still writable.

    def _write(self, entries: Sequence[tuple[str, str]], client: Any) -> object:
        pipeline = client.pipeline(transaction=False)
        for key, text in entries:
            pipeline.set(f"{self._space}verdict:{key}", text, ex=_KEEP_SECONDS)
        return pipeline.execute()
