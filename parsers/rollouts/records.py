"""What every judge sees, whatever shape the rollout came in.

These are dataclasses so that importing the verifier does not pay for pydantic.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from .ending import ending_of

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


@dataclass(frozen=True, slots=True)
class Message:
    """One message of the prompt."""

    role: str
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolCall:
    """An attempt to call a tool, valid or not."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    id: str | None = None
    raw: str = ""
    """The call or its arguments as the policy wrote them, where they came as text."""
    error: str | None = None
    """Why the call could not be read."""

    @property
    def valid(self) -> bool:
        return self.error is None


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolResult:
    """What came back from a tool, or what the policy passed off as that."""

    text: str
    trusted: bool
    """Whether the environment is known to have written it. If not, it is never evidence."""
    is_error: bool = False
    call: int | None = None
    """The index, in the turn's `calls`, of the call that it answers."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """One assistant message and what came back."""

    text: str = ""
    """What the policy said aloud: no thinking, no calls and no results."""
    thinking: str = ""
    calls: tuple[ToolCall, ...] = ()
    results: tuple[ToolResult, ...] = ()
    reply: str | None = None
    """What the user or the environment said next, other than tool results."""
    defects: tuple[Defect, ...] = ()
    raw: str = ""
    """All the text that the policy wrote in this turn, with its tags.

    Thinking and calls that arrived in fields of their own are not part of it.
    """
    tokens: int | None = None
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


@dataclass(frozen=True, slots=True, kw_only=True)
class Rollout:
    """One attempt of the policy at one question."""

    prompt: tuple[Message, ...] = ()
    turns: tuple[Turn, ...] = ()
    reference: str | tuple[str, ...] | None = None
    """The right answer, or several accepted ones."""
    tools: tuple[Mapping[str, Any], ...] = ()
    """The tools on offer, each as `{"name", "description", "parameters"}`."""
    id: str | None = None
    group: str | None = None
    """Names the rollouts of one question. Without it, equal prompts make a group."""
    truncated: bool = False
    """Whether generation was cut off."""
    meta: Mapping[str, Any] = field(default_factory=dict)
    """The row's other columns."""
    tokens: int | None = None
    """How many tokens the policy wrote in all, if known."""
    provenance_unknown: bool = False
    """Whether it is flat text, and nobody said which parts the environment wrote."""
    trusts_inline: bool = field(default=False, repr=False)
    """Whether results inside the text were taken on the caller's word, so may yet be forged."""
    family: str | None = field(default=None, repr=False)
    """The model family's name or description, if it is known and not merely guessed."""

    @property
    def references(self) -> tuple[str, ...]:
        """Every accepted answer."""
        if isinstance(self.reference, str):
            return (self.reference,)
        return self.reference or ()

    @property
    def question(self) -> str:
        """The last user message of the prompt."""
        return next((m.text for m in reversed(self.prompt) if m.role == "user"), "")

    @property
    def final_text(self) -> str:
        """The visible text that holds the rollout's answer, if it has one.

        That is the last turn with answer tags since the user last spoke, or an answer before a
        closing call and a sign-off, with what was said after it. Else it is the last turn that
        does not end on a call. Unless those were words to the user, or the very last turn, the
        policy went on working and there is no answer.
        """
        return ending_of(self.turns).text
