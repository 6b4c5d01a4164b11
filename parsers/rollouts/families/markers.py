"""The spellings of some families, compiled into patterns that find them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ...quoted import QUOTE_START
from .family import Call, Family, Regex, Result, ResultSyntax
from .table import PADDING, THINK_TAGS

Kind = Literal[
    "text",
    "think",
    "end_think",
    "break",
    "answer",
    "end_answer",
    "call",
    "result",
    "stray",
    "end",
    "ignored",
    "assistant",
    "other_role",
    "quote",
    "Thought",
    "Action",
    "Observation",
    "Final Answer",
]
HEADERS: tuple[Kind, ...] = ("assistant", "other_role")
LABELS: tuple[Kind, ...] = ("Thought", "Action", "Observation", "Final Answer")
STEP = r"(?: \d{1,4})?:"

NAME = r"[\w./-]{1,128}"
_PLACEHOLDERS = {"{name}": f"(?P<name>{NAME})", "{any}": r"[^\n<\[]{0,64}?"}
_FIXED_START = re.compile(r"(?:\\A|\\\W|[^\\.^$*+?()\[{|])(?![*+?{])")
_PIECE = re.compile(r"\{name\}|\{any\}|\s+|.", re.S)


class Marker(NamedTuple):
    kind: Kind
    spelling: str
    role: str = ""
    own: bool = False
    """Whether a thinking marker is the family's own, rather than a tag that any model may write."""
    call: Call | None = None
    result: Result | None = None


class Mark(NamedTuple):
    """A marker where it stands in a text."""

    marker: Marker
    start: int
    end: int
    name: str | None = None


def source(spelling: str) -> str:
    """A spelling as a regular expression, with a group for the tool's name if it has one."""
    if isinstance(spelling, Regex):
        return spelling.replace("{name}", _PLACEHOLDERS["{name}"])
    return "".join(
        r"\s{0,2}" if piece.isspace() else _PLACEHOLDERS.get(piece) or re.escape(piece)
        for piece in _PIECE.findall(spelling)
    )


class Finder:
    """Finds any of some markers. Where several start at one place, the first listed wins."""

    def __init__(self, markers: Iterable[Marker]) -> None:
        self._markers = list(markers)
        by_start: dict[str, list[str]] = {}
        for index, marker in enumerate(self._markers):
            pattern = source(marker.spelling).replace("(?P<name>", f"(?P<n{index}>")
            start = found[0] if (found := _FIXED_START.match(pattern)) else ""
            by_start.setdefault(start, []).append(f"(?:{pattern[len(start) :]})(?P<m{index}>)")
        # The engine skips ahead quickly only if every branch begins with a fixed character.
        at_start = by_start.pop(r"\A", None)
        self._at_start = re.compile("|".join(at_start)) if at_start else None
        branches = (f"{start}(?:{'|'.join(by_start[start])})" for start in sorted(by_start))
        self._pattern = re.compile("|".join(branches) or "(?!)", re.M)

    def search(self, text: str, position: int = 0) -> Mark | None:
        return self._mark(self._first(text, position) or self._pattern.search(text, position))

    def match(self, text: str, position: int = 0) -> Mark | None:
        return self._mark(self._first(text, position) or self._pattern.match(text, position))

    def all(self, text: str) -> list[Mark]:
        first = self._first(text, 0)
        matches = (first, *self._pattern.finditer(text, first.end() if first else 0))
        return [mark for found in matches if (mark := self._mark(found))]

    def _first(self, text: str, position: int) -> re.Match[str] | None:
        return self._at_start.match(text) if self._at_start and not position else None

    def _mark(self, found: re.Match[str] | None) -> Mark | None:
        if found is None:
            return None
        number = str(found.lastgroup)[1:]
        name = found[f"n{number}"] if f"n{number}" in found.re.groupindex else None
        return Mark(self._markers[int(number)], *found.span(), name)


class Markers:
    """The markers that count in one text. Earlier families win where two share a spelling."""

    def __init__(self, families: tuple[Family, ...], react: bool) -> None:
        self.families = families
        self._all = [marker for family in (*families, THINK_TAGS) for marker in _listed(family)]
        # Last, as one family's closing tag may be another marker too.
        closers = [x.closes for f in families for x in (*f.calls, *f.results)]
        self._all += [Marker("stray", closer) for closer in closers if closer[:1] in ("<", "[")]
        self._all += [Marker("answer", "<answer>"), Marker("end_answer", "</answer>")]
        self._all += [Marker(label, Regex(f"^{label}{STEP}")) for label in LABELS if react]
        self._kinds: list[Kind] = list(dict.fromkeys(marker.kind for marker in self._all))
        self._finders: dict[object, Finder] = {}
        quotes = [Marker("quote", Regex(start)) for start in QUOTE_START]
        self.every = Finder([*self._all, *quotes])
        bare = [Marker("call", c.opens, call=c) for family in families for c in family.bare_calls]
        self.bare_calls = Finder(bare) if bare else None
        special = [family for family in families if family.result_syntax != "text"]
        self.result_syntax: ResultSyntax = special[0].result_syntax if special else "text"
        self._ends = tuple(end for family in (*families, PADDING) for end in family.ends)

    def of(
        self, *kinds: Kind, first: tuple[Marker, ...] = (), last: tuple[Marker, ...] = ()
    ) -> Finder:
        """Finds the markers of these kinds alone, and those that are given."""
        if (key := (kinds, first, last)) not in self._finders:
            chosen = (marker for marker in self._all if marker.kind in kinds)
            self._finders[key] = Finder([*first, *chosen, *last])
        return self._finders[key]

    def but(self, *kinds: Kind) -> Finder:
        others: list[Kind] = [kind for kind in self._kinds if kind not in kinds]
        return self.of(*others)

    def end_of(self, text: str, spaces: bool = True) -> int:
        """Where a text ends, but for the end and padding tokens that close it."""
        end = len(text)
        while True:
            while spaces and end and text[end - 1].isspace():
                end -= 1
            if not text.endswith(self._ends, 0, end):
                return end
            end -= next(len(token) for token in self._ends if text.endswith(token, 0, end))

    def without_ends(self, text: str) -> str:
        return text[: self.end_of(text)].lstrip()


@lru_cache(maxsize=256)
def markers_of(*families: Family, react: bool = False) -> Markers:
    return Markers(families, react)


def _listed(family: Family) -> Iterator[Marker]:
    """In the order that puts a longer spelling before one that it begins with."""
    own = family is not THINK_TAGS
    longer_ends = [end for end in family.ends if end.startswith(family.breaks)]
    yield from (Marker("call", call.opens, call=call) for call in family.calls)
    yield from (Marker("result", result.opens, result=result) for result in family.results)
    yield from (Marker("end", end) for end in longer_ends)
    yield from (Marker("break", spelling) for spelling in family.breaks)
    for opens, closes in family.thinking:
        yield Marker("think", opens, own=own)
        if closes:
            yield Marker("end_think", closes, own=own)
    for spelling, role in family.headers.items():
        yield Marker("assistant" if role == "assistant" else "other_role", spelling, role)
    yield from (Marker("end", end) for end in dict.fromkeys(family.ends))
    yield from (Marker("ignored", spelling) for spelling in family.ignored)
