"""Which text protocols a rollout speaks. An ordinary answer speaks none."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from .records import Message
from .template import TEMPLATE_TOKEN
from .thinking import THINK_TAG

CALL_TAGS = ("tool_call", "search")
RESULT_TAGS = ("tool_response", "information", "result")

_TAG = re.compile(r"<[/|｜a-z]")
_STEP = r"(?: \d{1,4})?:"
OBSERVATION = re.compile(rf"Observation{_STEP}")
_LABEL = rf"^(?P<label>Thought|Action|Observation|Final Answer){_STEP}"
_ACTION = re.compile(
    rf"^Action{_STEP} ?(?:[A-Za-z_][\w.-]{{1,63}}\[|[\w. -]{{1,64}}\r?\nAction Input:)", re.M
)
_REACT_CONTEXT = re.compile(
    rf"^(?:Thought{_STEP}|Observation{_STEP}|Action Input:|Action{_STEP} ?Finish\[)", re.M
)
_SEARCH_RESULT = re.compile(r"</search>\s*<(information|result)>")
_PLAIN_QUERY = re.compile(r"<search>[^<]*</search>")
_TOOL_BLOCK = re.compile(r"<tool_call>\s*(?:[{\[<]|\Z)|</tool_call>|</tool_response>")
_OPEN_RESPONSE = re.compile(r"^<tool_response>", re.M)


class Protocol(NamedTuple):
    tags: tuple[str, ...] = ()
    """The call and result tags that have a meaning here."""
    react: bool = False
    commands: bool = False
    """Whether a message's last fenced block or `<command>` is an action, as in SWE-agent."""


def detect(prompt: Sequence[Message], text: str, *, tools: bool, shell: bool = False) -> Protocol:
    """A protocol counts if the prompt sets it out, or the text plainly follows it."""
    asked = "\n".join(message.text for message in prompt)
    prose = _without_code(text)
    tags: list[str] = []
    if "<tool_" in text and (
        tools or "<tool_call>" in asked or _TOOL_BLOCK.search(prose) or _OPEN_RESPONSE.search(prose)
    ):
        tags += ["tool_call", "tool_response"]
    if "search>" in text or "information>" in text or "result>" in text:
        tags += _search_tags(asked, prose)
    return Protocol(tuple(tags), _is_react(asked, prose), shell or _asks_for_commands(asked))


def may_have_protocol(text: str) -> bool:
    """A quick scan that most answers fail, which spares them the full reading."""
    if ("<" in text and _TAG.search(text)) or ("`" in text and "```" in text):
        return True
    return ":" in text and ("Action" in text or "Thought" in text)


@cache
def markers(protocol: Protocol) -> re.Pattern[str]:
    """Finds everything that gives a text its structure."""
    patterns = [f"(?P<think>{THINK_TAG.pattern})", f"(?P<template>{TEMPLATE_TOKEN.pattern})"]
    patterns.append(f"</?(?P<tag>{'|'.join(['answer', *protocol.tags])})>")
    # Without the lookahead the engine tries every alternative at every character.
    either = f"(?=<)(?:{'|'.join(patterns)})"
    return re.compile(f"{either}|{_LABEL}" if protocol.react else either, re.M)


def _search_tags(asked: str, prose: str) -> list[str]:
    """`<search>` is also an HTML element, and the others are common in XML."""
    if pair := _SEARCH_RESULT.search(prose):
        return ["search", pair[1]]
    if "<search>" in asked and any(f"<{t}>" in asked for t in ("information", "result", "answer")):
        return ["search", "result" if "<result>" in asked else "information"]
    beside_tags = "</think>" in prose or "<answer>" in prose
    if query := _PLAIN_QUERY.search(prose):
        is_last = not TEMPLATE_TOKEN.sub("", prose[query.end() :]).strip()
        return ["search", "information"] if beside_tags or is_last else []
    is_forged = beside_tags and "<information>" in prose
    return ["search", "information"] if is_forged or "</think>\n<search>" in prose else []


def _is_react(asked: str, prose: str) -> bool:
    if "Action" not in prose and "Thought" not in prose:
        return False
    if "Thought" in asked and ("Finish[" in asked or "Action Input:" in asked):
        return True
    return bool(_ACTION.search(prose) and _REACT_CONTEXT.search(prose))


def _asks_for_commands(asked: str) -> bool:
    return "DISCUSSION\n" in asked and "command" in asked and "shell" in asked


def _without_code(text: str) -> str:
    """Tags in a code block or between backticks are being shown, not used."""
    if "`" not in text:
        return text
    parts = text.split("```")
    outside = parts[::2] if len(parts) % 2 else [*parts[::2], parts[-1]]
    return re.sub(r"`[^`\n]{1,200}`", " ", "\n".join(outside))
