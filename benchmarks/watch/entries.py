"""One row of a log as a rollout, with its step and what it was paid."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..._support.warn import warn_once
from ...parsers import DataError, Rollout, Turn, read_rollout
from ...parsers.data.cells import cell, decoded, label, rollout_arguments
from ...parsers.data.columns import as_spelt, column_value
from ...parsers.data.layout import Layout
from ...parsers.data.record import Record
from ...training.log import is_evaluation, log_field

MOST_PARTS = 50
_DECIMAL_COMMA = re.compile(r"\s*[-+]?(?![1-9]\d{0,2},\d{3}\s*$)\d+,\d+(?:[eE][-+]?\d+)?\s*")


@dataclass(slots=True)
class Entry:
    """It is filled from named columns alone, so `label` and `meta` are never evidence."""

    id: str
    step: int
    evaluation: bool
    rollout: Rollout
    text: str
    reward: float | None
    score: Mapping[str, Any]
    """The logged `Score`, as JSON. Empty if there is none."""
    parts: dict[str, float]
    statuses: dict[str, str]
    """Of each part, and under "" of the whole score."""
    record: Record
    layout: Layout

    @property
    def credit(self) -> float | None:
        """What a second judge's score is compared with."""
        own = credit_of(self.score)
        return self.reward if own is None and self.statuses.get("") != "failed" else own

    @property
    def advantage(self) -> float | None:
        return number(log_field(self.record.values, "advantage"))

    @property
    def turn_advantages(self) -> list[float | None]:
        given = decoded(log_field(self.record.values, "turn_advantages"))
        return list(map(number, given)) if isinstance(given, list) else []


def read_entry(
    record: Record, layout: Layout, step: int, reward_column: str | None, trust_inline: bool
) -> Entry:
    values = record.values
    name = (
        label(log_field(values, "rollout_id")) or label(cell(record, layout, "id")) or record.place
    )
    rollout = read_rollout(**rollout_arguments(record, layout), id=name, trust_inline=trust_inline)
    given = decoded(named_value(values, "score"))
    score = given if isinstance(given, dict) else {}
    if reward_column is not None:
        reward = _reward(named_value(values, reward_column))
    elif (column := as_spelt(values, "reward")) in values:
        reward = _reward(values[column])
    else:
        reward = credit_of(score) if score else _reward(given)
    parts: dict[str, float] = {}
    statuses = {"": _status(score)} if score else {}
    judge = values.get("judge") if "version" in values else None  # A server may have several.
    inner = {judge: score} if isinstance(judge, str) else score.get("parts")
    for path, part in _walk(inner, score.get("turns") if judge is None else None, ""):
        if len(statuses) <= MOST_PARTS or path in statuses:
            statuses[path] = _status(part)
            if (credit := credit_of(part)) is not None:
                parts[path] = credit
    evaluation = is_evaluation(values)
    text = "\n".join(map(_written, rollout.uncut().turns))
    return Entry(
        name, step, evaluation, rollout, text, reward, score, parts, statuses, record, layout
    )


def named_value(values: Mapping[str, Any], name: str) -> Any:
    """Like the other columns, `global_step` may be spelt `Global Step`."""
    return column_value(values, as_spelt(values, name))


def _reward(value: Any) -> float | None:
    """A spreadsheet may write 0,5. In 1,250 the comma could mean either thing."""
    if not isinstance(value, str):
        return number(value)
    found = number(value.replace(",", ".") if _DECIMAL_COMMA.fullmatch(value) else value)
    if found is None and value.strip().lower() not in ("", "nan"):
        message = f"The reward {value!r:.40} is not a plain number. No figure counts such rewards."
        warn_once(message, "unread reward")
    return found


def number(value: Any) -> float | None:
    """Also one that a table spells out. Numbers too large to square are none."""
    if not isinstance(value, int | float | str):
        return None
    try:
        found = float(value)
    except (ValueError, OverflowError):
        return None
    return found if abs(found) < 1e100 else None


def read_step(value: Any) -> int | None:
    if type(value) is int and 0 <= value < 2**53:
        return value
    if label(value) is None:
        return None
    found = None if isinstance(value, bool) else number(value)
    if found is None or not 0 <= found < 2**53 or found != math.floor(found):
        raise DataError(f"the step must be a whole number from 0, got {value!r:.40}")
    return int(found)


def credit_of(score: Mapping[str, Any]) -> float | None:
    return 0.0 if score.get("status") == "undecided" else number(score.get("value"))


def _status(score: Mapping[str, Any]) -> str:
    return str(score.get("status") or "scored")


def _walk(parts: Any, turns: Any, above: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each part by its path. The turns of a score count as one part, with their mean."""
    if turns and isinstance(turns, list):
        yield f"{above}turns", _mean_of([turn for turn in turns if isinstance(turn, dict)])
    for name, part in parts.items() if isinstance(parts, dict) else ():
        if isinstance(part, dict):
            yield f"{above}{name}", part
            if part.get("parts") or part.get("turns"):
                yield from _walk(part.get("parts"), part.get("turns"), f"{above}{name}/")


def _mean_of(turns: list[dict[str, Any]]) -> dict[str, Any]:
    credits = [credit for turn in turns if (credit := credit_of(turn)) is not None]
    statuses = set(map(_status, turns))
    if "failed" in statuses or not credits:
        return {"status": "failed" if "failed" in statuses else "skipped"}
    if statuses <= {"undecided", "skipped"}:
        return {"status": "undecided"}
    return {"value": sum(credits) / len(credits)}


def _written(turn: Turn) -> str:
    """All that the policy wrote. Thinking and calls may have come in fields of their own."""
    if not turn.calls and not turn.thinking_apart:
        return turn.raw
    calls = (
        f"{call.name}({', '.join(map(_argument, call.arguments.items())) or call.raw})"
        for call in turn.calls
        if not (call.raw and call.raw in turn.raw)
    )
    return "\n".join(filter(None, [turn.thinking * turn.thinking_apart, turn.raw, *calls]))


def _argument(item: tuple[str, Any]) -> str:
    """Text stays as it is, so that code in a call reads like code outside one."""
    name, value = item
    return f"{name}={value if isinstance(value, str) else json.dumps(value, default=str)}"
