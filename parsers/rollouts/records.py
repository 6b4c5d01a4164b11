"""The parts of a rollout: messages, turns, calls and results.

These are dataclasses so that importing the verifier does not pay for pydantic.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from .image import Image

Defect = Literal[
    "unclosed_thinking",
    "unopened_thinking",
    "unclosed_tag",
    "unopened_tag",
    "malformed_call",
    "unanswered_call",
    "unmatched_result",
    "malformed_message",
    "cut_off",
]


def _repr(self: Any) -> str:
    """Stored keys come from the `repr`, so it names images only where there are some."""
    values = [(one.name, getattr(self, one.name)) for one in fields(self) if one.repr]
    shown = [f"{name}={value!r}" for name, value in values if value or "images" not in name]
    return f"{type(self).__qualname__}({', '.join(shown)})"


@dataclass(frozen=True, slots=True)
class Message:
    """One message of the prompt.

    >>> from fairturn.parsers import read_rollout
    >>> read_rollout("2+2?", "4").prompt
    (Message(role='user', text='2+2?'),)
    """

    role: str
    """Who wrote the message, such as `system` or `user`."""
    text: str
    """The message's text."""
    images: tuple[Image, ...] = ()
    """The images in the message."""

    __repr__ = _repr


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolCall:
    """An attempt to call a tool, valid or not.

    >>> from fairturn.parsers import read_rollout
    >>> [call] = read_rollout("Who?", "<search>Ada</search>").turns[0].calls
    >>> call.name, call.arguments, call.valid
    ('search', {'query': 'Ada'}, True)
    """

    name: str
    """The name of the tool."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """The arguments, by name."""
    id: str | None = None
    """The call's id, if it has one."""
    raw: str = ""
    """The call or its arguments as the policy wrote them, where they came as text."""
    error: str | None = None
    """Why the call could not be read."""

    @property
    def valid(self) -> bool:
        """Whether the call could be read. It is not checked against the tool's schema."""
        return self.error is None


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolResult:
    """What came back from a tool, or what the policy passed off as that.

    >>> from fairturn.parsers import read_rollout
    >>> text = "<search>Ada</search><information>Born 1815</information>"
    >>> read_rollout("When?", text).turns[0].results
    (ToolResult(text='Born 1815', trusted=False, is_error=False, call=0),)
    """

    text: str
    """The result's text."""
    trusted: bool
    """Whether the environment is known to have written it. If not, it is never evidence."""
    is_error: bool = False
    """Whether the provider flagged the result as an error.

    Without a flag, it is true for a result that starts like an error: `Error:`, `Error executing`,
    `Unknown function '`, `ValueError(`, `Traceback` or `{"error": ...`.
    """
    call: int | None = None
    """The index, in the turn's `calls`, of the call that it answers."""
    error_guessed: bool = field(default=False, repr=False, compare=False)
    """Whether `is_error` comes from how the text starts, as the environment set no flag."""
    images: tuple[Image, ...] = ()
    """The images in the result."""

    __repr__ = _repr


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """One assistant message and what came back.

    >>> from fairturn.parsers import read_rollout
    >>> [turn] = read_rollout("2+2?", "<think>Easy.</think> 4").turns
    >>> turn.thinking, turn.text
    ('Easy.', '4')
    """

    text: str = ""
    """The policy's visible text, without its thinking, its calls and their results."""
    thinking: str = ""
    """The policy's thinking in this turn."""
    calls: tuple[ToolCall, ...] = ()
    """The tool calls that the policy attempted."""
    results: tuple[ToolResult, ...] = ()
    """The tool results that followed, whether trusted or not."""
    reply: str | None = None
    """What the user or the environment said next, other than tool results."""
    defects: tuple[Defect, ...] = ()
    """The problems that were found in reading the turn.

    `unclosed_thinking` and `unopened_thinking` mean that a thinking tag lacks its partner.
    `unclosed_tag` and `unopened_tag` mean the same for an answer, call or result tag, and an
    unclosed call or result ends at the next tag. `malformed_call` means that a call could not be
    read, and `ToolCall.error` says why. `unanswered_call` is a call with no result, and
    `unmatched_result` is a result with no call. `malformed_message` means that a content block of
    an unknown type was left out. `cut_off` means that generation stopped at a limit.
    """
    raw: str = ""
    """All the text that the policy wrote in this turn, with its tags.

    Thinking and calls that arrived in fields of their own are not part of it.
    """
    tokens: int | None = None
    """The number of tokens that the policy wrote in this turn, if it is known.

    For a step it is a share of the reply's count, by characters, except in `TurnGRPOTrainer`, where
    it is exact.
    """
    message: int | None = None
    """The index of the turn's first message, if the completion was a list."""
    span: tuple[int, int] | None = None
    """Where `raw` starts and ends in the completion, if that was text."""
    starts_in_thinking: bool = False
    """Whether thinking was already open, as when the template wrote `<think>`."""
    thinking_apart: bool = False
    """Whether thinking arrived in a field of its own."""
    thinking_guessed: bool = field(default=False, repr=False)
    """Whether it thought in the markers of a family that only its own text points to.

    It is left out of the `repr`, from which stored splits and teachers' answers take their keys.
    """
    ends_on_call: bool = False
    """Whether nothing was said after the last call, so that `text` only leads up to it."""
    step: int | None = field(default=None, repr=False)
    """The turn's position among the steps of a reply, from 0. It is None for other turns."""
    margins: tuple[str, str] = field(default=("", ""), repr=False)
    """The spaces and the separator that were taken from either end of a step's `text`."""
    images: tuple[Image, ...] = ()
    """The images in the policy's own message."""
    reply_images: tuple[Image, ...] = ()
    """The images in `reply`."""

    __repr__ = _repr
