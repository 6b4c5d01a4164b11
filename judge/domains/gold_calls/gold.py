"""A row's reference calls, from the layouts of BFCL, xLAM, ToolRL and OpenAI."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ....parsers import DataError, read_rollout
from ....parsers.data.cells import structured
from ....parsers.rollouts.families.values import TOO_DEEP, json_values, too_deep
from ....parsers.rollouts.inputs import is_missing, plain
from .reply import calls_made
from .values import Accepted, Arguments

MAX_CALLS = 200
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_NUMBERED = re.compile(r"[_ ]\d+\Z")


@dataclass(frozen=True, slots=True)
class GoldCall:
    name: str
    arguments: Arguments
    lists_values: bool = False
    """Whether it came in BFCL's layout, with a list of accepted values for each argument."""


def read_gold(reference: Any, tools: Collection[str]) -> list[GoldCall]:
    """No calls means "call nothing". Raises `DataError`."""
    try:
        calls = _calls(reference)
    except RecursionError:
        raise DataError(f"the reference is {TOO_DEEP}") from None
    if len(calls) > MAX_CALLS:
        raise DataError(f"the reference has more than {MAX_CALLS} calls")
    stems = [_NUMBERED.sub("", call.name) for call in calls]
    named = []
    for call, stem in zip(calls, stems, strict=True):
        if tools:
            name = _tool_named(call.name, stem if call.lists_values else call.name, tools)
        else:
            name = stem if call.lists_values and stems.count(stem) > 1 else call.name
        named.append(replace(call, name=name))
    return named


def _tool_named(name: str, stem: str, tools: Collection[str]) -> str:
    """A reference may number repeated calls, keep dots that an API forbids, or drop a prefix."""
    if found := next((one for one in (name, stem) if one in tools), None):
        return found
    flat = stem.replace(".", "_")
    for fits in (flat.__eq__, lambda tool: tool.endswith(f"_{flat}")):
        if len(similar := [tool for tool in tools if fits(tool.replace(".", "_"))]) == 1:
            return similar[0]
    raise DataError(f"the reference calls {name!r:.80}, which is not among the row's tools")


def _calls(given: Any) -> list[GoldCall]:
    given = structured(given)
    if isinstance(given, str):
        return _from_text(given)
    if isinstance(given, list | tuple):
        return [call for item in given if item is not None for call in _calls(item)]
    if not isinstance(given, Mapping):
        raise _unreadable(given)
    # Parquet gives each row the keys of all the others, as nulls.
    item = {key: value for key, value in given.items() if not is_missing(value)}
    if isinstance(item.get("role"), str) or isinstance(plain(item.get("tool_calls")), list):
        return _calls(item.get("tool_calls", _blocks(item)))
    if "ground_truth" in item:
        return _calls(item["ground_truth"])
    inner = item.get("function")
    if isinstance(inner, Mapping) and isinstance(inner.get("name"), str):
        item = inner
    if isinstance(name := item.get("name"), str):
        found = next((item[key] for key in _ARGUMENT_KEYS if item.get(key) is not None), "")
        return [GoldCall(name, _arguments({} if found == "" else found, lists_values=False))]
    return [GoldCall(str(key), _arguments(value, True), True) for key, value in item.items()]


def _blocks(message: Mapping[str, Any]) -> list[Any]:
    """Anthropic's calls are among a message's content."""
    content = plain(message.get("content"))
    blocks = content if isinstance(content, list) else []
    return [one for one in blocks if isinstance(one, Mapping) and one.get("type") == "tool_use"]


def _from_text(text: str) -> list[GoldCall]:
    """ToolRL's reference is a whole reply, with either calls or a `<response>`."""
    if text.lstrip().startswith("{"):
        try:
            return _calls(json_values(text))
        except ValueError:
            raise _unreadable(text) from None
    calls = calls_made(read_rollout("", text), {})
    if broken := next((call for call in calls if call.error), None):
        raise DataError(f"a call in the reference is malformed: {broken.error}")
    if not calls and "<response>" not in text:
        raise _unreadable(text)
    return [GoldCall(call.name, _arguments(call.arguments, False)) for call in calls]


def _arguments(given: Any, lists_values: bool) -> Arguments:
    if not isinstance(arguments := structured(given), Mapping):
        raise _unreadable(given)
    if too_deep(arguments):
        raise DataError(f"the reference is {TOO_DEEP}")
    return _value(arguments, lists_values)


def _value(value: Any, lists_values: bool) -> Any:
    value = plain(value)
    if isinstance(value, Mapping):
        return {
            str(key): _accepted(item, lists_values)
            for key, item in value.items()
            if not is_missing(item)
        }
    if isinstance(value, list | tuple):
        return [_value(item, lists_values) for item in value]
    return value


def _accepted(given: Any, lists_values: bool) -> Accepted:
    value = _value(given, lists_values)
    if lists_values and isinstance(value, list) and value:
        return Accepted(tuple(value), optional="" in value)
    return Accepted((value,))


def _unreadable(value: Any) -> DataError:
    return DataError(
        'the reference must hold calls, such as [{"name": "f", "arguments": {"x": 1}}], '
        f'or [] for "call nothing"; got {value!r:.80}'
    )
