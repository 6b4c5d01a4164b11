"""What came of putting one case to a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..calls.batch import Outcome
from ..fence import sendable
from ..score import Score, Status, Usage
from .prompts import Case

_SHOWN = 1000
_NO_VERDICT = {
    "truncated": "the judge's reply was cut off",
    "refused": "the judge refused to grade it",
    "overflow": "it does not fit in the judge's context (max_chars can shorten it)",
    "tools": "the judge called a tool instead of giving a verdict",
}


@dataclass(slots=True)
class Ruling:
    status: Status
    usage: Usage
    details: dict[str, Any]
    why_not: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)
    probabilities: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    is_outage: bool = False
    """Whether no other request would have got a reply either."""

    def reason(self, name: str = "reason") -> str:
        return sendable(self.fields.get(name, "")[:_SHOWN])

    def odds(self, name: str) -> Mapping[str, float]:
        """How likely each label was. Without probabilities, the one given is certain."""
        return self.probabilities.get(name) or {self.fields[name]: 1.0}

    def chance(self, name: str, label: str) -> float:
        return min(1.0, self.odds(name).get(label, 0.0))

    def no_verdict(self, **fields: Any) -> Score:
        return Score(status=self.status, reason=self.why_not, **fields)


def read_ruling(model: str, case: Case, outcome: Outcome, probabilities: bool) -> Ruling:
    reply, usage, details = outcome.reply, outcome.usage, dict(outcome.details or {})
    if reply is None and outcome.ours:
        why_not = f"{model}: {outcome.cause}"
        return Ruling("failed", usage, details, why_not, is_outage=not outcome.is_garbled)
    if outcome.is_unsent:
        return Ruling("undecided", usage, details, outcome.cause)
    if reply is None:
        return Ruling("undecided", usage, details, f"{outcome.cause}, while other calls succeed")
    if reply.thinking:
        details["thinking"] = sendable(reply.thinking)
    if reply.stop != "done":
        return Ruling("undecided", usage, details, _NO_VERDICT[reply.stop])
    # A rollout can steer the judge's tools to a page that holds a verdict. Under a schema, the
    # loop already ends on a reply that quotes nothing.
    steps = () if case.form.schema else details.get("trace", ())
    results = [call["result"] for step in steps for call in step["calls"]]
    if (fields := case.form.read(reply.text, "\n".join([case.untrusted, *results]))) is None:
        details["reply"] = sendable(reply.text[:_SHOWN])
        return Ruling("undecided", usage, details, "the judge's reply holds no verdict of its own")
    for name, scale in case.form.scales.items():
        if scale.value(fields[name]) is None:
            details |= {
                "reply": sendable(reply.text[:_SHOWN]),
                "grade": sendable(fields[name][:80]),
            }
            why_not = f"the judge's {name}, {details['grade']!r}, is outside the scale"
            return Ruling("undecided", usage, details, why_not)
    odds = (reply.probabilities or {}) if probabilities else {}
    if odds:
        details["probabilities"] = odds
    return Ruling("scored", usage, details, fields=fields, probabilities=odds)
