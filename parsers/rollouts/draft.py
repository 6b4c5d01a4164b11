"""A turn while it is being read: it pairs results with calls and collects the defects."""

import re
from collections import defaultdict, deque

from .image import Image
from .records import Defect, ToolCall, ToolResult, Turn

# LLM judges' requests depend on this, so the rule judges have a closer reading of their own.
_ERROR = re.compile(
    r"\s*(?:(?:\w{0,40}(?:Error|Exception)|ERROR|error)[:(]|Traceback \(most recent"
    r"|Error (?:(?:when |while )?(?:executing|calling)|[45]\d\d\b)|Tool (?:call|execution) failed"
    r"|Unknown (?:function|tool) '|Invalid JSON in arguments"
    r"""|\{\s*["']error["']:\s*(?:["'][^"']|\{\s*["']|true|True))"""
)


class Draft:
    def __init__(self, *, message: int | None = None, in_thinking: bool = False) -> None:
        self.message = message
        self.starts_in_thinking = in_thinking
        self.said: list[str] = []
        self.thought: list[str] = []
        self.calls: list[ToolCall] = []
        self.results: list[ToolResult] = []
        self.replies: list[str] = []
        self.images: list[Image] = []
        self.reply_images: list[Image] = []
        self.defects: dict[Defect, None] = {}
        self.raw = ""
        self.unspoken: list[tuple[int, int]] = []
        """The stretches of `raw` that are not visible text, in order."""
        self.span: tuple[int, int] | None = None
        self.thinking_apart = False
        self.thinking_guessed = False
        self.ends_on_call = False
        self.finished = False
        """The policy ended a ReAct episode. What comes back is its grade, and is never kept."""
        self.awaits_observation = False
        """Its action is of a kind whose result comes back as an ordinary user message."""
        self._waiting: dict[tuple[bool, str, str | None], deque[int]] = defaultdict(deque)
        self._answered: set[tuple[bool, int]] = set()

    def note(self, defect: Defect) -> None:
        self.defects[defect] = None

    def say(self, text: str) -> None:
        if text and not text.isspace():
            self.said.append(text)
            self.ends_on_call = False

    def think_apart(self, text: str) -> None:
        if text:
            self.thought.append(text)
            self.thinking_apart = True

    def call(self, call: ToolCall) -> None:
        # A forged result must not use up the call that the real one answers.
        for trusted in (True, False):
            for kind, key in (("id", call.id), ("name", call.name), ("any", None)):
                self._waiting[trusted, kind, key].append(len(self.calls))
        self.calls.append(call)
        self.ends_on_call = True
        if not call.valid:
            self.note("malformed_call")

    def open_call(
        self, trusted: bool = True, id: str | None = None, name: str | None = None
    ) -> int | None:
        """The first unanswered call that fits. Ids may repeat, or be missing on either side."""
        keys = [("id", id), ("id", None)] if id else [("name", name), ("any", None)]
        for kind, key in keys:
            queue = self._waiting[trusted, kind, key]
            while queue and (trusted, queue[0]) in self._answered:
                queue.popleft()
            if queue:
                return queue[0]
        return None

    def result(
        self,
        text: str,
        *,
        trusted: bool,
        id: str | None = None,
        name: str | None = None,
        is_error: bool | None = None,
        images: tuple[Image, ...] = (),
    ) -> None:
        call = self.open_call(trusted, id, name)
        if call is None:
            self.note("unmatched_result")
        else:
            self._answered.add((trusted, call))
        failed = bool(_ERROR.match(text)) if is_error is None else is_error
        self.results.append(
            ToolResult(
                text=text,
                trusted=trusted,
                is_error=failed,
                call=call,
                error_guessed=is_error is None,
                images=images,
            )
        )

    def turn(self, tokens: int | None) -> Turn:
        if len({call for _, call in self._answered}) < len(self.calls):
            self.note("unanswered_call")
        return Turn(
            text=join(self.said),
            thinking=join(self.thought),
            calls=tuple(self.calls),
            results=tuple(self.results),
            reply="\n\n".join(self.replies) if self.replies else None,
            defects=tuple(self.defects),
            raw=self.raw,
            tokens=tokens,
            message=self.message,
            span=self.span,
            starts_in_thinking=self.starts_in_thinking,
            thinking_apart=self.thinking_apart,
            thinking_guessed=self.thinking_guessed,
            ends_on_call=self.ends_on_call,
            images=tuple(self.images),
            reply_images=tuple(self.reply_images),
        )


def join(pieces: list[str]) -> str:
    """Pieces go on their own lines, so that `4<think></think>2` never reads as 42."""
    return "\n".join(filter(None, map(str.strip, pieces)))
