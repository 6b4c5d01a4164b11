"""Calls against reference calls: the first fault, and ToolRL's share of credit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ....parsers import ToolCall
from ....parsers.rollouts.argument_types import properties
from ....parsers.rollouts.calls import Tools
from .assignment import best_pairs
from .gold import GoldCall
from .values import accepts


class Match(NamedTuple):
    credit: float
    fault: str | None


def match_calls(
    gold: Sequence[GoldCall], calls: Sequence[ToolCall], tools: Tools, loose: bool
) -> Match:
    """The credit is from 0 to 1, and is 1 only if there is no fault. There is some gold."""
    wanted, made = Counter(call.name for call in gold), Counter(call.name for call in calls)
    credit, faults = (wanted & made).total() / (wanted | made).total(), []
    if missing := wanted - made:
        faults.append(f"a call of {next(iter(missing))} is missing")
    if surplus := made - wanted:
        faults.append(f"a call of {next(iter(surplus))[:60]} is not wanted")
    # The arguments of surplus calls are guesses, so none of that tool's calls earns by them.
    for name in (name for name in wanted if name not in surplus):
        theirs = [call for call in gold if call.name == name]
        table = [
            [_match(one, call, tools.get(name), loose) for one in theirs]
            for call in calls
            if call.name == name
        ]
        # Each gold call is worth a fixed most, so a faultless pairing has the greatest total.
        for row, column in best_pairs([[m.credit for m in row] for row in table]).items():
            credit += (match := table[row][column]).credit
            faults += [f"{name}: {match.fault}"] if match.fault else []
    if not faults:
        return Match(1.0, None)
    most = 1 + sum(1 + len(_needed(call, tools.get(call.name))) for call in gold)
    return Match(round(credit / most * _thinned(len(gold), len(calls)), 9), faults[0])


def _match(gold: GoldCall, call: ToolCall, schema: Any, loose: bool) -> Match:
    """The overlap of the arguments' names, plus 1 for each needed argument that is right."""
    needed, types = _needed(gold, schema), _parameters(schema)
    # A null leaves a parameter out. One for no parameter is a fault, unless Parquet padded it in.
    unknown = call.arguments.keys() - {*types, *gold.arguments} if types and call.raw else ()
    given = {k: v for k, v in call.arguments.items() if v is not None or k in unknown}
    right = {
        key
        for key, value in given.items()
        if key in gold.arguments and accepts(gold.arguments[key], value, types.get(key), loose)
    }
    named = given.keys() - (right - needed)  # A right argument that is optional changes nothing.
    overlap = len(named & needed) / len(named | needed) if named | needed else 1.0
    credit = overlap + len(right & needed) * _thinned(len(needed), len(named))
    if missing := needed - given.keys():
        return Match(credit, f"{min(missing)} is missing")
    for key in (key for key in given if key not in right):
        why = "has the wrong value" if key in gold.arguments else "is not wanted"
        return Match(credit, f"{str(key)[:60]} {why}")
    return Match(credit, None)


def _thinned(wanted: int, given: int) -> float:
    """Giving every candidate earns no more than picking among them at random would."""
    return wanted / given if given > wanted else 1.0


def _needed(gold: GoldCall, schema: Any) -> set[str]:
    required = schema.get("required") if isinstance(schema, Mapping) else None
    return {
        key
        for key, accepted in gold.arguments.items()
        if None not in accepted.values
        and (not accepted.optional or (isinstance(required, list) and key in required))
    }


def _parameters(schema: Any) -> Mapping[str, Any]:
    """xLAM's tools list their parameters with no object around them."""
    return properties(schema) or (schema if isinstance(schema, Mapping) else {})
