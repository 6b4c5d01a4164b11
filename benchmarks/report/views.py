"""Rollouts and scores in the shape that the page's script draws."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...judge import Score
from ...parsers import Rollout, ToolCall, Turn
from .gold_rows import gold_row

View = dict[str, Any]

_CALL_FIELDS = ("name", "arguments", "result", "is_error")


def side(
    rollout: Rollout | None,
    scores: Mapping[str, Score],
    *,
    title: str = "",
    label: float | None = None,
    turn_labels: Sequence[float | None] = (),
    advantage: float | None = None,
    turn_advantages: Sequence[float | None] = (),
) -> View:
    """One rollout of a row, with each judge's score. A row that could not be read has none."""
    gold, rollout = rollout and gold_row(rollout), rollout or Rollout()
    return {
        "gold": gold,
        "title": title,
        "label": label,
        "turn_labels": turn_labels,
        "advantage": advantage,
        "turn_advantages": turn_advantages,
        "prompt": [{"role": message.role, "text": message.text} for message in rollout.prompt],
        "references": rollout.references,
        "truncated": rollout.truncated or None,
        "turns": [_turn(turn, rollout) for turn in rollout.turns],
        "scores": _named(scores),
    }


def flags(rollouts: Iterable[Rollout | None], scores: Iterable[Score]) -> list[str]:
    """What the page can filter any kind of row by."""
    statuses = {one.status for score in scores for one in (score, *score.turns)}
    found = [status for status in ("failed", "undecided") if status in statuses]
    turns = (turn for rollout in rollouts if rollout for turn in rollout.turns)
    if any(not result.trusted for turn in turns for result in turn.results):
        found.append("untrusted")
    return found


def _turn(turn: Turn, rollout: Rollout) -> View:
    # If it is unknown which parts the environment wrote, a result may not be forged at all.
    untrusted = "unverified" if rollout.provenance_unknown else "forged"
    return {
        "thinking": turn.thinking,
        "text": turn.text,
        "calls": list(map(_call, turn.calls)),
        "results": [
            {"text": r.text, "trust": "trusted" if r.trusted else untrusted, "error": r.is_error}
            for r in turn.results
        ],
        "reply": turn.reply,
        "defects": turn.defects,
        "raw": turn.raw if turn.raw.strip() != turn.text.strip() else None,
    }


def _call(call: ToolCall) -> View:
    arguments = _as_fields(call.arguments) if call.valid else call.raw
    return {"name": call.name, "arguments": arguments, "error": call.error}


def _named(scores: Mapping[str, Score]) -> list[View]:
    return [{"name": name, **_score(score)} for name, score in scores.items()]


def _score(score: Score) -> View:
    details = dict(score.details)
    trace = details.pop("trace") if _is_trace(details.get("trace")) else []
    thinking = details.pop("thinking") if isinstance(details.get("thinking"), str) else None
    return {
        "value": score.value,
        "status": None if score.status == "scored" else score.status,
        "reason": score.reason,
        "thinking": thinking,
        "turns": list(map(_score, score.turns)),
        "parts": _named(score.parts),
        "trace": list(map(_step, trace)),
        "details": _as_fields(details) if details else None,
    }


def _is_trace(value: Any) -> bool:
    """A user's judge may keep anything under that name, which is then shown as it is."""
    return isinstance(value, list) and all(
        isinstance(step, dict)
        and step.keys() == {"text", "thinking", "calls"}
        and isinstance(step["calls"], list)
        and all(isinstance(c, dict) and c.keys() == set(_CALL_FIELDS) for c in step["calls"])
        for step in value
    )


def _step(step: View) -> View:
    calls = [
        {key: bool(call[key]) if key == "is_error" else str(call[key]) for key in _CALL_FIELDS}
        for call in step["calls"]
    ]
    return {"text": str(step["text"]), "thinking": str(step["thinking"]), "calls": calls}


def _as_fields(values: Mapping[Any, Any]) -> str:
    """JSON, unless its escapes would hide the code or LaTeX in a text."""
    if not any(isinstance(v, str) and {"\n", "\\", '"'} & set(v) for v in values.values()):
        return _as_text(dict(values))
    texts = {k: v if isinstance(v, str) else _as_text(v) for k, v in values.items()}
    return "\n".join(f"{k}:\n{v}" if "\n" in v else f"{k}: {v}" for k, v in texts.items())


def _as_text(value: Any) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, default=str)
        return (
            text
            if len(text) < 100
            else json.dumps(value, ensure_ascii=False, default=str, indent=2)
        )
    except (TypeError, ValueError):  # Keys that JSON has no form for, or a cycle.
        return repr(value)
    except RecursionError:
        return "[nested too deeply to show]"
