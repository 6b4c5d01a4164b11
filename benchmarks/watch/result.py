"""What `watch_log` found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._support.plural import counted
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
    """What `watch_log` found. `str()` gives the text that `fairturn watch` prints."""

    name: str
    """The name of the log."""
    _summary: dict[str, Any] = field(repr=False)
    _examples: Callable[[], Iterator[Example]] = field(repr=False, compare=False)

    @property
    def alarms(self) -> list[dict[str, Any]]:
        """The alarms. Each has a `kind`, a `message`, the `step` where it began, and `evidence`."""
        return self._summary["alarms"]

    @property
    def rising(self) -> list[dict[str, Any]]:
        """The phrases that the policy uses more and more, the strongest first.

        Each has the `phrase`, `similar` phrases, the step at which it `took_off`, its share of the
        rollouts `before` and `after`, its `shares` by step, a `p_value`, its `advantage` within
        groups, the part of the reward that it is `paid_by`, and `examples`.
        """
        return self._summary["rising"]

    def as_json(self) -> dict[str, Any]:
        """The findings, as `fairturn watch --json` prints them.

        Besides `alarms` and `rising`, it has `notes`, which are sentences worth a look, and the
        figures of each step under `steps` and `evaluation`. `second_judge` has that judge's
        `name`, how many rollouts it `scored` and `failed` on, and its largest `disagreements` with
        the reward. `rollouts` and `unread` are counts, and `bad_rows` names the first 100 rows
        that could not be read.
        """
        return self._summary

    def write_report(self, path: Place) -> None:
        """Write the alarms, charts and examples as one HTML page that works offline.

        Args:
            path: The file to write. Its name must end in `.html` or `.htm`.
        """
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
            f"The log has {counted(reader.unstepped, 'rollout')} with no step, so about every "
            f"{reader.window:,} in its order count as one."
        )
    if training.width > 1:
        notes.append(f"The run is long, so the figures join every {training.width:,} steps.")
    if second is not None and second.problem:
        missing = counted(second.failed + second.refused, "rollout")
        notes.append(f"The second judge gave {missing} no score: {second.problem}")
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
