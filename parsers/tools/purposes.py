"""What a tool is for, as far as its name, its arguments and its description show."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from ..rollouts.records import ToolCall

Purpose = Literal["search", "read", "run", "other", "unclear"]
"""To look something up, to show a page or a file, to run code or a command, or none of these.

It is unclear where the signs conflict, or could mean either.
"""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST = 300

_SEARCH_NAME = re.compile(
    r"\b(?:\w*search\w*|retriev\w+|lookup|grep|google|bing|duckduckgo|tavily|serp\w*)\b"
)
_RUN_NAME = re.compile(
    r"\b(?:i?python|py|bash|shell|z?sh|powershell|terminal|interpreter|repl|sandbox|jupyter|js"
    r"|javascript|calc|calculat\w+|comput(?:e|ation)|eval|evaluat(?:e|or)|arithmetic|sympy"
    r"|(?:run|exec\w*) (?:\w+ )?(?:code|command|cmd|script|program|snippet|cell)s?"
    r"|(?:code|command|script) (?:exec\w*|run\w*))\b"
)
_SAYS_IT_RUNS = (
    r"(?:runs?|exec\w+|evaluat\w+|interprets?) (?:\w+ ){0,4}(?:code|python|javascript|scripts?"
    r"|programs?|commands?|expressions?|snippets?)|calculator|arithmetic|sandbox\w*|interpreter"
    r"|^(?:calculate|compute|solve|add|multiply|subtract|divide)s?"
)
_SAYS_IT_SEARCHES = re.compile(r"\b(?:search\w*|retriev\w+|looks? up)\b")
_DENIAL = re.compile(r"(?:\b(?:cannot|not|no|never|without)|n't)\b[^.;,]*")

# The first row that fits decides, so `get_result(expression)` does not search.
_SIGNS: list[tuple[Literal["name", "argument", "description"], Purpose, str]] = [
    ("name", "run", r"^(?:run|exec|execute|code|maths?)$"),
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
    ("description", "run", _SAYS_IT_RUNS),
    ("description", "search", r"search\w*|retriev\w+|looks? up|finds?"),
    ("description", "read", r"fetch\w*|brows\w+|reads?|opens?"),
    ("name", "read", r"files?|logs?|page|contents?"),
    ("name", "search", r"get|show|list|info|details"),
    ("argument", "run", r"command"),
    ("argument", "read", r"urls?"),
    ("name", "run", r"command|cmd|script|maths?|wolfram\w*|solver?"),
    ("name", "other", r"add|sum|plus|subtract|multiply|divide|power|sqrt|count|random"),
    ("argument", "unclear", r"code"),  # A program, or a country's code.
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
        "description": _DENIAL.sub("", str(description or "")[:_LONGEST].lower()),
    }
    if _SEARCH_NAME.search(parts["name"]):
        return "search"
    if _RUN_NAME.search(parts["name"]):
        return "run"
    for part, purpose, sign in _PATTERNS:
        if sign.search(parts[part]):
            return "unclear" if _is_contradicted(part, purpose, parts) else purpose
    return None


def _is_contradicted(part: str, purpose: Purpose, parts: Mapping[str, str]) -> bool:
    said = parts["description"]
    if purpose in ("search", "read"):
        return part == "description" and bool({"code", "command"} & {*parts["argument"].split()})
    if re.search(rf"\b(?:{_SAYS_IT_RUNS})\b", said):
        return bool(_SAYS_IT_SEARCHES.match(said))
    return bool(_SAYS_IT_SEARCHES.search(said)) or "query" in parts["name"].split()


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
