"""What a row of the table of families holds.

A spelling is literal text. In it, `{name}` stands for a tool's name and `{any}` for a few
characters of no interest. Its spaces and line breaks are optional, since templates differ in them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

CallSyntax = Literal["json", "xml", "arg_key", "python", "gemma", "gemma_stripped", "query", "text"]
ResultSyntax = Literal["text", "json", "gemma", "cohere", "kimi"]


class Regex(str):
    """A spelling that is a regular expression. Users' own families cannot have these.

    Its alternatives, if it has any, stand inside a group.
    """


class Call(NamedTuple):
    opens: str
    closes: str = ""
    """Without one, the call ends where its brackets do."""
    syntaxes: tuple[CallSyntax, ...] = ("json",)
    """The first one that fits the body is used, or else the last."""


class Result(NamedTuple):
    opens: str
    closes: str
    may_be_cut: bool = False
    """Its environment cuts long results, closing tag and all, and the policy then goes on."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Family:
    """Where one spelling begins with another, the longer one comes first."""

    name: str
    """What finds this family again: its name in the table, or its description as JSON."""
    signs: tuple[str, ...] = ()
    """What only this family writes."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """What opens a message, and that message's role."""
    ends: tuple[str, ...] = ()
    thinking: tuple[tuple[str, str], ...] = ()
    """What opens a thought, and what closes it if a break does not."""
    breaks: tuple[str, ...] = ()
    """What ends one part of a message, a thought too, while the policy goes on."""
    calls: tuple[Call, ...] = ()
    bare_calls: tuple[Call, ...] = ()
    """Calls with no marker, which count only at the start of a message."""
    results: tuple[Result, ...] = ()
    message_results: tuple[Result, ...] = ()
    """Result tags that are common words, and so count only in a tool's message."""
    result_syntax: ResultSyntax = "text"
    ignored: tuple[str, ...] = ()
    """Tokens that add nothing, such as those around a list of calls."""
    stripped: "Family | None" = None
    """The spellings that are left once the special tokens are removed."""
    unmarked_thinking: Regex | None = None
    """Matches a stripped text that may begin with a thought whose end is lost."""
