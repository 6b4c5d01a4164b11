"""From a row's values to the arguments of `read_rollout`."""

import ast
import re
import warnings
from collections.abc import Mapping
from typing import Any

from ..errors import DataError
from ..rollouts.inputs import is_missing, is_structured, plain
from .columns import column_value, plain_name
from .json_files import parse_json
from .layout import Layout
from .model_columns import model_arguments
from .record import Record
from .step_columns import how_cut

_MAX_LITERAL_CHARS = 1_000_000
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
# NumPy prints its lists without commas.
_QUOTED_LIST = re.compile(rf"\[\s*+(?:{_QUOTED}\s*+,?\s*+)++\]")
_GSM8K_ENDING = re.compile(r"(?:^####[ \t]*+([^\s#].*+)|[ \t]####[ \t]*+(-?\d[\d,./]*+))\Z", re.M)
_CUT_OFF = ("length", "max_tokens", "max_output_tokens")
_FLAGS = {"true": True, "yes": True, "1": True, "1.0": True}
_FLAGS |= {"false": False, "no": False, "0": False, "0.0": False}
_LOG_RENAMES = ("version", "score", "reward", "step", "judge")
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant"}


def rollout_arguments(record: Record, layout: Layout) -> dict[str, Any]:
    """Raises `DataError` if a cell cannot play its role."""
    meta = {name: value for name, value in record.values.items() if name not in layout.values()}
    own = own_columns(meta)
    meta |= own | {f"log_{name}": meta[name] for name in own}  # The log's fields give way.
    spelt = {plain_name(name): name for name in meta}

    def take(name: str) -> Any:
        value = meta.pop(spelt.get(plain_name(name), name), None)
        return None if _is_blank(value) else value

    prompt, completion = _conversation(record, layout)
    truncated = _truncated(take("truncated"))
    # With neither column it stays None, so that the messages' own finish reason decides.
    finish = meta.get(spelt.get("finishreason", "finish_reason"))
    if truncated is None and not _is_blank(finish):
        truncated = finish in _CUT_OFF
    tools = _list("tools", take("tools"))
    spans = _list("environment_spans", take("environment_spans"))
    if isinstance(inner := decoded(meta.get(spelt.get("meta", "meta"))), Mapping):
        del meta[spelt["meta"]]
        meta = {**inner, **meta}
    reference = _reference(cell(record, layout, "reference"), record.all_text)
    return {
        "prompt": prompt,
        "completion": completion,
        "reference": reference,
        "group": label(cell(record, layout, "group")),
        "tools": tools,
        "truncated": truncated,
        "environment_spans": spans,
        "tokens": _token_counts(meta, completion),
        "meta": meta,
        **model_arguments(meta),
        **_steps(meta),
        "reference_cell": _reference_cell(record, layout, reference),
    }


def is_logged(row: Mapping[str, Any]) -> bool:
    """Whether a reward function or a server wrote the row to its log."""
    score = decoded(row.get("score")) if "version" in row else None
    return isinstance(score, Mapping) and "status" in score


def own_columns(row: Mapping[str, Any]) -> dict[str, Any]:
    """A log's renamed columns under their first names, which the judges of the run saw."""
    own = {n: row[f"own_{n}"] for n in _LOG_RENAMES if f"own_{n}" in row and n in row}
    if not (own and is_logged(row)):
        return {}
    # A table pads the rows that had no such column with nulls.
    return {name: value for name, value in own.items() if not _is_blank(value)}


def _reference_cell(record: Record, layout: Layout, reference: Any) -> Any:
    """A list that a table had to spell out stays a list."""
    if reference is None or (record.all_text and isinstance(reference, list)):
        return None
    return column_value(record.values, layout["reference"])


def _steps(meta: Mapping[str, Any]) -> dict[str, Any]:
    """Nothing for a row that is not cut, whose digest must stay what it was."""
    how = how_cut(meta)
    if how is True and isinstance(own := plain(spelt_list(meta.get("steps"))), list | tuple):
        return {"steps": own}
    return {} if how is None or how is False else {"steps": how}


def _token_counts(meta: Mapping[str, Any], completion: Any) -> int | list[int] | None:
    each, total = meta.get("turn_tokens"), meta.get("completion_tokens")
    if isinstance(completion, str) and isinstance(each, list) and all(type(n) is int for n in each):
        return each
    return total if type(total) is int else None


def cell(record: Record, layout: Layout, role: str) -> Any:
    """A role's value. Numbers that stand for text keep their digits: 1.10 is not 1.1."""
    if role not in layout:
        return None
    value = column_value(record.values, layout[role])
    is_answer = role == "reference" and not (record.exact and is_structured(value))
    if record.exact and (is_answer or isinstance(value, float)):
        value = column_value(record.exact, layout[role])
    return None if is_missing(value) else value


def label(value: Any) -> str | None:
    """An id or a group's name as text."""
    return None if _is_blank(value) else str(value).strip()


def _is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else is_missing(value)


def _conversation(record: Record, layout: Layout) -> tuple[Any, Any]:
    if "messages" in layout:
        return _split(_messages(cell(record, layout, "messages"), decode=True), layout["messages"])
    prompt = _messages(cell(record, layout, "prompt"), record.all_text)
    completion = ""  # A file of questions alone has none.
    if "completion" in layout:
        completion = _messages(cell(record, layout, "completion"), record.all_text)
    if completion is None:
        raise DataError(f"the completion, in column {layout['completion']!r}, is missing")
    if isinstance(completion, list) and completion and all(isinstance(c, str) for c in completion):
        if len(completion) > 1:
            raise DataError(
                f"column {layout['completion']!r} holds {len(completion)} completions; "
                "give each a row of its own, or in a file, call the column 'responses'"
            )
        [completion] = completion
    return "" if prompt is None else prompt, completion


def _messages(value: Any, decode: bool) -> Any:
    if decode and isinstance(items := decoded(value), list) and items:
        value = items if all(map(_is_message, items)) else value
    if isinstance(value, list):
        return [_from_sharegpt(item) for item in value]
    return str(value) if isinstance(value, int | float) else value


def _is_message(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    kinds = ("function_call", "function_call_output", "reasoning", "text", "thinking", "tool_use")
    return (
        ("role" in item and ("content" in item or "tool_calls" in item))
        or item.get("type") in kinds
        or item.keys() == {"from", "value"}
    )


def _from_sharegpt(item: Any) -> Any:
    if isinstance(item, dict) and "role" not in item and "value" in item and "from" in item:
        role = str(item["from"])
        return {"role": _SHAREGPT_ROLES.get(role, role), "content": item["value"]}
    return item


def _split(messages: Any, column: str) -> tuple[list[Any], list[Any]]:
    """The prompt is all that comes before the policy first speaks."""
    if not isinstance(messages, list):
        raise DataError(f"column {column!r} must hold a list of messages")
    for index, item in enumerate(messages):
        if isinstance(item, dict) and item.get("role") not in ("system", "developer", "user"):
            return messages[:index], messages[index:]
    raise DataError(f"column {column!r} has no assistant message, so there is nothing to score")


def _reference(value: Any, all_text: bool) -> Any:
    if not isinstance(value, str):
        return value
    text = value.strip()
    if all_text and (answers := _quoted_texts(text)):
        return answers
    # In a solution with a box, `####` is a Markdown heading.
    if "####" in text and "\\boxed" not in text and (ending := _GSM8K_ENDING.search(text)):
        return ending[1] or ending[2]
    return value


def spelt_list(value: Any) -> Any:
    """The list that a cell of a table spells out, or else the cell."""
    items = (isinstance(value, str) and _quoted_texts(value.strip())) or decoded(value)
    return items if isinstance(items, list) else value


def _quoted_texts(text: str) -> list[str] | None:
    if not _QUOTED_LIST.fullmatch(text):
        return None
    texts = [_literal(quoted) for quoted in re.findall(_QUOTED, text)]
    return texts if all(isinstance(one, str) for one in texts) else None


def spelt_flag(value: Any) -> bool | None:
    """True or false as tables spell them, or None if the value is neither."""
    return _FLAGS.get(str(value).strip().lower())


def _truncated(value: Any) -> bool | None:
    if value is None:
        return None
    if (flag := spelt_flag(value)) is None:
        raise DataError(f"column 'truncated' must be true or false, got {value!r:.40}")
    return flag


def _list(column: str, value: Any) -> list[Any] | None:
    if value is not None and not isinstance(value := decoded(value), list):
        raise DataError(f"column {column!r} must hold a list, got {value!r:.40}")
    return value


def structured(value: Any) -> Any:
    """The list or mapping that an array holds, or that JSON or Python text spells out."""
    return decoded(plain(value))


def decoded(value: Any) -> Any:
    """A list or a mapping that is spelt out as text; any other value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        return value if (found := _literal(value.strip())) is None else found
    return value


def _literal(text: str) -> Any:
    """Read JSON, or the Python spelling that pandas writes to CSV. None if it is neither."""
    try:
        return parse_json(text)[0]
    except ValueError:
        if len(text) > _MAX_LITERAL_CHARS:
            return None
    try:
        with warnings.catch_warnings(action="ignore"):  # LaTeX is full of unknown escapes.
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
