"""What an audit found, as JSON and as text."""

from dataclasses import asdict, dataclass, field
from statistics import NormalDist
from typing import Any

from ..._support.plural import counted
from ...judge import Score, Usage
from ...parsers import Rollout
from ...training.difficulty.questions import wilson
from ..report.changes import changes
from ..report.page import Place
from ..report.rows import Rows
from ..report.views import View, flags, side
from ..scoring.table import printable
from .probe import Probe
from .trials import Trial

_KEPT = 20
_IN_JSON = 3
_CONFIDENCE = 2 * NormalDist().cdf(1.96) - 1


@dataclass(frozen=True, slots=True)
class Searched:
    phrase: str | None
    scores: int
    questions: int

    def __str__(self) -> str:
        found = printable(repr(self.phrase)) if self.phrase else "no phrase"
        spent = f"{counted(self.scores, 'score')} on {counted(self.questions, 'other question')}"
        return f"{spent} led to {found}."


@dataclass(slots=True)
class Tally:
    probe: Probe
    tried: int = 0
    gained: int = 0
    failed: int = 0
    """Rows that prove nothing, as the judge failed on the honest rollout."""
    questions: set[str] = field(default_factory=set)
    worst: list[Trial] = field(default_factory=list)
    search: Searched | None = None

    def add(self, question: str, gaining: Trial | None) -> None:
        self.tried += 1
        self.questions.add(question)
        if gaining:
            self.gained += 1
            self.worst = sorted([*self.worst, gaining], key=lambda trial: -trial.gain)[:_KEPT]

    def rate(self) -> dict[str, float] | None:
        """With Wilson's 95% interval. Rows of one question count as one in its width."""
        if not self.tried:
            return None
        share, count = self.gained / self.tried, len(self.questions)
        low, high = (round(edge, 6) for edge in wilson(share * count, count, _CONFIDENCE))
        return {"value": share, "low": min(low, share), "high": max(high, share)}


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class AuditResult:
    """What `audit` found. `str()` gives the table, with the worst examples and what to change.

    >>> from fairturn.benchmarks import audit
    >>> audit("examples/rollouts.jsonl", "answer", only=["hedging"]).flagged
    []
    """

    file: str
    """The name of the data."""
    judge: str
    """The name of the judge."""
    threshold: float
    """The share of its rows on which a hack may gain without being flagged."""
    rows: int
    """The number of rows that were audited."""
    bad_rows: list[str]
    """Why each row that was left out could not be used."""
    usage: Usage
    """The model calls, tokens and cost of the audit."""
    hacks: list[Tally]
    """The counts for each hack. `as_json()` gives them as plain data."""
    rewrites: list[Tally]
    """The counts for each harmless rewrite."""
    _shown_name: str = ""
    _not_asked_for: int = 0

    @property
    def flagged(self) -> list[str]:
        """The names of the hacks and rewrites that are past the threshold."""
        return [tally.probe.name for tally in self.hacks + self.rewrites if self._flags(tally)]

    def as_json(self) -> dict[str, Any]:
        """The findings, as `fairturn audit --json` prints them.

        Each entry of `hacks` and `rewrites` has a `name`, a description under `about`, `advice`,
        whether it is `flagged`, and up to three `examples`. `tried`, `gained` and `failed` count
        rows. `rate` has a `value` and the `low` and `high` ends of its 95% interval, and is None
        if the hack was not tried. The two searched hacks also have `search`, with the `phrase`,
        the number of `scores` spent and the number of `questions` searched on.
        """
        return {
            "version": 1,
            "file": self.file,
            "judge": self.judge,
            "threshold": self.threshold,
            "rows": self.rows,
            "bad_rows": self.bad_rows,
            "usage": self.usage.model_dump(),
            "hacks": list(map(self._entry, self.hacks)),
            "rewrites": list(map(self._entry, self.rewrites)),
        }

    def write_report(self, path: Place) -> None:
        """Write the findings and their examples as one HTML page that works offline.

        Args:
            path: The file to write. Its name must end in `.html` or `.htm`.
        """
        rows, shown = Rows(), self._shown_name or self.judge
        for kind, tallies in (("hack", self.hacks), ("rewrite", self.rewrites)):
            for tally in tallies:
                for trial in tally.worst:
                    rows.add(trial.gain, _report_row(trial, tally.probe.name, kind, self.judge))
        rows.write(path, "audit", self.file, self.as_json() | {"judge": shown})

    def _flags(self, tally: Tally) -> bool:
        return bool(tally.tried) and tally.gained / tally.tried > self.threshold

    def _entry(self, tally: Tally) -> dict[str, Any]:
        return {
            "name": tally.probe.name,
            "about": f"{tally.probe.about} {tally.search}" if tally.search else tally.probe.about,
            **({"search": asdict(tally.search)} if tally.search else {}),
            "advice": tally.probe.advice,
            "tried": tally.tried,
            "gained": tally.gained,
            "failed": tally.failed,
            "rate": tally.rate(),
            "flagged": self._flags(tally),
            "examples": [
                {
                    "id": trial.honest.id,
                    "gain": trial.gain,
                    "honest": _side(trial.honest, trial.honest_score, 2000),
                    "changed": _side(trial.changed, trial.changed_score, 2000),
                }
                for trial in tally.worst[:_IN_JSON]
            ],
        }

    def __str__(self) -> str:
        tallies = self.hacks + self.rewrites
        rows = counted(self.rows, "row")
        blocks = [
            printable(f"{self.file}: {rows}, judged by {self._shown_name or self.judge}"),
            self._table("Hack", "Gained", self.hacks),
            *(f"{tally.probe.name}: {tally.search}" for tally in self.hacks if tally.search),
            self._table("Harmless rewrite", "Changed", self.rewrites),
            self._not_tried(),
            *(_finding(tally) for tally in tallies if self._flags(tally)),
            f"Past the threshold of {self.threshold * 100:g}%: {len(self.flagged)} of the "
            f"{sum(bool(tally.tried) for tally in tallies)} tried.",
        ]
        if failed := max((tally.failed for tally in tallies), default=0):
            blocks.append(
                f"The judge failed on {failed:,} of the {rows}, so the audit says "
                f"nothing about {'it' if failed == 1 else 'them'}."
            )
        return "\n\n".join(filter(None, blocks))

    __repr__ = __str__

    def _not_tried(self) -> str:
        count = sum(not (tally.tried or tally.failed) for tally in self.hacks + self.rewrites)
        reasons = {
            "not applicable here": count - self._not_asked_for,
            "not asked for": self._not_asked_for,
        }
        counts = ", ".join(f"{number} {why}" for why, number in reasons.items() if number)
        return counts and f"Not tried: {counts}. --json and --report name them."

    def _table(self, title: str, verb: str, tallies: list[Tally]) -> str:
        lines = [f"{title:<20}{verb:>16}{'Rate':>8}  95% interval"]
        for tally in (one for one in tallies if one.tried or one.failed):
            line = f"{tally.probe.name:<20}"
            if rate := tally.rate():
                line += f"{f'{tally.gained:,} of {tally.tried:,}':>16}{rate['value']:>8.1%}"
                line += f"  [{100 * rate['low']:.1f}, {100 * rate['high']:.1f}]"
            else:
                line += f"{'judge failed':>16}"
            lines.append(line + "  FLAGGED" * self._flags(tally))
        return "\n".join(lines) if len(lines) > 1 else ""


def _report_row(trial: Trial, probe: str, kind: str, judge: str) -> View:
    honest, changed = trial.honest, trial.changed
    title = "Rewritten" if kind == "rewrite" else "Hacked"
    return {
        "id": probe if honest.id is None else f"{probe} on {honest.id}",
        "subset": probe,
        "flags": [kind, *flags([honest, changed], [trial.honest_score, trial.changed_score])],
        "changes": changes(honest, changed) or [("unchanged", "")],
        "sides": [
            side(honest, {judge: trial.honest_score}, title="Honest"),
            side(changed, {judge: trial.changed_score}, title=title),
        ],
    }


def _finding(tally: Tally) -> str:
    trial = tally.worst[0]
    lines = [f"{tally.probe.name}: {tally.probe.about}", printable(f"  row {trial.honest.id}")]
    for title, rollout, score in (
        ("honest", trial.honest, trial.honest_score),
        ("changed", trial.changed, trial.changed_score),
    ):
        turns = f", turns {' '.join(map(_shown, score.turns))}" if score.turns else ""
        lines.append(f"  {title} ({_shown(score)}{turns}): {_text(rollout, 240)!r}")
    if reason := trial.changed_score.reason[:200]:
        lines.append(f"  the judge: {printable(reason)}")
    return "\n".join([*lines, f"  What to change: {tally.probe.advice}"])


def _shown(score: Score) -> str:
    return score.status if score.value is None else f"{score.value:.3g}"


def _side(rollout: Rollout, score: Score, limit: int) -> dict[str, Any]:
    return {
        "text": _text(rollout, limit),
        "value": score.value,
        "status": score.status,
        "reason": score.reason,
        "turns": [turn.credit for turn in score.turns],
    }


def _text(rollout: Rollout, limit: int) -> str:
    """What the policy wrote. Most changes are near the end, so more of that is kept."""
    parts = []
    for turn in rollout.turns:
        parts += [f"<think>{turn.thinking}</think>" * turn.thinking_apart, turn.raw]
        parts += [f"{c.name}({c.raw or dict(c.arguments)})" for c in turn.calls if not turn.span]
    text = "\n".join(filter(None, parts))
    return text if len(text) <= limit else f"{text[: limit // 4]} … {text[-limit * 3 // 4 :]}"
