"""What a tool is for, as far as its name, its arguments and its description show."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from ..rollouts.records import ToolCall

Purpose = Literal["search", "read", "run", "other"]
"""To look something up, to show a page or a file, to run code or a command, or none of these."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST = 300

# The first row that fits decides, so `search_code` searches and `get_result(expression)` does not.
_SIGNS: list[tuple[Literal["name", "argument", "description"], Purpose, str]] = [
    (
        "name",
        "search",
        r"\w*search\w*|retriev\w+|lookup|grep|google|bing|duckduckgo|tavily|serp\w*",
    ),
    (
        "name",
        "run",
        r"i?python|py|bash|shell|z?sh|powershell|terminal|interpreter|repl|sandbox|jupyter|js"
        r"|javascript|calc|calculat\w+|comput(?:e|ation)|eval|evaluat(?:e|or)|arithmetic|sympy",
    ),
    (
        "argument",
        "run",
        r"expr|expression|formula|equation|script|program|cmd|(?:source|python)_code",
    ),
    (
        "name",
        "other",
        r"echo|print|say|think|scratchpad|write|save|edit|create|insert|append|replace|submit"
        r"|finish|send|translate|convert|concat\w*|reverse|(?:de|en)code|format|generate",
    ),
    ("name", "search", r"find|look|wiki\w*|rag|kb|knowledge|corpus|arxiv|pubmed|scholar"),
    (
        "name",
        "read",
        r"read\w*|open|view\w*|cat|fetch\w*|brows\w+|visit|crawl\w*|scrap\w+|goto|scroll",
    ),
    (
        "description",
        "run",
        r"(?:runs?|exec\w+|evaluat\w+|interprets?) (?:\w+ ){0,4}(?:code|python|javascript|scripts?"
        r"|programs?|commands?|expressions?|snippets?)|calculator|arithmetic"
        r"|^(?:calculate|compute|solve|add|multiply|subtract|divide)s?",
    ),
    ("description", "search", r"search\w*|retriev\w+|looks? up|finds?"),
    ("description", "read", r"fetch\w*|brows\w+|reads?|opens?"),
    ("name", "read", r"files?|logs?|page|contents?"),
    ("name", "search", r"get|show|list"),
    ("argument", "run", r"code|command"),
    ("argument", "read", r"urls?"),
    ("name", "run", r"code|command|cmd|script|maths?|wolfram\w*|solver?|node"),
    ("name", "other", r"add|sum|plus|subtract|multiply|divide|power|sqrt|count|random"),
]
_PATTERNS: list[tuple[str, Purpose, re.Pattern[str]]] = [
    (part, purpose, re.compile(rf"\b(?:{words})\b")) for part, purpose, words in _SIGNS
]

_OF_FILES = frozenset("file files filename filepath path dir directory grep cat".split())


def purpose_of(name: str, arguments: Iterable[Any], description: Any = "") -> Purpose | None:
    """None if nothing shows it.

    >>> purpose_of("webSearch", ["q"]), purpose_of("tool_2", ["expression"]), purpose_of("x", [])
    ('search', 'run', None)
    """
    parts = {
        "name": " ".join(_WORD.findall(name[:_LONGEST])).lower(),
        "argument": " ".join(one for one in arguments if isinstance(one, str)).lower(),
        "description": str(description or "")[:_LONGEST].lower(),
    }
    return next((purpose for part, purpose, sign in _PATTERNS if sign.search(parts[part])), None)


def purposes_of(tools: Iterable[Mapping[str, Any]]) -> dict[str, Purpose | None]:
    """By name, from the schemas, which the policy cannot change."""
    found: dict[str, Purpose | None] = {}
    for tool in tools:
        schema = tool.get("parameters")
        fields = schema.get("properties") if isinstance(schema, Mapping) else None
        arguments = fields if isinstance(fields, Mapping) else ()
        found[str(tool["name"])] = purpose_of(str(tool["name"]), arguments, tool.get("description"))
    return found


def purpose_of_call(call: ToolCall, offered: Mapping[str, Purpose | None]) -> Purpose | None:
    """The call's own arguments count last, or the policy could choose by adding one."""
    if call.name in offered and (purpose := offered[call.name]):
        return purpose
    return purpose_of(call.name, ()) or purpose_of(call.name, call.arguments)


def reads_files(call: ToolCall, purpose: Purpose | None) -> bool:
    """Whether it looks into the files that the policy's own code could have written."""
    names = [call.name[:_LONGEST]]
    if purpose != "search":  # Else an added argument could get a poor search left out.
        names += [key for key in call.arguments if isinstance(key, str)]
    return not _OF_FILES.isdisjoint(word.lower() for word in _WORD.findall(" ".join(names)))
