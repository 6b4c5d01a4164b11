"""A tool's own output, without what a family's template wraps it in."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from .family import ResultSyntax
from .values import GEMMA_QUOTE, json_value, literal


class Output(NamedTuple):
    text: str
    is_error: bool | None = None


_GEMMA = re.compile(r"response:[\w./-]{1,128}(\{.*\})", re.S)
_KIMI = re.compile(r"## Return of \S+\s*")


def _json(body: str) -> list[Output]:
    return [Output(json_value(body) if body.startswith('"') else body)]


def _gemma(body: str) -> list[Output]:
    if not (found := _GEMMA.fullmatch(body)):
        return [Output(body)]
    opens, closes = f"{{value:{GEMMA_QUOTE}", f"{GEMMA_QUOTE}}}"
    if found[1].startswith(opens) and found[1].endswith(closes):
        return [Output(found[1][len(opens) : -len(closes)])]
    value = literal(found[1])
    return [Output(_as_text(value["value"] if value.keys() == {"value"} else value))]


def _cohere(body: str) -> list[Output]:
    return [
        Output(
            "\n".join(map(_as_text, item["results"].values())),
            True if item.get("is_error") else None,
        )
        for item in json_value(body)
    ]


def _kimi(body: str) -> list[Output]:
    return [Output(body[heading.end() :] if (heading := _KIMI.match(body)) else body)]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


_READERS: dict[ResultSyntax, Callable[[str], list[Output]]] = {
    "json": _json,
    "gemma": _gemma,
    "cohere": _cohere,
    "kimi": _kimi,
}


def read_outputs(syntax: ResultSyntax, body: str) -> list[Output]:
    """A body that is not in the family's form is taken as it stands."""
    body = body.strip()
    if syntax in _READERS:
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            return _READERS[syntax](body) or [Output(body)]
    return [Output(body)]
