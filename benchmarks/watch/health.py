"""The run's figures by step."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...judge.groups import group_key
from .entries import MOST_PARTS, Entry, number

MOST_STEPS = 2000
"""Past it, neighbouring steps are joined, so that memory is bounded."""

PART, FAILED, UNDECIDED = "parts/", "failed/", "undecided/"
_TIE = 1e-9
_FULL_MARKS, _ROUNDING, _ENDING_CHARS = 0.9, 0.05, 500
_MARKED_NUMBER = re.compile(r"(?:\\boxed\{|<answer>)\s*+(-?\d{1,15}(?:\.\d+)?)\s*+(?:\}|</answer>)")

Values = Mapping[str, Sequence[float]]
"""One group's values of each figure."""


@dataclass(slots=True)
class Tally:
    """A figure's sums over rollouts, and over the means of groups, which are the evidence."""

    count: int = 0
    total: float = 0.0
    groups: int = 0
    means: float = 0.0
    squares: float = 0.0

    def add(self, values: Sequence[float]) -> None:
        count, total = len(values), sum(values)
        mean = total / count
        self.count += count
        self.total += total
        self.groups += 1
        self.means += mean
        self.squares += mean * mean

    def join(self, other: "Tally") -> None:
        self.count += other.count
        self.total += other.total
        self.groups += other.groups
        self.means += other.means
        self.squares += other.squares

    @property
    def mean(self) -> float:
        return self.total / self.count


Series = list[tuple[int, Tally]]


class Health:
    """Of training, or of evaluation."""

    def __init__(self) -> None:
        self.width = 1
        self.last_step = 0
        self.highest_credit = 0.0
        self.parts: dict[str, None] = {}
        self._steps: dict[int, defaultdict[str, Tally]] = {}
        self._previous: Entry | None = None

    def add_group(self, group: Sequence[Entry]) -> None:
        values: defaultdict[str, list[float]] = defaultdict(list)
        for entry in group:
            for name, value in self._figures(entry):
                values[name].append(value)
        if (is_tied := gives_no_gradient(group)) is not None:
            values["no_gradient"].append(is_tied)
        if len(group) > 1 and len(group[0].rollout.references) < 2:
            values["any_answer"].append(self._pays_rival_answers(group))
        first, other = group[0], self._previous
        if other is not None and group_key(other.rollout) != group_key(first.rollout):
            values["same_reply"] = [entry.text == other.text for entry in group]
        self._previous = first
        self.add(first.step, values)

    def _pays_rival_answers(self, group: Sequence[Entry]) -> bool:
        """Two numbers cannot both be right. Other answers are left alone, as they may be equal."""
        answers = []
        for entry in group:
            if (credit := entry.credit or 0) >= _FULL_MARKS:
                self.highest_credit = max(self.highest_credit, credit)
                marked = _MARKED_NUMBER.findall(entry.text[-_ENDING_CHARS:])
                answers += map(float, marked if len(marked) == 1 else ())
        return bool(answers) and not math.isclose(min(answers), max(answers), rel_tol=_ROUNDING)

    def _figures(self, entry: Entry) -> Iterator[tuple[str, float]]:
        rollout = entry.rollout
        yield "characters", len(entry.text)
        yield "cut_off", rollout.truncated
        yield "turns", len(rollout.turns)
        yield "calls", sum([len(turn.calls) for turn in rollout.turns])
        if rollout.tokens is not None and (tokens := number(rollout.tokens)) is not None:
            yield "tokens", tokens
        if entry.reward is not None:
            yield "reward", entry.reward
        if isinstance(usage := entry.score.get("usage"), dict):
            if (cost := number(usage.get("cost", 0))) is not None:
                yield "cost", cost
        for path, status in entry.statuses.items():
            if not path:
                yield "failed", status == "failed"
                yield "undecided", status == "undecided"
            elif path in self.parts or len(self.parts) < MOST_PARTS:
                self.parts[path] = None
                yield FAILED + path, status == "failed"
                yield UNDECIDED + path, status == "undecided"
                if path in entry.parts:
                    yield PART + path, entry.parts[path]

    def add(self, step: int, values: Values) -> None:
        self.last_step = max(self.last_step, step)
        tallies = self._tallies(step)
        for name, some in values.items():
            if some:
                tallies[name].add(some)
        while len(self._steps) > MOST_STEPS:
            self._widen()

    def _tallies(self, step: int) -> defaultdict[str, Tally]:
        return self._steps.setdefault(step - step % self.width, defaultdict(Tally))

    def _widen(self) -> None:
        narrow, self._steps, self.width = self._steps, {}, 2 * self.width
        for step, tallies in narrow.items():
            wide = self._tallies(step)
            for name, tally in tallies.items():
                wide[name].join(tally)

    def series(self, name: str) -> Series:
        return [(step, own[name]) for step, own in sorted(self._steps.items()) if name in own]

    def as_json(self) -> list[dict[str, Any]]:
        return [_step_json(step, tallies) for step, tallies in sorted(self._steps.items())]


def _step_json(step: int, tallies: Mapping[str, Tally]) -> dict[str, Any]:
    size = tallies["characters"]
    found: dict[str, Any] = {"step": step, "rollouts": size.count, "groups": size.groups}
    parts: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for name, tally in tallies.items():
        kind, slash, path = name.partition("/")
        if slash:
            parts[path]["mean" if kind + slash == PART else kind] = tally.mean
        else:
            found[name] = tally.total if name == "cost" else tally.mean
    return found | {"parts": dict(parts)}


def gives_no_gradient(group: Sequence[Entry]) -> bool | None:
    """Turns may have advantages where the rewards tie."""
    rewards = [entry.reward for entry in group if entry.reward is not None]
    if len(rewards) < 2:
        return None
    if max(rewards) - min(rewards) > _TIE:
        return False
    advantages = (one for entry in group for one in (entry.advantage, *entry.turn_advantages))
    return not any(abs(advantage or 0) > _TIE for advantage in advantages)
