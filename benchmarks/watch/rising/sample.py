"""A bounded sample of a run, drawn by question so that groups stay whole."""

import heapq
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from hashlib import blake2b

MAX_BYTES = 64_000_000
MAX_TEXT = 32_000
MAX_PROMPT = 4_000
MAX_ROLLOUTS_PER_VISIT = 128
_OVERHEAD = 400  # Bytes of a Sample without its text.


@dataclass(frozen=True, slots=True)
class Sample:
    """One training rollout. With `prompt`, words that new questions bring are set aside."""

    id: str
    step: int
    question: str
    group: str | None
    text: str
    reward: float | None
    parts: Mapping[str, float]
    prompt: str = ""


@dataclass(slots=True)
class Visit:
    """The rollouts of one question at one step: one piece of evidence."""

    step: int
    question: str
    prompt: str
    samples: list[Sample] = field(default_factory=list)
    size: int = 0


class Reservoir:
    """Keeps the visits with the lowest hashes that fit, whatever order they come in."""

    def __init__(self, max_bytes: int) -> None:
        self._room = max_bytes
        self._visits: dict[int, Visit] = {}
        self._highest: list[int] = []
        self._limit = 1 << 64

    def add(self, sample: Sample) -> None:
        name = _encode(f"{sample.step} {sample.question}")
        key = int.from_bytes(blake2b(name, digest_size=8).digest(), "big")
        if key >= self._limit:
            return
        visit = self._visits.get(key)
        size = _OVERHEAD + 60 * len(sample.parts)
        if visit is None:
            prompt = _shorten(sample.prompt, MAX_PROMPT)
            visit = self._visits[key] = Visit(sample.step, sample.question, prompt)
            heapq.heappush(self._highest, -key)
            size += _OVERHEAD + len(_encode(prompt)) + len(name)
        if len(visit.samples) == MAX_ROLLOUTS_PER_VISIT:
            return
        text = _shorten(sample.text, MAX_TEXT)
        visit.samples.append(
            replace(sample, text=text, question=visit.question, prompt=visit.prompt)
        )
        size += max(len(_encode(text)), sys.getsizeof(text))
        visit.size += size
        self._room -= size
        while self._room < 0:
            self._limit = -heapq.heappop(self._highest)
            self._room += self._visits.pop(self._limit).size

    def visits(self) -> list[Visit]:
        """In order of step."""
        return sorted(self._visits.values(), key=lambda visit: (visit.step, visit.question))


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}\n…\n{text[-limit // 2 :]}"
