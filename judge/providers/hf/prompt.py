"""A request as a local model's prompt, with tools whether or not its chat template knows them.

Tools are in the template's own format if it writes calls as JSON. Otherwise, as for SmolLM2, the
system prompt describes them. At each step the model chooses between one call and its answer.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from ....parsers.json_values import encodable
from ...errors import JudgeError
from ..base import Request
from .json_grammar import to_json

Message = Mapping[str, Any]

AFTER_THINKING = "\n</think>\n\n"

_OUR_CALL = ('{"tool": "', '", "arguments": ')
_PROBE_CALL = re.compile(r'(?s)(.*?)probe_name(.*?)\{"probe_key"[^}]*\}?(.*)')
_TOOLS = """\
You have these tools:
{tools}
To use one, reply with {{"tool": its name, "arguments": {{...}}}} and wait for its result. \
When you need no tool, give your answer."""


def call_id(request: Request) -> str:
    """Mistral's templates insist on ids of nine letters or digits."""
    return f"call{len(request.messages):05}"


class Prompter:
    def __init__(self, tokenizer: Any, special: Iterable[str]) -> None:
        if not tokenizer.chat_template:
            raise JudgeError("the model has no chat template; use an instruction-tuned one")
        self._tokenizer = tokenizer
        self._special = re.compile("|".join(map(re.escape, special)) or "(?!)")
        self._own_call = self._find_call_format()
        self.thinks = "think>" in str(tokenizer.chat_template)

    @cached_property
    def _adds_bos(self) -> bool:
        return self._tokenizer.encode("?")[0] == self._tokenizer.bos_token_id

    def call_opening(self, name: str) -> str:
        """A call of this tool, up to its arguments."""
        return name.join(self._own_call[:2] if self._own_call else _OUR_CALL)

    @cached_property
    def answer_ending(self) -> str:
        """What ends the model's turn. `hf/` stops without it, but a server waits for it."""
        said = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "probe_text"}]
        _, found, ending = self._apply(said, [], add_generation_prompt=False).partition(
            "probe_text"
        )
        return (found and ending.rstrip()) or self._tokenizer.eos_token or ""

    @property
    def call_ending(self) -> str:
        """The same, after a call's arguments."""
        return self._own_call[2] if self._own_call else "}" + self.answer_ending

    def render(self, request: Request, thinking: bool) -> str:
        """If `thinking`, the prompt ends inside `<think>`; otherwise never."""
        if request.raw:
            return (self._tokenizer.bos_token or "") * self._adds_bos + self.plain(request.raw_text)
        tools = self.plain(list(request.tools or ()))
        messages = self.plain(list(request.messages))
        if self._own_call:
            messages = [_with_parsed_calls(message) for message in messages]
        else:
            messages, tools = self._with_tools_as_text(messages, tools), []
        try:
            prompt = self._apply(messages, tools, enable_thinking=thinking)
        except TemplateError:  # Some templates have no system role, or need roles to alternate.
            prompt = self._apply(_alternating(messages), tools, enable_thinking=thinking)
        if prompt.rstrip().endswith("<think>"):
            return prompt if thinking else prompt + AFTER_THINKING
        return f"{prompt}<think>\n" if thinking else prompt

    def _apply(self, messages: Sequence[Message], tools: Sequence[Message], **options: Any) -> str:
        functions = [{"type": "function", "function": tool} for tool in tools] or None
        options = {"tokenize": False, "add_generation_prompt": True, **options}
        return self._tokenizer.apply_chat_template(messages, tools=functions, **options)

    def _find_call_format(self) -> tuple[str, str, str] | None:
        """What the template writes around a name and arguments, if it has tools and JSON calls."""
        parameters = {"type": "object", "properties": {}}
        tools = [{"name": "probe_name", "description": "probe_purpose", "parameters": parameters}]
        function = {"name": "probe_name", "arguments": {"probe_key": 1}}
        call = {"id": "probe1234", "type": "function", "function": function}
        asked = [{"role": "user", "content": "?"}]
        called = [*asked, {"role": "assistant", "content": "", "tool_calls": [call]}]
        with suppress(TemplateError, TypeError, ValueError):
            prompt = self._apply(asked, tools, enable_thinking=False)
            whole = self._apply(called, tools, enable_thinking=False, add_generation_prompt=False)
            found = _PROBE_CALL.match(whole[len(prompt) :])
            if found and whole.startswith(prompt) and "probe_purpose" in prompt:
                # Where the prompt opens the thinking, `render` or the model has closed it.
                _, closed, opening = found[1].rpartition("</think>")
                return opening.lstrip() if closed else opening, found[2], found[3].rstrip()
        return None

    def _with_tools_as_text(self, messages: list[Message], tools: list[Message]) -> list[Message]:
        written = []
        for message in messages:
            role, text = message["role"], message.get("content") or ""
            for call in message.get("tool_calls") or ():
                function = call["function"]
                opening = self.call_opening(function["name"])
                text = f"{text}\n{opening}{function['arguments']}}}".lstrip()
            if role == "tool":
                heading = "The tool failed" if message.get("is_error") else "The tool's result"
                role, text = "user", f"{heading}:\n{text}"
            written.append({"role": role, "content": text})
        if tools:
            system = [written.pop(0)["content"]] if written[0]["role"] == "system" else []
            guide = _TOOLS.format(tools="\n".join(map(to_json, tools)))
            written.insert(0, {"role": "system", "content": "\n\n".join([*system, guide])})
        return written

    def plain(self, value: Any) -> Any:
        """With special tokens as plain text, so that a rollout cannot end its own turn."""
        if isinstance(value, str):
            return self._special.sub(_spaced, encodable(value))
        if isinstance(value, Mapping):
            return {key: self.plain(item) for key, item in value.items()}
        return [self.plain(item) for item in value] if isinstance(value, list | tuple) else value


def _with_parsed_calls(message: Message) -> Message:
    """Chat templates take arguments as an object."""
    for call in message.get("tool_calls") or ():
        with suppress(ValueError, TypeError):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return {**message, "content": message.get("content") or ""}


def _alternating(messages: Sequence[Message]) -> list[Message]:
    merged: list[Message] = []
    for message in messages:
        role = "user" if message["role"] == "system" else message["role"]
        earlier = [merged.pop()["content"]] if merged and merged[-1]["role"] == role else []
        content = "\n\n".join([*earlier, message["content"]])
        merged.append({**message, "role": role, "content": content})
    return merged


def _spaced(token: re.Match[str]) -> str:
    return f"{token[0][0]} {token[0][1:]}" if len(token[0]) > 1 else "\ufffd"
