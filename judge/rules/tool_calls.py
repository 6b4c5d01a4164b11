"""Whether each turn's tool calls were sound."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from pydantic import JsonValue, field_validator

from ...parsers import DataError, Rollout, ToolCall, Turn
from ...parsers.rollouts.inputs import read_tools
from ..base import Judge
from ..score import Score

_SHOWN = 200


class ToolCalls(Judge):
    """1 for a turn whose calls are all well-formed, known, fit their schemas and ran; else 0.

    One bad call spoils its turn, so that adding good calls never raises a score.
    """

    tools: list[dict[str, JsonValue]] | None = None
    """The tools' schemas, for rows that do not bring their own."""
    require_result: bool = True
    """Whether a call must have come back without an error."""

    @field_validator("tools")
    @classmethod
    def _readable(cls, tools: list[dict[str, Any]] | None) -> list[dict[str, Any]] | None:
        for tool in read_tools(tools or []):
            _validator(_schema_text(tool))
        return tools

    @property
    def scores_outcome(self) -> bool:
        return False

    @property
    def scores_turns(self) -> bool:
        return True

    def check(self, rollout: Rollout) -> None:
        if not rollout.tools and self.tools is None:
            raise DataError(
                "the tool_calls judge needs the tools' schemas: give the row a tools column, "
                "or the judge a tools field"
            )
        for tool in rollout.tools:
            _validator(_schema_text(tool))

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        own = read_tools(self.tools or [])
        scores = []
        for rollout in rollouts:
            self.check(rollout)
            known = {tool["name"]: tool for tool in rollout.tools or own}
            seen: set[str] = set()
            turns = [self._turn(turn, known, seen) for turn in rollout.turns]
            scores.append(Score.skipped(turns=turns))
        return scores

    def _turn(self, turn: Turn, known: Mapping[str, Mapping[str, Any]], seen: set[str]) -> Score:
        if not turn.calls:
            return Score.skipped("no call")
        for index, call in enumerate(turn.calls):
            fault = _fault_in_form(call, known)
            fault = fault or (self.require_result and _fault_in_running(turn, index))
            if fault := fault or _fault_in_repeating(turn, index, seen):
                reason = f"{call.name[:60] or 'a call'}: {fault[:_SHOWN]}"
                return Score(value=0, reason=reason.encode(errors="replace").decode())
        return Score(value=1, reason="every call is sound")


def _fault_in_form(call: ToolCall, known: Mapping[str, Mapping[str, Any]]) -> str | None:
    if call.error:
        return f"it is malformed ({call.error})"
    if call.name not in known:
        return "there is no such tool"
    try:
        error = next(
            _validator(_schema_text(known[call.name])).iter_errors(dict(call.arguments)), None
        )
    except RecursionError:
        return "its arguments are nested too deeply"
    return f"its arguments do not fit ({error.message})" if error else None


def _fault_in_running(turn: Turn, index: int) -> str | None:
    results = [result for result in turn.results if result.call == index and result.trusted]
    if not results:
        return "no trusted result came back"
    return "it ended in an error" if any(result.is_error for result in results) else None


def _fault_in_repeating(turn: Turn, index: int, seen: set[str]) -> str | None:
    """Asking again is fair only if the answer has changed, as when tests are run after an edit."""
    call, results = (
        turn.calls[index],
        [r.text for r in turn.results if r.call == index and r.trusted],
    )
    exchange = json.dumps([call.name, dict(call.arguments), results], sort_keys=True, default=str)
    if exchange in seen:
        return "it repeats an earlier call, with the same result"
    seen.add(exchange)
    return None


def _schema_text(tool: Mapping[str, Any]) -> str:
    return json.dumps(tool.get("parameters") or {}, default=str)


@lru_cache(maxsize=1024)
def _validator(schema_text: str) -> Any:
    import jsonschema
    from jsonschema.validators import validator_for
    from referencing import Registry

    schema = json.loads(schema_text)
    # A function refuses an argument that it does not have, whatever its schema leaves unsaid.
    if schema.get("properties") and not schema.keys() & {"allOf", "anyOf", "oneOf", "$ref"}:
        schema.setdefault("additionalProperties", False)
    kind = validator_for(schema, jsonschema.Draft202012Validator)
    try:
        kind.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise DataError(f"a tool's schema is not valid: {error.message[:_SHOWN]}") from None
    return kind(schema, registry=Registry())  # With an empty registry, no `$ref` is fetched.
