"""Cuts text into blocks: speech, thinking, calls, results and the template's tokens."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...quoted import Quotes
from ...scanning import closing_brace, skip
from .call_syntaxes import SYNTAXES, Syntax, Written, read_calls
from .family import Call, Regex, Result
from .markers import HEADERS, LABELS, Finder, Kind, Mark, Marker, Markers

# What a header leaves behind when its special tokens are stripped.
BARE_ROLE = re.compile(r"\s{0,4}(user|tool|environment|ipython)\n")
BARE_ASSISTANT = re.compile(r"\n{0,4}(?:assistant|(?<=\n)(?:model|ai))(?:\n|\Z)")

_BARE_HEADER = re.compile(rf'{BARE_ASSISTANT.pattern}|(?<=[\n"])(?:tool|environment|ipython)\n')
_ENDS_A_CALL: tuple[Kind, ...] = ("call", "think", "end_think", "break", "end", *HEADERS)
_ENDS_A_MESSAGE: tuple[Kind, ...] = ("break", "end", *HEADERS)
_BRACKETS = Marker("call", Regex(r"[{\[]")), Marker("stray", Regex(r"[}\]]"))
_BRACE = re.compile("[{}]")


class Block(NamedTuple):
    kind: Kind
    start: int
    end: int
    body: str = ""
    role: str = ""
    closed: bool = True
    own: bool = False
    """Whether a thinking marker is the family's own."""
    calls: tuple[Written, ...] = ()


def read_blocks(
    text: str,
    markers: Markers,
    *,
    is_call: Callable[[Written], bool] = lambda call: True,
    has_results: bool = False,
) -> list[Block]:
    """Blocks that cover the text, in order. Each character is visited a bounded number of times.

    Args:
        is_call: Whether an item of a Python list, with no marker around it, is meant as a call.
        has_results: Whether the environment may have written parts of the text.
    """
    return list(_Scanner(text, markers, is_call, has_results).blocks())


class _Scanner:
    def __init__(
        self, text: str, markers: Markers, is_call: Callable[[Written], bool], has_results: bool
    ) -> None:
        self.text, self.markers = text, markers
        self._is_call, self._has_results = is_call, has_results
        self._quotes = Quotes(text)
        self._end = markers.end_of(text)
        self._tried = 0
        """How far the search for the end of a broken call went. It is not gone over again."""

    def blocks(self) -> Iterator[Block]:
        text, position = self.text, 0
        last: Kind = "assistant"
        while position < len(text):
            block = self._unmarked(position, last) or self._marked(position)
            if block is None:
                yield Block("text", position, len(text), text[position:])
                return
            if block.start > position:
                yield Block("text", position, block.start, text[position : block.start])
                last = last if text[position : block.start].isspace() else "text"
            yield block
            position, last = block.end, last if block.kind == "ignored" else block.kind

    def _unmarked(self, position: int, last: Kind) -> Block | None:
        """A bare role or call, which counts only right after the kinds of block that lead to it."""
        text = self.text
        if last in ("result", "other_role") and (header := BARE_ASSISTANT.match(text, position)):
            return Block("assistant", *header.span())
        if last in ("call", "result", "other_role") and (role := BARE_ROLE.match(text, position)):
            start = skip(text, role.end())
            if self.markers.of("result").match(text, start):
                return Block("ignored", *role.span())
            header = _BARE_HEADER.search(text, role.end())
            end = header.start() if header else len(text)
            name = "user" if role[1] == "user" else "tool"
            return Block("other_role", position, end, text[role.end() : end], name)
        if last in ("assistant", "end_think", "break", "call") and self.markers.bare_calls:
            mark = self.markers.bare_calls.match(text, skip(text, position))
            if mark and mark.marker.call and mark.start >= self._tried:
                return self._bare_call(mark._replace(name=None), mark.marker.call)
        return None

    def _bare_call(self, mark: Mark, call: Call) -> Block | None:
        """Such a call is the whole of its message, or one of several in a row."""
        text, block = self.text, self._call(mark, call)
        after = skip(text, block.end)
        stands_alone = (
            after >= self._end
            or text[after] == text[mark.start]
            or self.markers.but("answer").match(text, after)
            or BARE_ROLE.match(text, block.end)
        )
        if stands_alone and ("python" not in call.syntaxes or any(map(self._is_call, block.calls))):
            return block
        self._tried = max(self._tried, block.end)
        return None

    def _marked(self, position: int) -> Block | None:
        text = self.text
        while (mark := self.markers.every.search(text, position)) and mark.marker.kind == "quote":
            position = self._after_quote(mark)
        if mark is None:
            return None
        marker, start, end = mark[:3]
        if marker.call:
            return self._call(mark, marker.call)
        if marker.result:
            return self._result(mark, marker.result)
        if marker.kind == "other_role":
            stop = self._next(self.markers.of(*_ENDS_A_MESSAGE), end)
            # Some models stop on the next header, which then has nothing under it.
            is_end = end >= self._end or (marker.role != "tool" and not text[end:stop].strip())
            kind = "end" if is_end else "other_role"
            return Block(kind, start, stop, text[end:stop], marker.role)
        if marker.kind in ("Action", "Observation"):
            thinking: tuple[Kind, ...] = ("think", "end_think") if marker.kind == "Action" else ()
            stop = self._next(self.markers.of(*LABELS, *_ENDS_A_MESSAGE, *thinking), end)
            return Block(marker.kind, start, stop, text[end:stop])
        return Block(marker.kind, start, end, text[start:end], own=marker.own)

    def _after_quote(self, mark: Mark) -> int:
        """Where to go on: past the code, unless a stray fence has paired up with a later one."""
        inside, end = self._quotes.at(mark.start)
        if end is None:
            return inside
        code = self.text[inside:end]
        closers = self.markers.of("end_think", "break")
        if self._quotes.leaves_a_fence_open(end) and closers.search(code):
            return inside
        handover = self._has_results and self.markers.of("call", "end").search(code)
        if handover and self.markers.of("result", "other_role").search(code, handover.end):
            return inside
        return end

    def _call(self, mark: Mark, call: Call) -> Block:
        """A marker inside an argument is text, provided that the call can then be read."""
        options = [SYNTAXES[name] for name in call.syntaxes]
        syntax = next((s for s in options if s.start.match(self.text, mark.end)), options[-1])
        if syntax.quoted and mark.start >= self._tried:
            block, reached = self._call_until(mark, call, syntax, syntax.quoted)
            if not any(written.error for written in block.calls):
                return block
            self._tried = reached
        return self._call_until(mark, call, syntax, "")[0]

    def _call_until(self, mark: Mark, call: Call, syntax: Syntax, quoted: str) -> tuple[Block, int]:
        text = self.text
        by_brackets = not call.closes and text.startswith(("{", "["), skip(text, mark.end))
        first = (Marker("quote", Regex(f"(?:{quoted})")),) if quoted else ()
        first += (Marker("text", call.closes),) if call.closes else ()
        stops = _ENDS_A_CALL if call.closes else (*_ENDS_A_CALL, "result")
        finder = self.markers.of(*stops, first=first, last=_BRACKETS if by_brackets else ())
        position, depth = mark.end, 0
        while stop := finder.search(text, position):
            position = stop.end
            if stop.marker in _BRACKETS:
                if not (depth := depth + (1 if stop.marker == _BRACKETS[0] else -1)):
                    break
            elif stop.marker.kind != "quote":
                break
        reached = stop.start if stop else len(text)
        if stop and stop.marker.kind == "text":
            inside, end, closed = stop.start, stop.end, True
        elif stop and stop.marker in _BRACKETS:
            inside, end, closed = stop.end, stop.end, True
        else:
            closed = not call.closes
            inside = end = reached if closed else self._next(self.markers.but(), mark.end)
        body = text[mark.end : inside]
        calls = read_calls(syntax, mark.name, body)
        if not closed:
            error = f"{text[mark.start : mark.end].strip()} is never closed"
            calls = [written._replace(error=error) for written in calls]
        return Block("call", mark.start, end, body, closed=closed, calls=tuple(calls)), reached

    def _result(self, mark: Mark, result: Result) -> Block:
        text = self.text
        if result.closes == "}":
            end = closing_brace(text, mark.end, _BRACE) or len(text)
            return Block("result", mark.start, min(end + 1, len(text)), text[mark.end : end])
        first = Marker("text", result.closes), mark.marker
        stop = self.markers.of(*HEADERS, first=first).search(text, mark.end)
        if stop and stop.marker.kind == "text":
            return Block("result", mark.start, stop.end, text[mark.end : stop.start])
        # An answer in what is left of a tool's output is still the tool's.
        spoken: tuple[Kind, ...] = () if result.may_be_cut else ("answer", "end_answer", *LABELS)
        end = self._next(self.markers.but(*spoken), mark.end)
        if mark.end >= self._end and not result.may_be_cut:
            return Block("end", mark.start, end)  # Gemma stops on the result's opening token.
        closed = isinstance(result.closes, Regex)
        return Block("result", mark.start, end, text[mark.end : end], closed=closed)

    def _next(self, finder: Finder, position: int) -> int:
        return mark.start if (mark := finder.search(self.text, position)) else len(self.text)
