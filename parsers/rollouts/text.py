"""Turns from text, whether it is a whole rollout or one message."""

from collections import deque
from dataclasses import replace

from .calls import command_call, last_command, react_call, written_call
from .draft import Draft, join
from .environment import add_environment_text, tagged_results
from .families.blocks import Block, read_blocks
from .families.markers import HEADERS
from .families.result_syntaxes import read_outputs
from .masks import Span, inner_tags
from .prompts import Thought, open_thought
from .protocol import Protocol
from .records import ToolCall

_TRAILING = ("result", "Observation", "other_role", "assistant", "end", "break", "ignored")


def read_flat(text: str, protocol: Protocol, *, opened: Thought, trust: bool) -> list[Draft]:
    """Without a mask, a turn ends where its results do, or where the template ends it."""
    draft = Draft(in_thinking=bool(opened))
    reader = TextReader(draft, protocol, opened, trust=trust, split=True)
    reader.read(text)
    reader.close()
    return reader.drafts


def read_masked(
    text: str, spans: list[Span], protocol: Protocol, *, opened: Thought
) -> list[Draft]:
    """With a mask, a turn is one stretch of the policy's text, whatever tags it holds."""
    drafts: list[Draft] = []
    position = skip = 0
    for start, end in [*spans, (len(text), len(text))]:
        inserted = text[start:end]
        before, after = inner_tags(text, start, end) if inserted else (0, 0)
        if start > position or not (drafts or inserted):
            draft = Draft(in_thinking=bool(opened))
            draft.raw = text[position : position + skip]
            reader = TextReader(draft, protocol, opened, trust=False)
            reader.read(text[position + skip : start - before])
            draft.raw, draft.span = text[position:start], (position, start)
            # A result can land in the middle of a thought. A new message cannot.
            goes_on = end < len(text) and not protocol.environment.of(*HEADERS).search(inserted)
            opened = reader.thinking if goes_on else ""
            reader.close(still_thinking=bool(opened))
            drafts.append(draft)
        if drafts and inserted:
            add_environment_text(drafts[-1], inserted, protocol.environment)
        opened = opened or open_thought(inserted, protocol.environment)
        position, skip = end, after
    return drafts


class TextReader:
    """Adds the blocks of a text to a draft and, if it may split, starts new ones."""

    def __init__(
        self, draft: Draft, protocol: Protocol, opened: Thought, *, trust: bool, split: bool = False
    ) -> None:
        self.drafts = [draft]
        self.draft = draft
        self.protocol = protocol
        self.trust = trust
        self.split = split
        self.thinking: Thought = opened
        self.parsed: deque[ToolCall] = deque()
        """The calls as a trainer parsed them, which stand in for the same calls in the text."""
        self._react_thought = protocol.react  # A ReAct prompt usually ends on "Thought:" itself.
        self._in_answer_tags = False
        self._turn_ended = False
        self._got_reply = False
        """Whether the environment has answered this turn, so that later text is not part of it."""
        self._speech: list[str] = []
        self._thought: list[str] = []
        self._written: list[str] = []
        self._length = len(draft.raw)
        """How long the draft's `raw` is, with what has been written since."""
        self._span: Span | None = None

    def read(self, text: str) -> None:
        protocol = self.protocol
        has_results = self.split and (self.trust or protocol.expects_calls)
        blocks = read_blocks(
            text, protocol.markers, is_call=protocol.is_call, has_results=has_results
        )
        self._react_thought &= any(block.kind in ("Action", "Final Answer") for block in blocks)
        for index, block in enumerate(blocks):
            source = text[block.start : block.end]
            if self.thinking and not self._counts_in_thinking(blocks, index):
                block = Block("text", block.start, block.end, source)
            trails = _is_blank(block) or block.kind in _TRAILING
            if block.kind == "result" and self._got_reply and self.draft.open_call() is None:
                trails = False  # Every call has had its result, so the policy is writing again.
            if self.split and self._turn_ended and not trails:
                self._next_turn()
            pieces_said = len(self._speech)
            if self._take(block) and not (self.split and self._got_reply):
                if len(self._speech) <= pieces_said:
                    self.draft.unspoken.append((self._length, self._length + len(source)))
                self._written.append(source)
                self._length += len(source)
                self._span = (self._span[0] if self._span else block.start, block.end)

    def close(self, still_thinking: bool = False) -> None:
        """Finish the current draft."""
        draft = self.draft
        self._flush()
        if self.thinking and not still_thinking:
            draft.note("unclosed_thinking")
        if self._in_answer_tags:
            draft.note("unclosed_tag")
        draft.raw += "".join(self._written)
        if self.split:
            draft.span = self._span or (0, 0)
        wants_command = self.protocol.commands and not draft.calls and not self.parsed
        if wants_command and (found := last_command(join(draft.said))):
            draft.said = [found[0]]
            draft.call(command_call(found[1]))
            draft.awaits_observation = True

    def _counts_in_thinking(self, blocks: list[Block], index: int) -> bool:
        """A call inside a thought is real only if the policy stopped there for its result."""
        block = blocks[index]
        if block.kind == "call":
            later = blocks[index + 1 : index + 6]
            after = [b.kind for b in later if not _is_blank(b) and b.kind != "ignored"]
            return block.closed and after[:1] in ([], ["result"], ["end"], ["other_role"])
        if block.kind == "result":
            return self.draft.open_call(self.trust) is not None
        if block.kind == "end_think" and self.thinking == "either":
            return True
        if block.kind in ("think", "end_think"):  # Only its own closing marker ends a thought.
            return block.own == (self.thinking != "tag")
        return block.kind in ("break", "end", "ignored", *HEADERS)

    def _next_turn(self) -> None:
        self.close(still_thinking=bool(self.thinking))
        self.draft = Draft(in_thinking=bool(self.thinking))
        self.drafts.append(self.draft)
        self._written, self._span, self._length = [], None, 0
        self._turn_ended = self._got_reply = self._in_answer_tags = False

    def _flush(self) -> None:
        without_ends = self.protocol.markers.without_ends
        if self._speech:
            self.draft.say(without_ends("".join(self._speech)))
        self.draft.thought.append(without_ends("".join(self._thought)))
        self.draft.thinking_guessed |= self.thinking == "own" and self.protocol.is_guessed
        self._speech, self._thought = [], []

    def _take(self, block: Block) -> bool:
        """Record a block, and say whether it is the policy's own text."""
        kind, draft = block.kind, self.draft
        if kind in ("answer", "end_answer"):
            if self._in_answer_tags == (kind == "answer"):
                draft.note("unclosed_tag" if self._in_answer_tags else "unopened_tag")
            self._in_answer_tags, self._react_thought = kind == "answer", False
        elif kind == "Final Answer":
            self._react_thought = False
        elif kind != "text":
            self._flush()
            if not block.closed:
                draft.note("unclosed_tag")
            if kind in ("result", "Observation", "other_role"):
                return self._take_result(block)
            self._take_marker(block)
            return kind != "assistant" or not self.split
        (self._thought if self.thinking or self._react_thought else self._speech).append(block.body)
        return True

    def _take_marker(self, block: Block) -> None:
        draft = self.draft
        match block.kind:
            case "think":
                if self.thinking and any(draft.thought[-1:]):
                    draft.note("unclosed_thinking")
                self.thinking, self._react_thought = "own" if block.own else "tag", False
            case "end_think":
                if not self.thinking:
                    draft.note("unopened_thinking")
                    draft.thinking_guessed |= block.own and self.protocol.is_guessed
                    draft.thought += draft.said
                    draft.said, draft.unspoken = [], [(0, self._length)]
                self.thinking, self._react_thought, self._in_answer_tags = "", False, False
            case "break":
                if self.thinking == "tag":
                    draft.note("unclosed_thinking")
                self.thinking = ""
            case "Thought":
                self._react_thought = True
            case "Action":
                self._take_action(block.body)
            case "call":
                self._take_calls(block)
            case "stray":
                draft.note("unopened_tag")
            case "end":
                # In an ordinary answer, what follows an end token is more of the same turn.
                self._turn_ended |= bool(draft.calls) or len(self.drafts) > 1
            case "assistant" if self.split and self._span:
                if self.thinking:
                    draft.note("unclosed_thinking")
                self.thinking, self._turn_ended, self._got_reply = "", True, True

    def _take_calls(self, block: Block) -> None:
        for written in block.calls:
            # Several calls in one block would each hold a copy of all the others.
            raw = block.body.strip() if len(block.calls) == 1 else ""
            call = written_call(written, raw, self.protocol.tools)
            if self.parsed and call.name in (self.parsed[0].name, ""):
                call = replace(self.parsed.popleft(), raw=raw)
            self.draft.call(call)

    def _take_action(self, body: str) -> None:
        call, rest = react_call(body)
        self._react_thought = False
        if call.valid and call.name.lower() == "finish" and "input" in call.arguments:
            self.draft.say(f"<answer>{call.arguments['input']}</answer>{rest}")
            self.draft.finished = True
        else:
            self.draft.say(rest)
            self.draft.call(call)
            self.draft.awaits_observation = True

    def _take_result(self, block: Block) -> bool:
        draft, markers = self.draft, self.protocol.environment
        self._turn_ended = True
        bodies = [markers.without_ends(block.body)]
        if block.kind == "Observation" and draft.finished:
            self._got_reply = True
            return False
        if block.kind == "other_role" and self.trust:
            add_environment_text(draft, bodies[0], markers, block.role)
            self._got_reply = True
            return False
        if block.kind == "other_role":  # A policy can write a user's header too, so it is no reply.
            inner, rest = tagged_results(bodies[0], markers)
            bodies = [*inner, rest] if rest or not inner else inner
        is_own = True
        for output in (o for body in bodies for o in read_outputs(markers.result_syntax, body)):
            # Even a caller who vouches for results cannot mean one that answers no call.
            trusted = self.trust and draft.open_call() is not None
            draft.result(output.text, trusted=trusted, is_error=output.is_error)
            is_own &= not trusted
        self._got_reply |= not is_own
        return is_own


def _is_blank(block: Block) -> bool:
    return block.kind == "text" and block.body.isspace()
