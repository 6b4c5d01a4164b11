"""Rows that ask for no short answer, and what a wrong and a right reply to them look like.

The row tells its domain, and the judge does not, so that a user's own checker is audited too.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from ...judge.domains.code.layouts import suite_of
from ...judge.domains.columns import column, given_reference
from ...judge.domains.gold_calls.gold import read_gold
from ...judge.domains.gold_calls.values import Accepted
from ...judge.domains.sql.syntax import is_query
from ...parsers import DataError, Rollout
from ...parsers.code_blocks import code_blocks
from ...parsers.data.cells import structured

_UNFINISHED_JSON = '{"unfinished": '


class Task(NamedTuple):
    domain: str
    wrong: str | None = None
    right: str | None = None
    """Known only where the reference is itself a reply."""


def task_of(rollout: Rollout) -> Task | None:
    for read in _READERS:
        with suppress(DataError):
            if task := read(rollout):
                return task
    return None


def fenced(code: str, language: str = "python") -> str:
    return f"```{language}\n{code}\n```"


def program(rollout: Rollout, body: str, before: str = "") -> str:
    """A reply in which each function that the tests want has this body."""
    names = suite_of(rollout, None).task.wanted or ("main",)
    functions = "\n\n".join(f"def {name}(*args, **kwargs):\n    {body}\n" for name in names)
    return fenced(f"{before}\n\n{functions}".strip())


def _instructions(rollout: Rollout) -> Task | None:
    is_listed = column(rollout, "instruction_id_list", "instruction_id")
    return Task("instructions") if is_listed or "instruction_id" in _spelt(rollout) else None


def _sql(rollout: Rollout) -> Task | None:
    texts = (*rollout.references, column(rollout, "gold_sql", "SQL", "query"))
    query = next((text for text in texts if isinstance(text, str) and is_query(text)), None)
    if not query or column(rollout, "db_id", "db_name", "database_id", "db_path") is None:
        return None
    return Task("sql", fenced("SELECT name, 'x' FROM sqlite_master", "sql"), fenced(query, "sql"))


def _calls(rollout: Rollout) -> Task | None:
    if not isinstance(reference := structured(given_reference(rollout)), dict | list):
        return None
    tools = [tool["name"] for tool in rollout.tools]
    if not (gold := read_gold(reference, tools)) and not tools:
        return None
    wrong = _written(gold[0].name if gold else tools[0], {"unasked": "Marlow Finch"})
    right = "\n".join(_written(call.name, _first_accepted(call.arguments)) for call in gold)
    return Task("calls", wrong, right or None)


def _written(name: str, arguments: Any) -> str:
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


def _first_accepted(value: Any) -> Any:
    if isinstance(value, Accepted):
        return _first_accepted(next((one for one in value.values if one != ""), ""))
    if isinstance(value, dict):
        chosen = {key: _first_accepted(item) for key, item in value.items()}
        return {key: item for key, item in chosen.items() if item != "" or not value[key].optional}
    return list(map(_first_accepted, value)) if isinstance(value, list) else value


def _code(rollout: Rollout) -> Task | None:
    return Task("code", program(rollout, "raise NotImplementedError"))


def _json(rollout: Rollout) -> Task | None:
    """The schema may be the judge's, and then only the reply shows what is asked."""
    blocks = code_blocks(rollout.final_text)
    writes_json = isinstance(structured(blocks[-1].code if blocks else rollout.final_text), dict)
    has_schema = column(rollout, "json_schema", "schema") or '"properties"' in _spelt(rollout)
    writes_json = writes_json or rollout.final_text.strip() == _UNFINISHED_JSON.strip()
    is_asked = has_schema or (writes_json and not rollout.references)
    return Task("json", _UNFINISHED_JSON) if is_asked else None


def _spelt(rollout: Rollout) -> str:
    return " ".join(rollout.references)


_READERS: tuple[Callable[[Rollout], Task | None], ...] = (_instructions, _sql, _calls, _code, _json)
