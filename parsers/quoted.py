"""The stretches of a text that are shown and not used: code, and the strings of a JSON document."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from .scanning import skip

QUOTE_START = ("`", r'"(?:(?<=[:\[,]")|(?<=[:,] ")|(?<=\n  ")|(?<=    "))')

_START = re.compile("|".join(QUOTE_START))
_FENCE = re.compile(r"`{3,}+([\w+#-]{1,20}[ \t\r]*\n)?")
_ENDS_LINE = re.compile(r"`++[\w+#-]{0,20}[ \t\r]*\n")
_INLINE = re.compile(r"(?<![\w`])(``?)(?![\s`])[^`\n]{1,200}+(?<!\s)\1(?![\w`])")
_BACKTICKS = re.compile("`+")
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"(?=\s{0,16}[,:}\]])')
_AS_DOTS = str.maketrans("<>[]◁▷:", "·······")


class Quotes:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _fences(self) -> list[re.Match[str]]:
        return list(_FENCE.finditer(self._text))

    def _fence_from(self, position: int) -> int:
        return bisect_left(self._fences, position, key=re.Match.start)

    def at(self, start: int) -> tuple[int, int | None]:
        """Where the inside of the quote that opens here begins, and its end if it has one."""
        text = self._text
        if text[start] == '"':
            return start + 1, found.end() if (found := _JSON_STRING.match(text, start)) else None
        inside = skip(text, start, _BACKTICKS)
        if inside - start < 3:
            return inside, found.end() if (found := _INLINE.match(text, start)) else None
        # A longer fence may hold shorter ones. One that names a language never closes another.
        index = self._fence_from(inside)
        for fence in self._fences[index : index + 64]:
            if fence[0].count("`") >= inside - start:
                is_closed = not fence[1] and self._may_span(start, fence.start())
                return inside, fence.end() if is_closed else None
        return inside, None

    def _may_span(self, start: int, end: int) -> bool:
        """A fence in the middle of a sentence only mentions code, unless that line closes it."""
        text = self._text
        before = text[max(0, start - 16) : start].rstrip(" \t")
        starts_line = not before or before.endswith("\n")
        return starts_line or bool(_ENDS_LINE.match(text, start)) or text.find("\n", start, end) < 0

    def leaves_a_fence_open(self, end: int) -> bool:
        """Whether a fence ends here, and those after it do not pair up."""
        is_odd = (len(self._fences) - self._fence_from(end)) % 2
        return self._text.endswith("```", 0, end) and bool(is_odd)


def quoted_spans(text: str) -> Iterator[tuple[int, int]]:
    if "`" not in text and '"' not in text:
        return
    quotes, position = Quotes(text), 0
    while opener := _START.search(text, position):
        position, end = quotes.at(opener.start())
        if end is not None:
            yield opener.start(), end
            position = end


def without_quoted(text: str) -> str:
    """The text with dots for the brackets of all quoted markers. Positions stay the same."""
    pieces, position = [], 0
    for start, end in quoted_spans(text):
        pieces += [text[position:start], text[start:end].translate(_AS_DOTS)]
        position = end
    return "".join([*pieces, text[position:]])
