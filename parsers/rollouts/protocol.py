"""Which family and which text protocols a rollout uses. An ordinary answer uses none."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..quoted import without_quoted
from .calls import Tools
from .environment import environment_markers
from .families.call_syntaxes import Written
from .families.choose import guess_family, stripped_form
from .families.family import Family
from .families.markers import STEP, Markers, markers_of
from .families.table import FAMILIES, JSON_CALL, PYTHON_LIST, SEARCH_TAGS, TOOL_TAGS, UNKNOWN
from .prompts import Prompt

_TAG = re.compile(r"<[/|｜a-z]")
_BRACKET_TOKEN = re.compile(r"\[(?:/?T[HO]|e~)")
_UNMARKED_STARTS = ("[", "analysis", "commentary", "final", "thought\n", "to=", " to=")
_ACTION = re.compile(
    rf"^Action{STEP} ?(?:[A-Za-z_][\w.-]{{1,63}}\[|[\w. -]{{1,64}}\r?\nAction Input:)", re.M
)
_REACT_CONTEXT = re.compile(
    rf"^(?:Thought{STEP}|Observation{STEP}|Action Input:|Action{STEP} ?Finish\[)", re.M
)
_SEARCH_RESULT = re.compile(r"</search>\s*<(information|result)>")
_PLAIN_QUERY = re.compile(r"<search>[^<]*</search>")
_TOOL_BLOCK = re.compile(r"<tool_call>\s*(?:[{\[<]|\Z)|</tool_call>|</tool_response>")
_OPEN_RESPONSE = re.compile(r"^<tool_response>", re.M)
_PYTHON_EXAMPLE = re.compile(r"\[\w{1,64}\(\w{1,64}=")


class Protocol(NamedTuple):
    markers: Markers
    environment: Markers
    """The markers of what the environment writes."""
    family: Family | None
    is_guessed: bool
    """Whether only the policy's own text points to the family."""
    tools: Tools
    expects_calls: bool
    react: bool
    commands: bool
    """Whether a message's last fenced block or `<command>` is an action, as in SWE-agent."""
    asks_for_python: bool

    def is_call(self, written: Written) -> bool:
        """In a Python list, `sqrt(2)` and `Point(x=2)` are answers unless something says not."""
        is_asked_for = self.asks_for_python and not written.positional
        return not written.error and (is_asked_for or written.name in self.tools)


def detect(
    prompt: Prompt,
    texts: list[str],
    schemas: Sequence[Mapping[str, Any]],
    shell: bool = False,
    searches: bool = False,
) -> Protocol:
    """A protocol counts if the prompt sets it out, or the policy's texts plainly follow it.

    `shell` and `searches` say that the environment's replies are a shell's, or Search-R1's.
    """
    asked = "\n".join(message.text for message in prompt.messages)
    text = "\n".join(texts)
    family = prompt.family or guess_family(texts)
    own = [family, stripped_form(family, texts, prompt.family is not None)] if family else []
    own += [] if prompt.family else [UNKNOWN]
    prose = without_quoted(text) if "`" in text else text
    tags = _search_tags(asked, prose, markers_of(*filter(None, own)))
    taught = [tags or (SEARCH_TAGS["information"] if searches else None)]
    if "<tool_" in text and (
        schemas
        or "<tool_call>" in asked
        or _TOOL_BLOCK.search(prose)
        or _OPEN_RESPONSE.search(prose)
    ):
        taught.append(TOOL_TAGS)
    asks_for_python = "[" in asked and bool(_PYTHON_EXAMPLE.search(asked))
    if schemas or asks_for_python:
        taught.append(PYTHON_LIST)
    if schemas and family is None and '"parameters"' in text:
        taught.append(JSON_CALL)
    families = tuple(filter(None, [*own, *taught]))
    react = _is_react(asked, prose)
    return Protocol(
        markers=markers_of(*families, react=react),
        environment=environment_markers(families),
        family=family,
        is_guessed=prompt.family is None,
        tools={str(tool["name"]): tool["parameters"] for tool in schemas},
        expects_calls=bool(schemas) or "<tool_call>" in asked or "<search>" in asked,
        react=react,
        commands=shell or _asks_for_commands(asked),
        asks_for_python=asks_for_python,
    )


def is_plain(text: str, prompt: Prompt, schemas: Sequence[Any]) -> bool:
    """Whether a text is sure to be nothing but speech."""
    family = prompt.family
    # The quick scan knows the table's markers, and nothing of a family that has lost its own.
    is_scanned = family is None or (family.name in FAMILIES and family.unmarked_thinking is None)
    return is_scanned and not schemas and not may_have_protocol(text)


def may_have_protocol(text: str) -> bool:
    """A quick scan that most answers fail, which spares them the full reading."""
    if ("<" in text and _TAG.search(text)) or ("`" in text and "```" in text):
        return True
    if ("[" in text and _BRACKET_TOKEN.search(text)) or "◁" in text:
        return True
    if text[:1] in "[acft " and text.startswith(_UNMARKED_STARTS):
        return True
    return ":" in text and ("Action" in text or "Thought" in text)


def _search_tags(asked: str, prose: str, own: Markers) -> Family | None:
    """`<search>` is also an HTML element, and the others are common in XML."""
    if "search>" not in prose and "information>" not in prose and "result>" not in prose:
        return None
    if pair := _SEARCH_RESULT.search(prose):
        return SEARCH_TAGS[pair[1]]
    if "<search>" in asked and any(f"<{t}>" in asked for t in ("information", "result", "answer")):
        return SEARCH_TAGS["result" if "<result>" in asked else "information"]
    beside_tags = "</think>" in prose or "<answer>" in prose
    if query := _PLAIN_QUERY.search(prose):
        is_used = beside_tags or own.end_of(prose) <= query.end()
    else:
        is_used = (beside_tags and "<information>" in prose) or "</think>\n<search>" in prose
    return SEARCH_TAGS["information"] if is_used else None


def _is_react(asked: str, prose: str) -> bool:
    if "Action" not in prose and "Thought" not in prose:
        return False
    if "Thought" in asked and ("Finish[" in asked or "Action Input:" in asked):
        return True
    return bool(_ACTION.search(prose) and _REACT_CONTEXT.search(prose))


def _asks_for_commands(asked: str) -> bool:
    return "DISCUSSION\n" in asked and "command" in asked and "shell" in asked
