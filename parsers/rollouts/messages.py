"""Turns from OpenAI messages, Responses items and Anthropic blocks."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

from ..._support.errors import suggest
from ..errors import DataError
from .content import (
    THINKING,
    Item,
    as_message,
    call_of,
    calls_of,
    content_of,
    images_of,
    is_padded,
    kind_of,
    parts_of,
    role_of,
    text_of,
)
from .draft import Draft
from .environment import add_environment_text
from .image_parts import KINDS
from .prompts import Prompt, Thought, usual_thought
from .protocol import Protocol, detect, is_plain
from .records import Message, ToolCall
from .text import TextReader

_ROLES = ("assistant", "user", "tool", "system", "developer")
_SPOKEN = ("", "text", "output_text", "refusal")


class MessageReader:
    """One turn for each assistant message, or for each run of Responses output items."""

    def __init__(
        self,
        items: Sequence[Item],
        prompt: Prompt,
        schemas: Sequence[Mapping[str, Any]],
        *,
        trust: bool,
        truncated: bool,
    ) -> None:
        self.drafts: list[Draft] = []
        self.leading: list[Message] = []
        """What came before the policy's first message. It belongs to the prompt."""
        self.cut_off = False
        """Whether the provider says that it stopped the last message at a limit."""
        self._opened: Thought = prompt.opened
        self._trust = trust
        self._last_if_cut = items[-1] if items and truncated else None
        self._padded = len(items) > 1 and any(map(is_padded, items))
        self._joinable = self._spoke = False
        self.texts = [_spoken(item) for item in items if role_of(item) == "assistant"]
        self.is_plain = all(is_plain(text, prompt, schemas) for text in self.texts)
        self._context = prompt, schemas, items
        for index, item in enumerate(items):
            role, kind = role_of(item), kind_of(item)
            if role == "assistant" or (not role and not kind.endswith("_output")):
                self._add_output(index, item)
            elif self.drafts:
                self._add_input(self.drafts[-1], item)
                self._joinable = False
            else:
                self.leading.append(as_message(item))
        # The policy does not write roles, so this must not pass for an empty answer.
        if not self.drafts and (unknown := set(map(role_of, items)) - {"", *_ROLES}):
            role = min(unknown)
            raise DataError(
                f"the completion has the unknown role {role!r}; {suggest(role, _ROLES)}"
            )

    @cached_property
    def protocol(self) -> Protocol:
        prompt, schemas, items = self._context
        searches = any(map(_is_search_result, items))
        return detect(prompt, self.texts, schemas, any(map(_is_shell, items)), searches)

    def _add_output(self, index: int, item: Item) -> None:
        is_message, kind = bool(role_of(item)), kind_of(item)
        if not self._joinable or (self._spoke and (is_message or kind == "reasoning")):
            self.drafts.append(Draft(message=index))
            self._spoke = False
        self._joinable, self._spoke = True, self._spoke or is_message
        draft = self.drafts[-1]
        if is_message:
            self._add_message(draft, item)
        else:
            self._add_part(draft, item)
        self.cut_off = _hit_a_limit(item)
        if self.cut_off:
            draft.note("cut_off")

    def _is_cut(self, message: Item) -> bool:
        return message is self._last_if_cut or _hit_a_limit(message)

    def _add_message(self, draft: Draft, message: Item) -> None:
        thoughts = (text_of(message.get(key)) for key in THINKING)
        draft.think_apart(next(filter(None, thoughts), ""))
        parts = parts_of(content_of(message)) or parts_of(message.get("refusal"))
        parsed = deque(calls_of(message, self._padded))
        for is_spoken, run in groupby(parts, key=lambda part: kind_of(part) in _SPOKEN):
            if is_spoken:
                text = "".join(map(_words, run))
                self._add_text(draft, text, self._opening(draft, message, text), parsed)
            else:
                for part in run:
                    self._add_part(draft, part)
        if message.get("images") is not None:  # Where litellm puts what a model drew.
            draft.images += images_of(message["images"])
        # Some trainers keep a call as a block of the content too.
        if parsed and list(map(_signature, draft.calls)) != list(map(_signature, parsed)):
            for call in parsed:
                draft.call(call)

    def _opening(self, draft: Draft, message: Item, text: str) -> Thought:
        """The thought that a message starts in. None is open once a server has split it off."""
        said = message.get("starts_in_thinking")
        if not (said or self._opened) or draft.raw or draft.thinking_apart:
            return ""
        if any(message.get(key) == "" for key in THINKING):
            return ""
        if isinstance(said, bool):
            return (self._opened or usual_thought(self.protocol.family)) if said else ""
        if len(self.drafts) == 1:
            return self._opened
        # The prompt shows the template at work on the first message only.
        first = self.protocol.markers.of("think", "end_think").search(text)
        closes = first is not None and first.marker.kind == "end_think"
        return self._opened if closes or (not first and self._is_cut(message)) else ""

    def _add_text(self, draft: Draft, text: str, opened: Thought, parsed: deque[ToolCall]) -> None:
        draft.starts_in_thinking |= bool(opened)
        if self.is_plain and not opened:
            draft.say(text)
            draft.raw += text
            return
        reader = TextReader(draft, self.protocol, opened, trust=self._trust)
        reader.parsed = parsed
        reader.read(text)
        reader.close()

    def _add_part(self, draft: Draft, part: Item) -> None:
        kind = kind_of(part)
        if kind != "tool_result":
            draft.images += images_of([part])
        if kind in THINKING or kind == "redacted_thinking":
            fields = (part.get(key) for key in ("thinking", "text", "content", "summary"))
            draft.think_apart(next(filter(None, map(text_of, fields)), ""))
        elif kind.endswith("tool_result"):
            # Only a provider writes these, for the tools that it runs itself.
            _add_result(draft, part, trusted=kind != "tool_result" or self._trust)
        elif kind.endswith(("tool_use", "_call")):
            call = call_of(part)
            draft.call(call)
            ran = (part.get(key) for key in ("output", "outputs", "results", "error"))
            output = next((value for value in ran if value is not None), None)
            if output is not None or kind == "web_search_call":
                failed = part.get("status") == "failed" or bool(part.get("error"))
                text, images = text_of(output), images_of(output)
                draft.result(text, trusted=True, id=call.id, is_error=failed, images=images)
        elif not kind.startswith((*KINDS, "audio", "mcp_", "compaction", "container")):
            draft.note("malformed_message")

    def _add_input(self, draft: Draft, item: Item) -> None:
        if role_of(item) in ("tool", ""):
            _add_result(draft, item, trusted=True)
            return
        parts = parts_of(content_of(item))
        rest = [part for part in parts if not kind_of(part).endswith("tool_result")]
        for part in parts:
            if kind_of(part).endswith("tool_result"):
                _add_result(draft, part, trusted=True)
        if rest or not parts:
            results, replies = len(draft.results), len(draft.replies)
            add_environment_text(draft, text_of(rest), self.protocol.environment, "user")
            if len(draft.replies) > replies:
                draft.reply_images += images_of(rest)
            elif len(draft.results) > results and (images := images_of(rest)):
                draft.results[-1] = replace(draft.results[-1], images=images)


def _add_result(draft: Draft, item: Item, *, trusted: bool) -> None:
    ids = [item.get(key) for key in ("tool_call_id", "tool_use_id", "call_id")]
    ids += [part.get("text") for part in parts_of(item.get("tool_call_ids"))]
    content = content_of(item) if content_of(item) is not None else item.get("output")
    flag = item.get("is_error")
    if item.get("status") == "error" or (
        isinstance(content, dict) and kind_of(content).endswith("_error")
    ):
        flag = True
    draft.result(
        text_of(content),
        trusted=trusted,
        id=next((str(id) for id in ids if isinstance(id, str | int) and id != ""), None),
        name=name if isinstance(name := item.get("name"), str) else None,
        is_error=flag if isinstance(flag, bool) else None,
        images=images_of(content),
    )


def _hit_a_limit(item: Item) -> bool:
    stop = item.get("finish_reason") or item.get("stop_reason") or item.get("status")
    return stop in ("length", "max_tokens", "incomplete")


def _words(part: Item) -> str:
    words = part.get("text") or part.get("refusal")
    return words if isinstance(words, str) else ""


def _spoken(message: Item) -> str:
    content = content_of(message)
    return content if isinstance(content, str) else "".join(map(_words, parts_of(content)))


def _signature(call: ToolCall) -> tuple[str, Any]:
    return call.name, call.arguments


def _is_search_result(item: Item) -> bool:
    content = content_of(item) if role_of(item) == "user" else None
    return isinstance(content, str) and content.lstrip().startswith("<information>")


def _is_shell(item: Item) -> bool:
    """Signs of a shell agent that the policy cannot write: a parsed action, or a shell's reply."""
    if role_of(item) == "assistant":
        return isinstance(item.get("action"), str)
    content = content_of(item)
    is_text = isinstance(content, str)
    return is_text and (content.endswith("\nbash-$") or content.startswith("<returncode>"))
