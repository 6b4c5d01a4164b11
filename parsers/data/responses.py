"""A row that holds several responses, as one row for each."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from ..errors import DataError
from .cells import spelt_list
from .columns import RESPONSE_LISTS, column_value, plain_name
from .layout import Layout
from .record import Record

# Only columns with these names are split among the responses. Any other list, such as the
# accepted answers, may be as long as the responses by chance.
_READ = (
    "truncated finish_reason completion_tokens thinking_tokens completion_ids turn_tokens "
    "environment_spans"
)
_PASSED_ON = "label correct is_correct score reward rating grade turn_labels step_labels"
_SINGULAR = {
    plain_name(spelling): name
    for name in f"{_READ} {_PASSED_ON}".split()
    for spelling in (name, f"{name}s")
}
_TOTALS = ("completion_tokens", "thinking_tokens")


def each_response(
    record: Record, layout: Layout, given: Mapping[str, str], labels: Collection[str] = ()
) -> list[tuple[Record, Layout]]:
    """The row itself, unless its completion is a list of responses.

    `given` has the columns that the user named. Each of `labels` must have a value for each
    response. Raises `DataError` if lists that belong together differ in length.
    """
    column = layout.get("completion")
    responses = column and _responses(record, column, "completion" in given, bool(labels))
    if not column or not responses:
        return [(record, layout)]
    count, values = len(responses), dict(record.values)
    lists = _lists_beside(record, layout, count, labels)
    for name in record.values:
        if count > 1 and _SINGULAR.get(plain_name(name)) in _TOTALS:
            del values[name]  # One number for them all is no count of any one.
    if "prompt" not in layout and "group" not in layout and count > 1:
        # Nothing else says that they answer one question.
        values["group"] = hashlib.sha256(ascii(responses).encode()).hexdigest()[:16]
        layout = layout | {"group": "group"}
    rows = []
    for index, response in enumerate(responses):
        completion, beside = _unpacked(response)
        own = _with(values, column, completion)
        for name, items in lists.items():
            own.pop(name, None)
            own = _with(own, name if name in labels else _singular(name, layout), items[index])
        own |= {_singular(name, layout): value for name, value in beside.items()}
        place = f"{record.place}, response {index + 1}" if count > 1 else record.place
        rows.append((replace(record, place=place, values=own), layout))
    return rows


def response_id(row: str | int, index: int, count: int) -> str | int:
    return row if count == 1 else f"{row}/{index + 1}"


def _responses(record: Record, column: str, is_given: bool, has_labels: bool) -> list[Any] | None:
    name = plain_name(column.rpartition(".")[2])
    is_list = name in RESPONSE_LISTS
    is_plural = is_list or name == "completions"
    value = column_value(record.values, column)
    items = spelt_list(value) if record.all_text and is_plural else value
    if not isinstance(items, list) or not (is_plural or is_given):
        return None
    if not is_list:  # Under another name, a list may also be the messages of one completion.
        are_whole = all(isinstance(item, str | list | None) for item in items)
        return items if are_whole and len(items) > (0 if has_labels else 1) else None
    if not items:
        raise DataError(f"column {column!r} holds no responses")
    if any(isinstance(item, int | float) for item in items):
        raise DataError(f"column {column!r} holds numbers, which may be token ids, and not text")
    return None if any(map(_is_part_of_a_chat, items)) else items


def _is_part_of_a_chat(item: Any) -> bool:
    return isinstance(item, Mapping) and (item.get("role") or "assistant") != "assistant"


def _lists_beside(
    record: Record, layout: Layout, count: int, labels: Collection[str]
) -> dict[str, list[Any]]:
    lists = {}
    known = (n for n in record.values if plain_name(n) in _SINGULAR and n not in layout.values())
    for name in dict.fromkeys([*labels, *known]):
        value = column_value(record.values, name)
        items = spelt_list(value) if record.all_text else value
        is_read = name in labels or _singular(name, layout) in (*labels, *_READ.split())
        if isinstance(items, list) and len(items) == count:
            lists[name] = items
        elif isinstance(items, list) and is_read:
            raise DataError(f"column {name!r} has {len(items)} values for {count} responses")
        elif name in labels and count > 1 and items not in (None, ""):
            raise DataError(f"column {name!r} has one value for {count} responses; give a list")
    return lists


def _singular(name: str, layout: Layout) -> str:
    """It never takes the place of a column that has a role."""
    singular = _SINGULAR[plain_name(name)]
    return f"{singular}s" if singular in layout.values() else singular


def _unpacked(response: Any) -> tuple[Any, dict[str, Any]]:
    """A response's completion, and its own columns if it is an object such as vLLM gives."""
    if not isinstance(response, Mapping):
        return "" if response is None else response, {}
    beside = {name: value for name, value in response.items() if plain_name(name) in _SINGULAR}
    if not response.get("role") and not response.get("type"):
        for name in ("text", "completion", "response", "content"):
            if name in response:
                return "" if response[name] is None else response[name], beside
    return [response], beside


def _with(values: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    """A copy in which a plain or dotted column has this value."""
    parent, dot, rest = name.partition(".")
    if dot and name not in values and isinstance(values.get(parent), Mapping):
        return {**values, parent: _with(values[parent], rest, value)}
    return {**values, name: value}
