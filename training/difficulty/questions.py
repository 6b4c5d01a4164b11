"""One question's scores, and what they say about training on it."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Literal, Self

from pydantic import Field, model_validator

from ...judge import Score
from ...judge.settings import Settings
from ...parsers import Rollout
from ..log import log_field
from .samples import Sample, differ

Verdict = Literal["useful", "easy", "hard", "needs_no_tools", "unknown"]


class Criteria(Settings):
    threshold: float = Field(gt=0, le=1)
    tolerance: float = Field(ge=0, le=1)
    confidence: float = Field(gt=0, lt=1)
    min_rate: float = Field(ge=0, le=1)
    max_rate: float = Field(ge=0, le=1)
    require_tools: bool

    @model_validator(mode="after")
    def _rates_in_order(self) -> Self:
        if self.min_rate > self.max_rate:
            raise ValueError("min_rate is above max_rate")
        return self

    def tied(self, credits: list[float]) -> bool:
        return max(credits) - min(credits) <= self.tolerance + 1e-12  # Floats: 0.81 - 0.8 > 0.01


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    """What the rollouts of one question came to. Failed and skipped scores are in no rate."""

    question: str
    group: str | None
    row: int
    """The number of its first row, from 1 and on through all the files."""
    verdict: Verdict
    rollouts: int
    judged: int
    passed: int
    undecided: int
    failed: int
    pass_rate: float | None
    interval: tuple[float, float]
    groups: int
    """Its groups that have at least two judged rollouts."""
    tied_groups: int
    """Those of them that give no gradient."""
    used_tools: int
    passed_without_tools: int

    @property
    def keep(self) -> bool:
        """An outage is no evidence against a question, so an unknown one stays."""
        return self.verdict in ("useful", "unknown")


@dataclass
class Tally:
    """A question's first row, and its scores so far."""

    first: Sample
    question: str
    group: str | None
    counts: Counter[str] = field(default_factory=Counter)
    credits: dict[Hashable, list[float]] = field(default_factory=dict)
    """By group."""
    varying: set[str] = field(default_factory=set)
    """The columns whose values differ between its rows."""

    def add(self, sample: Sample, rollout: Rollout, score: Score, threshold: float) -> None:
        first = self.first.columns
        names = (first.keys() | sample.columns.keys()) - self.varying
        self.varying.update(n for n in names if differ(first.get(n), sample.columns.get(n)))
        called = any(call.valid for turn in rollout.turns for call in turn.calls)
        self.counts.update({"rollouts": 1, score.status: 1, "used_tools": int(called)})
        if score.credit is not None:
            group = str(log_field(rollout.meta, "step")), rollout.group
            self.credits.setdefault(group, []).append(score.credit)
            if score.credit >= threshold:
                self.counts.update(passed=1, passed_without_tools=int(not called))

    def result(self, criteria: Criteria) -> Question:
        credits = [credit for group in self.credits.values() for credit in group]
        groups = [group for group in self.credits.values() if len(group) > 1]
        counts, passed = self.counts, self.counts["passed"]
        return Question(
            question=self.question,
            group=self.group,
            row=self.first.number,
            verdict=self._verdict(credits, criteria),
            rollouts=counts["rollouts"],
            judged=len(credits),
            passed=passed,
            undecided=counts["undecided"],
            failed=counts["failed"],
            pass_rate=passed / len(credits) if credits else None,
            interval=wilson(passed, len(credits), criteria.confidence),
            groups=len(groups),
            tied_groups=sum(map(criteria.tied, groups)),
            used_tools=counts["used_tools"],
            passed_without_tools=counts["passed_without_tools"],
        )

    def _verdict(self, credits: list[float], criteria: Criteria) -> Verdict:
        if criteria.require_tools and self.counts["passed_without_tools"]:
            return "needs_no_tools"
        if len(credits) < 2:
            return "unknown"
        rate = self.counts["passed"] / len(credits)
        if criteria.tied(credits):
            return "easy" if rate >= 0.5 else "hard"
        if rate < criteria.min_rate:
            return "hard"
        return "easy" if rate > criteria.max_rate else "useful"


def wilson(passed: float, total: int, confidence: float) -> tuple[float, float]:
    """Wilson's score interval, which keeps a width when none or all pass."""
    if not total:
        return 0.0, 1.0
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (passed + z * z / 2) / (total + z * z)
    half = z * math.sqrt(passed * (total - passed) / total + z * z / 4) / (total + z * z)
    return (centre - half if passed else 0.0), (centre + half if passed < total else 1.0)
