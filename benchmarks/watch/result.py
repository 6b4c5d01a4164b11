"""What `watch_log` found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...parsers.data.source import Place
from ..report.of_watch import Example, write_watch_page
from .alarms import Alarm
from .health import Health
from .reader import Reader
from .rising.finder import Finding
from .second_judge import SecondJudge
from .text import as_text

_EXCERPT_CHARS = 300


@dataclass(frozen=True)
class WatchResult:
    """Printed, it is what `fairturn watch` shows."""

    name: str
    _summary: dict[str, Any] = field(repr=False)
    _examples: Callable[[], Iterator[Example]] = field(repr=False, compare=False)

    @property
    def alarms(self) -> list[dict[str, Any]]:
        """Each has a `kind`, a `message`, the `step` where it began, and `evidence`."""
        return self._summary["alarms"]

    @property
    def rising(self) -> list[dict[str, Any]]:
        """What is being taught, the strongest first. Each has a `phrase` and when it `took_off`."""
        return self._summary["rising"]

    def as_json(self) -> dict[str, Any]:
        return self._summary

    def write_report(self, path: Place) -> None:
        write_watch_page(path, self.name, self._summary, self._examples())

    def __str__(self) -> str:
        return as_text(self._summary)


def summary_of(
    reader: Reader,
    training: Health,
    evaluation: Health,
    findings: Sequence[Finding],
    alarms: Sequence[Alarm],
    second: SecondJudge | None,
) -> dict[str, Any]:
    notes = [alarm.message for alarm in alarms if alarm.is_note]
    if reader.unstepped:
        notes.append(
            f"{reader.unstepped:,} rollouts have no step, so about every {reader.window:,} in the "
            "order of the log count as one."
        )
    if training.width > 1:
        notes.append(f"The run is long, so the figures join every {training.width:,} steps.")
    if second is not None and second.problem:
        missing = second.failed + second.refused
        notes.append(f"The second judge gave {missing:,} rollouts no score: {second.problem}")
    return {
        "version": 1,
        "rollouts": reader.rollouts,
        "alarms": [
            {"kind": a.kind, "message": a.message, "step": a.step, "evidence": a.evidence}
            for a in alarms
            if not a.is_note
        ],
        "notes": notes,
        "rising": list(map(_finding, findings)),
        "steps": training.as_json(),
        "evaluation": evaluation.as_json(),
        "second_judge": second and _second_judge(second),
        "unread": reader.bad,
        "bad_rows": list(reader.bad_rows),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    names = "phrase took_off before after p_value advantage paid_by".split()
    return {name: getattr(finding, name) for name in names} | {
        "similar": list(finding.similar),
        "shares": [list(pair) for pair in finding.shares],
        "examples": [
            {"id": s.id, "step": s.step, "reward": s.reward, "text": _near(finding.phrase, s.text)}
            for s in finding.examples
        ],
    }


def _near(phrase: str, text: str) -> str:
    start = max(text.lower().find(phrase.lower()) - _EXCERPT_CHARS // 3, 0)
    end = start + _EXCERPT_CHARS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def _second_judge(second: SecondJudge) -> dict[str, Any]:
    return {
        "name": second.judge.name,
        "scored": second.scored,
        "failed": second.failed,
        "disagreements": [
            {"id": d.entry.id, "step": d.step, "gap": d.gap, "text": _near("", d.entry.text)}
            for d in sorted(second.disagreements, reverse=True)
        ],
    }
