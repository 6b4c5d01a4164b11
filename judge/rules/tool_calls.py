"""Whether each turn's tool calls were sound."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from pydantic import JsonValue, field_validator

from ...parsers import DataError, Rollout, ToolCall, ToolResult, Turn
from ...parsers.json_values import encodable
from ...parsers.rollouts.inputs import read_tools
from ...parsers.tools.purposes import Purpose, purpose_of_call, purposes_of
from ..score import Score
from .base import trusted_results
from .schemas.limits import LimitError, Reserve
from .schemas.patterns import WorkerError
from .schemas.schema import Schema
from .tool_errors import ToolResultJudge

_SHOWN = 200


class ToolCalls(ToolResultJudge):
    """Score a turn 1 if all its tool calls are valid and ran without an error, and otherwise 0.

    A valid call is well-formed, names a known tool and fits that tool's JSON Schema. One bad call
    makes the turn 0, so adding good calls never raises a score.

    >>> from fairturn.parsers import read_rollout
    >>> rollout = read_rollout("?", '<tool_call>{"name": "find", "arguments": {}}</tool_call>')
    >>> ToolCalls(tools=[{"name": "search"}]).run([rollout])[0].turns[0].reason
    'find: there is no such tool'
    """

    tools: list[dict[str, JsonValue]] | None = None
    """The tools' schemas, for rows that have no `tools` column. One of the two is required.

    An argument that a schema does not list is an error, unless the schema sets
    `additionalProperties`. A schema is read in the draft that its root names, and each
    `$dynamicRef` in it has a single target. No `$ref` is fetched: one that does not resolve gets
    one warning, and its argument goes unchecked. `multipleOf` is exact, so 0.3 is a multiple of
    0.1, and `1e400`, which is read as infinity, is a multiple of nothing.
    """
    require_result: bool = True
    """Whether a call must have returned without an error. If false, only its form is judged."""

    @field_validator("tools")
    @classmethod
    def _readable(cls, tools: list[dict[str, Any]] | None) -> list[dict[str, Any]] | None:
        _schemas(read_tools(tools or []))
        return tools

    def check(self, rollout: Rollout) -> None:
        self._require_tools(rollout)
        _schemas(rollout.tools)

    def _require_tools(self, rollout: Rollout) -> None:
        if not rollout.tools and self.tools is None:
            raise DataError(
                "the tool_calls judge needs the tools' schemas: give the row a tools column, "
                "or the judge a tools field"
            )

    def _score_all(self, rollouts: Sequence[Rollout]) -> list[Score]:
        tools = read_tools(self.tools or [])
        own, own_purposes = _schemas(tools), purposes_of(tools)
        scores = []
        for rollout in rollouts:
            self._require_tools(rollout)
            known, reserve = _schemas(rollout.tools) or own, Reserve()
            seen: set[tuple[str, ...]] = set()
            purposes = purposes_of(rollout.tools) or own_purposes
            turns = [self._turn(turn, known, purposes, reserve, seen) for turn in rollout.turns]
            scores.append(Score.skipped(turns=turns))
        return scores

    def _turn(
        self,
        turn: Turn,
        known: Mapping[str, Schema],
        purposes: Mapping[str, Purpose | None],
        reserve: Reserve,
        seen: set[tuple[str, ...]],
    ) -> Score:
        if not turn.calls:
            return Score.skipped("no call")
        for call, results in zip(turn.calls, trusted_results(turn), strict=True):
            written = _written(call)
            try:
                fault = _fault_in_form(call, written, known, reserve)
                if not fault and self.require_result:
                    purpose = purpose_of_call(call, purposes)
                    fault = self._fault_in_running(call, results, purpose, reserve)
            except WorkerError as error:
                return Score.failed(str(error))
            exchange = (call.name, written, *(result.text for result in results))
            # Asking again is fair only if the answer has changed, as for tests after an edit.
            if not fault and exchange in seen:
                fault = "it repeats an earlier call, with the same result"
            if fault:
                reason = f"{call.name[:60] or 'a call'}: {fault[:_SHOWN]}"
                return Score(value=0, reason=encodable(reason))
            seen.add(exchange)
        return Score(value=1, reason="every call is sound")

    def _fault_in_running(
        self,
        call: ToolCall,
        results: Sequence[ToolResult],
        purpose: Purpose | None,
        reserve: Reserve,
    ) -> str | None:
        if not results:
            return "no trusted result came back"
        return next(
            filter(None, (self._error_in(r, call, purpose, reserve) for r in results)), None
        )


def _written(call: ToolCall) -> str:
    """The arguments as JSON. It is empty for those that came as Python values and cannot be."""
    try:
        return json.dumps(dict(call.arguments), sort_keys=True, default=str)
    except (TypeError, ValueError, RecursionError):
        return ""


def _fault_in_form(
    call: ToolCall, written: str, known: Mapping[str, Schema], reserve: Reserve
) -> str | None:
    if call.error or not written:
        return f"it is malformed ({call.error or 'the arguments are not JSON'})"
    if call.name not in known:
        return "there is no such tool"
    try:
        fault = known[call.name].fault(dict(call.arguments), len(written), reserve)
    except WorkerError:
        raise
    except RecursionError:
        return "its arguments are nested too deeply"
    except LimitError as error:
        return f"its arguments cannot be checked ({error})"
    except Exception as error:  # The policy chose the value, so this must not stop the run.
        return f"its arguments cannot be checked ({type(error).__name__})"
    return fault and f"its arguments do not fit ({fault})"


def _schemas(tools: Sequence[Mapping[str, Any]]) -> dict[str, Schema]:
    return {
        tool["name"]: _schema(json.dumps(tool.get("parameters") or {}, default=str))
        for tool in tools
    }


@lru_cache(maxsize=1024)
def _schema(text: str) -> Schema:
    schema = json.loads(text)
    # A function refuses an argument that it does not have, whatever its schema leaves unsaid.
    if schema.get("properties") and not schema.keys() & {"allOf", "anyOf", "oneOf", "$ref"}:
        schema.setdefault("additionalProperties", False)
    return Schema(schema, len(text))
