"""Turns from text, whether it is a whole rollout or one message."""

from dataclasses import replace

from .blocks import Block, last_command, read_blocks
from .calls import command_call, react_call, tagged_call
from .draft import Draft
from .masks import Span, inner_tags
from .protocol import Protocol
from .template import headers, without_end_tokens
from .thinking import join, opens_thinking


def read_flat(text: str, protocol: Protocol, *, opened: bool, trust: bool) -> list[Draft]:
    """Without a mask, a turn ends where its results do, or where the template ends it."""
    reader = TextReader(Draft(in_thinking=opened), protocol, trust=trust, split=True)
    reader.read(text)
    reader.close()
    return reader.drafts


def read_masked(text: str, spans: list[Span], protocol: Protocol, *, opened: bool) -> list[Draft]:
    """With a mask, a turn is one stretch of the policy's text, whatever tags it holds."""
    drafts: list[Draft] = []
    position = skip = 0
    for start, end in [*spans, (len(text), len(text))]:
        heard = text[start:end]
        before, after = inner_tags(text, start, end) if heard else (0, 0)
        if start > position or not (drafts or heard):
            draft = Draft(in_thinking=opened)
            reader = TextReader(draft, protocol, trust=False)
            reader.read(text[position + skip : start - before])
            draft.raw, draft.span = text[position:start], (position, start)
            # A result can land in the middle of a thought. A new message cannot.
            opened = reader.thinking and end < len(text) and not headers(heard)
            reader.close(still_thinking=opened)
            drafts.append(draft)
        if drafts and heard:
            drafts[-1].hear(heard, untagged_is_result=True)
        opened = opened or opens_thinking(heard)
        position, skip = end, after
    return drafts


class TextReader:
    """Adds the blocks of a text to a draft and, if it may split, starts new ones."""

    def __init__(
        self, draft: Draft, protocol: Protocol, *, trust: bool, split: bool = False
    ) -> None:
        self.drafts = [draft]
        self.draft = draft
        self.protocol = protocol
        self.trust = trust
        self.split = split
        self.thinking = draft.starts_in_thinking
        self._musing = protocol.react  # A ReAct prompt usually ends on "Thought:" itself.
        self._answering = False
        self._over = False
        self._heard = False
        self._speech: list[str] = []
        self._thought: list[str] = []
        self._written: list[str] = []
        self._span: Span | None = None

    def read(self, text: str) -> None:
        blocks = list(read_blocks(text, self.protocol))
        self._musing &= any(block.kind in ("Action", "Final Answer") for block in blocks)
        for index, block in enumerate(blocks):
            source = text[block.start : block.end]
            if self.thinking and not self._counts_in_thinking(blocks, index):
                block = Block("text", block.start, block.end, source)
            blank = block.kind == "text" and source.isspace()
            trails = blank or block.kind in ("result", "Observation", "other_role", "end")
            if block.kind == "result" and self._heard and self.draft.open_call() is None:
                trails = False  # Every call has had its result, so the policy is writing again.
            if self.split and self._over and not trails and block.kind != "assistant":
                self._next_turn()
            if self._take(block) and not (self.split and self._heard):
                self._written.append(source)
                self._span = (self._span[0] if self._span else block.start, block.end)

    def close(self, still_thinking: bool = False) -> None:
        """Finish the current draft."""
        draft = self.draft
        self._flush()
        if self.thinking and not still_thinking:
            draft.note("unclosed_thinking")
        if self._answering:
            draft.note("unclosed_tag")
        draft.raw += "".join(self._written)
        if self.split:
            draft.span = self._span or (0, 0)
        wants_command = self.protocol.commands and not draft.calls
        if wants_command and (found := last_command(join(draft.said))):
            draft.said = [found[0]]
            draft.call(command_call(found[1]))
            draft.awaits_observation = True

    def _counts_in_thinking(self, blocks: list[Block], index: int) -> bool:
        """A call inside a thought is real only if the policy stopped there for its result."""
        block = blocks[index]
        if block.kind == "call":
            after = [b for b in blocks[index + 1 : index + 3] if b.kind != "text" or b.body.strip()]
            return block.closed and (not after or after[0].kind in ("result", "end"))
        if block.kind == "result":
            return self.draft.open_call(self.trust) is not None
        return block.kind in ("think", "end_think", "end", "assistant", "other_role")

    def _next_turn(self) -> None:
        self.close(still_thinking=self.thinking)
        self.draft = Draft(in_thinking=self.thinking)
        self.drafts.append(self.draft)
        self._written, self._span = [], None
        self._over = self._heard = self._answering = False

    def _flush(self) -> None:
        self.draft.say("".join(self._speech))
        self.draft.thought.append("".join(self._thought))
        self._speech, self._thought = [], []

    def _take(self, block: Block) -> bool:
        """Record a block, and say whether it is the policy's own text."""
        kind, draft = block.kind, self.draft
        if kind in ("answer", "end_answer"):
            if self._answering == (kind == "answer"):
                draft.note("unclosed_tag" if self._answering else "unopened_tag")
            self._answering, self._musing = kind == "answer", False
        elif kind == "Final Answer":
            self._musing = False
        elif kind != "text":
            self._flush()
            if not block.closed:
                draft.note("unclosed_tag")
            if kind in ("result", "Observation", "other_role"):
                return self._take_result(block)
            self._take_marker(block)
            return kind != "assistant" or not self.split
        (self._thought if self.thinking or self._musing else self._speech).append(block.body)
        return True

    def _take_marker(self, block: Block) -> None:
        draft = self.draft
        match block.kind:
            case "think":
                if self.thinking and any(piece.strip() for piece in draft.thought[-1:]):
                    draft.note("unclosed_thinking")
                self.thinking, self._musing = True, False
            case "end_think":
                if not self.thinking:
                    draft.note("unopened_thinking")
                    draft.thought += draft.said
                    draft.said = []
                self.thinking = self._musing = self._answering = False
            case "Thought":
                self._musing = True
            case "Action":
                self._take_action(block.body)
            case "call":
                call = tagged_call(block.tag, block.body)
                unclosed = f"<{block.tag}> is never closed"
                draft.call(call if block.closed else replace(call, error=unclosed))
            case "stray":
                draft.note("unopened_tag")
            case "end":
                # In an ordinary answer, what follows an end token is more of the same turn.
                self._over |= bool(draft.calls) or len(self.drafts) > 1
            case "assistant" if self.split and self._span:
                if self.thinking:
                    draft.note("unclosed_thinking")
                self.thinking, self._over, self._heard = False, True, True

    def _take_action(self, body: str) -> None:
        call, rest = react_call(body)
        self._musing = False
        if call.valid and call.name.lower() == "finish" and "input" in call.arguments:
            self.draft.say(f"<answer>{call.arguments['input']}</answer>{rest}")
            self.draft.finished = True
        else:
            self.draft.say(rest)
            self.draft.call(call)
            self.draft.awaits_observation = True

    def _take_result(self, block: Block) -> bool:
        draft = self.draft
        self._over = True
        body = without_end_tokens(block.body)
        if block.kind == "Observation" and draft.finished:
            self._heard = True
            return False
        if block.kind == "other_role" and self.trust:
            draft.hear(body, untagged_is_result=block.tag == "tool")
            self._heard = True
            return False
        if block.kind == "other_role":
            self._take_unvouched(body)
            return True
        # Even a caller who vouches for results cannot mean one that answers no call.
        trusted = self.trust and draft.open_call() is not None
        draft.result(body, trusted=trusted)
        self._heard |= trusted
        return not trusted

    def _take_unvouched(self, body: str) -> None:
        """A policy can write a user's header too, so this is never a reply."""
        inner = [b.body for b in read_blocks(body, self.protocol) if b.kind == "result"]
        for text in inner or [body]:
            self.draft.result(text.strip(), trusted=False)
