"""The caller's values around a completion, in the one form that a `Rollout` holds."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Number
from typing import Any

from ..errors import DataError
from ..json_values import as_json

_REFERENCE_KEYS = (
    *("target", "ground_truth", "answer", "answers", "text", "value", "reference", "gold"),
    *("gold_answer", "golden_answers", "correct_answer", "final_answer", "expected_answer"),
)
_ALIAS_KEYS = ("aliases", "answer_aliases")
_RECORD_KEYS = ("type", "arguments", "inputs", "test", "func_name")
_ASKS_FOR_JSON = re.compile(
    r"\b(?:json|python) (?:list|array|dict)|\b(?:as|in|with) json\b"
    r"|\b(?:as|return|output|give) an? (?:\w+ )?(?:json|list|array)\b",
    re.I,
)
# Under these keys of a schema, a null may be meant.
_DATA_KEYS = ("default", "enum", "examples")


def plain(value: Any) -> Any:
    """An SDK object, array or tensor as Python's own types. Anything else is unchanged."""
    if isinstance(value, str | dict | list):
        return value
    if hasattr(value, "model_dump"):
        return value.model_dump()
    return value.tolist() if hasattr(value, "tolist") else value


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def from_json_text(value: Any) -> Any:
    """A list or a mapping that is spelt out as JSON, and null; any other value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{", "null")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def as_list(value: Any, name: str, expected: str) -> Sequence[Any]:
    value = plain(value)
    if isinstance(value, list | tuple):
        return value
    raise DataError(f"{name} must be {expected}, got {type(value).__name__}")


def reference_fields(value: Any, question: str = "", cell: Any = None) -> dict[str, Any]:
    """A rollout's `reference`, with `reference_data` and `reference_cell` where they say more."""
    found, cell = _answers_and_data(value, question), value if cell is None else cell
    data = found.get("reference_data")
    given = found["reference"] if data is None else data
    if cell is given or (cell is value and data is not None):
        return found
    is_same = (cell := as_json(cell)) == (list(given) if isinstance(given, tuple) else given)
    return found if is_same else found | {"reference_cell": cell}


def _answers_and_data(value: Any, question: str) -> dict[str, Any]:
    if is_structured(value):
        data = as_json(plain(value))
        return {"reference": json.dumps(data, ensure_ascii=False), "reference_data": data}
    answers = read_reference(value, question)
    if answers is value:
        return {"reference": answers}
    given = plain(value)
    is_kept = isinstance(given, str | Mapping) or (isinstance(given, list | tuple) and not given)
    return {"reference": answers, "reference_data": as_json(given) if is_kept else None}


def is_structured(value: Any) -> bool:
    """Whether a reference is no answer, but records: calls, tests, constraints or a schema."""
    if value is None or isinstance(value := plain(value), str):
        return False
    if isinstance(value, list | tuple):
        return any(isinstance(item, Mapping) for item in value)
    if not isinstance(value, Mapping):
        return False
    try:
        read_reference(value)
    except DataError:  # A flat mapping is more likely an answer under a key that we do not know.
        is_nested = any(isinstance(plain(item), Mapping | list | tuple) for item in value.values())
        return is_nested or not value.keys().isdisjoint(_RECORD_KEYS)
    return False


def read_reference(value: Any, question: str = "") -> str | tuple[str, ...] | None:
    """One accepted answer or several, as text."""
    if type(value) is str:
        return _from_text(value) if '"' in value and not _ASKS_FOR_JSON.search(question) else value
    if value is None:
        return None
    if not isinstance(value, Number):  # A float32 prints as 0.1 only while it is one.
        value = plain(value)
    if isinstance(value, Mapping):
        main = next((value[key] for key in _REFERENCE_KEYS if value.get(key) is not None), None)
        given = (main, *map(value.get, _ALIAS_KEYS))
        found = [read_reference(one, question) for one in given if one is not None]
        if len(found) > 1:
            answers = ((one,) if isinstance(one, str) else one or () for one in found)
            return tuple(dict.fromkeys(text for each in answers for text in each)) or None
        if found:
            return found[0]
        if all(item is None for item in value.values()):
            return None
        raise DataError(
            f"the reference is a mapping with the keys {list(value)!r:.120}; "
            f"give the answer itself, or put it under one of: {', '.join(_REFERENCE_KEYS[:6])}"
        )
    if isinstance(value, list | tuple | set | frozenset):
        answers = [text for item in value if (text := _one_answer(item)) is not None]
        return tuple(sorted(answers) if isinstance(value, set | frozenset) else answers) or None
    return _one_answer(value)


def _from_text(text: str) -> str | tuple[str, ...]:
    """Accepted answers that were stored as JSON. `[1, 2]` is an interval, and stays as it is."""
    try:
        # Numbers keep their digits, and are told from strings by their type.
        value = json.loads(text, parse_float=Decimal, parse_int=Decimal)
        is_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
        answers = read_reference(value) if is_list or _holds_answers(value) else None
    except (ValueError, RecursionError):
        return text
    if not answers:
        return text
    # The task may have been to write this very list or object.
    return (answers, text) if isinstance(answers, str) else (*answers, text)


def _holds_answers(value: Any) -> bool:
    """`{"value": 5, "unit": "kg"}` is one answer, of which the value is only a part."""
    if not isinstance(value, dict):
        return False
    named = value.keys() - {"text", "value"}
    return not named or not named.isdisjoint((*_REFERENCE_KEYS, *_ALIAS_KEYS, "answer_start"))


def _one_answer(value: Any) -> str | None:
    if value is None or (isinstance(value, Number) and value != value):
        return None
    if type(value) is int:
        return str(Decimal(value))  # str() alone refuses more than 4,300 digits.
    if isinstance(value, str | Number):
        return str(value)
    raise DataError(
        f"a reference must be text, a number or a flat list of those, got {type(value).__name__}"
    )


def read_tools(value: Any) -> tuple[Mapping[str, Any], ...]:
    """Tool schemas from any provider's form, or from the JSON text that Parquet files hold."""
    if is_missing(value):
        return ()
    if isinstance(value, str):
        try:
            value = json.loads(value or "[]") or []
        except (ValueError, RecursionError) as error:
            raise DataError(f"tools is text, but not JSON: {error}") from None
    tools = (from_json_text(plain(tool)) for tool in as_list(value, "tools", "a list of schemas"))
    return tuple(_tool(tool) for tool in tools if tool is not None)


def _tool(tool: Any) -> Mapping[str, Any]:
    if isinstance(tool, Mapping):
        inner = from_json_text(tool.get("function"))
        tool = inner if isinstance(inner, Mapping) else tool
        if name := tool.get("name") or tool.get("type"):
            schema = tool.get("parameters") or tool.get("input_schema") or tool.get("inputSchema")
            about = tool.get("description") or ""
            schema = without_padding(from_json_text(schema) or {})
            return {"name": name, "description": about, "parameters": schema}
    raise DataError(f"each tool must be a JSON schema with a name, got {tool!r:.80}")


def without_padding(schema: Any, depth: int = 0, is_names: bool = False) -> Any:
    """Arrow gives each schema the keys of all the others, as nulls, and pandas makes arrays."""
    schema = plain(schema)
    if depth > 64 or not isinstance(schema, Mapping | list):
        return schema
    if isinstance(schema, list):
        return [without_padding(item, depth + 1) for item in schema]
    nulls = {key for key, value in schema.items() if value is None}
    if not is_names and "type" not in schema and nulls == {"const"}:
        return schema
    is_padded = is_names or bool(nulls - {"default"})
    return {
        key: plain(value)
        if key in (*_DATA_KEYS, "const") and not is_names
        else without_padding(value, depth + 1, key == "properties" and not is_names)
        for key, value in schema.items()
        if value is not None or not is_padded
    }


def read_tokens(value: Any) -> int | list[int] | None:
    """A total, or a count for each turn."""
    value = plain(value)
    if is_missing(value):
        return None
    counts = value if isinstance(value, list | tuple) else [value]
    for count in counts:
        whole = isinstance(count, Integral) or (isinstance(count, float) and count.is_integer())
        if not whole or count < 0:
            raise DataError(f"tokens must be a count or one count per turn, got {value!r:.80}")
    numbers = [int(count) for count in counts]
    return numbers if counts is value else numbers[0]


def read_flag(value: Any, name: str) -> bool | None:
    """A true or false that may have come from a spreadsheet, where "False" is text."""
    value = plain(value)
    if is_missing(value) or value == "":
        return None
    word = str(value).lower()
    if word not in ("true", "false", "1", "0", "1.0", "0.0"):
        raise DataError(f"{name} must be true or false, got {value!r:.80}")
    return word in ("true", "1", "1.0")
