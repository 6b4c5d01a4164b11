"""A trace as the tokens that an `hf/` judge would read and write on its way to that verdict.

The teacher's own messages will not do. `hf/` makes one call at a time, says nothing beside it,
spells JSON in one way, and does not see its earlier thinking.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...judge.llm.base import RECORD
from ...judge.providers.base import Call, Reply, Request
from ...judge.providers.hf.json_grammar import UnwritableError, spell, to_json
from ...judge.providers.hf.model import REASON_TOKENS, TEXT_TOKENS
from ...judge.providers.hf.prompt import AFTER_THINKING, Prompter, call_id
from ...judge.providers.hf.steps import Tokens, shared_length
from ...judge.providers.hf.writer import Vocabulary
from ...judge.tools.base import ToolError
from ...judge.tools.messages import exchange, opening
from ...judge.tools.settings import MOST_STEPS, ToolSettings
from ...judge.tools.toolbox import NOT_RUN, Result, read_arguments
from .traces import Trace

_SLACK = 1.25
"""A student may need more room than the longest of its teacher's texts."""


class Passage(NamedTuple):
    tokens: Tokens
    written: list[int]
    """The positions of the tokens that the judge writes."""


@dataclass
class Lesson:
    passages: list[Passage] = field(default_factory=list)
    calls: int = 0
    longest: dict[str, int] = field(default_factory=dict)
    """The most tokens in a `thought`, a `reason` and an `argument`."""


class _Step(NamedTuple):
    thought: str
    call: Mapping[str, Any] | None
    """None for the verdict."""


class Lessons:
    def __init__(
        self, tokenizer: Any, teacher: ToolSettings, tools: Sequence[Mapping[str, Any]]
    ) -> None:
        self._vocabulary = Vocabulary(tokenizer)
        self._prompter = Prompter(tokenizer, self._vocabulary.special.values())
        self._teacher, self._tools = teacher, {tool["name"]: tool for tool in tools}
        self.can_think = self._prompter.thinks

    def of(self, trace: Trace, thinking: bool) -> Lesson:
        """Raises `UnwritableError` if the student could never take these steps."""
        record, lesson, thoughts = trace.details[RECORD], Lesson(), []
        tools = list(self._tools.values()) or None
        messages = opening(record["messages"]) if tools else record["messages"]
        for thought, call in _steps(trace):
            thoughts.append(thought)
            request = Request(messages=messages, schema=record["schema"], tools=tools)
            if call is None:
                fields, reply = spell(self._prompter.plain(record["fields"]), record["schema"])
                reply += self._prompter.answer_ending
                self._measure(lesson, "reason", fields)
            else:
                try:
                    arguments, reply = self._call(call)
                except UnwritableError:
                    if call["is_error"]:  # The teacher learnt nothing from it.
                        continue
                    raise
                made = Call(id=call_id(request), name=call["name"], arguments=to_json(arguments))
                result = Result(call["result"], call["is_error"])
                messages = messages + exchange(Reply(calls=(made,)), [result])
                lesson.calls += 1
                self._measure(lesson, "argument", arguments)
            if thinking:
                thought = self._thought(thoughts)
                reply = thought + AFTER_THINKING + reply
                self._measure(lesson, "thought", thought)
            thoughts = []
            self._add(lesson, self._prompter.render(request, thinking), reply)
        if lesson.calls > MOST_STEPS or (tools and self._teacher.must_use_tool > lesson.calls):
            raise UnwritableError
        return lesson

    def room_for(self, lessons: Sequence[Lesson], thinking: bool) -> dict[str, int]:
        """The fields of a spec that let the student write all that it was taught."""

        def most(kind: str) -> int:
            return int(_SLACK * max(lesson.longest.get(kind, 0) for lesson in lessons)) + 8

        room = {"thinking_budget": most("thought")} if thinking else {}
        if most("reason") > REASON_TOKENS or most("argument") > TEXT_TOKENS:
            least = TEXT_TOKENS if self._tools else REASON_TOKENS  # One field bounds both.
            room["max_tokens"] = max(most("reason"), most("argument"), least)
        if (calls := max(lesson.calls for lesson in lessons)) > self._teacher.max_steps:
            room["max_steps"] = calls
        return room

    def _call(self, call: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
        """Its arguments, and the whole reply that makes it."""
        if (tool := self._tools.get(call["name"])) is None:
            raise UnwritableError
        try:
            given = read_arguments(Call(id="", name=call["name"], arguments=call["arguments"]))
        except ToolError:
            raise UnwritableError from None
        arguments, text = spell(self._prompter.plain(given), tool["parameters"])
        prompter = self._prompter
        return arguments, prompter.call_opening(call["name"]) + text + prompter.call_ending

    def _thought(self, parts: Sequence[str]) -> str:
        text = "\n\n".join(filter(None, parts)).replace("<think>", "")
        return self._prompter.plain(text.replace("</think>", "< /think>")).strip()

    def _measure(self, lesson: Lesson, kind: str, value: Any) -> None:
        if isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                self._measure(lesson, kind, item)
        elif isinstance(value, str):
            text = value if kind == "thought" else json.dumps(value, ensure_ascii=False)
            length = len(self._vocabulary.encode(text))
            lesson.longest[kind] = max(length, lesson.longest.get(kind, 0))

    def _add(self, lesson: Lesson, prompt: str, reply: str) -> None:
        """Encoded in one piece, as in judging: a token may lie across the prompt's end."""
        tokens = self._vocabulary.encode(prompt + reply)
        start = shared_length(self._vocabulary.encode(prompt), tokens)
        written = list(range(max(start, 1), len(tokens)))
        # Where a step goes on from the very tokens of the last, one pass teaches both.
        if lesson.passages and (last := lesson.passages[-1]).tokens == tokens[: len(last.tokens)]:
            written = lesson.passages.pop().written + written
        lesson.passages.append(Passage(tokens, written))


def has_thought(trace: Trace) -> bool:
    return any(step.thought for step in _steps(trace))


def _steps(trace: Trace) -> Iterator[_Step]:
    """Each call that was run, and then the verdict. Prose counts as thinking."""
    waiting: list[str] = []
    for step in trace.details.get("trace", [])[:-1]:
        prose = step["text"].strip()
        waiting += [step["thinking"].strip(), "" if prose.startswith(("{", "```")) else prose]
        for call in step["calls"]:
            if not (call["is_error"] and call["result"].startswith(NOT_RUN)):
                yield _Step("\n\n".join(filter(None, waiting)), call)
                waiting = []
    waiting.append(trace.details.get("thinking", "").strip())
    yield _Step("\n\n".join(filter(None, waiting)), None)
