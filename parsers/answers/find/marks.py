"""Answers that are marked off from the text: boxes and answer tags."""

import re
from typing import NamedTuple

from ...scanning import closing_brace
from ..patterns import lazy


class Mark(NamedTuple):
    start: int
    end: int
    content: str | None
    """None if it is never closed."""


# A lost backslash, or `\b` read as a backspace, is common in JSON and Python strings.
_BOX = lazy(r"(?:oxed|\\fbox|\\framebox|\\bbox(?:\[[^\]]{0,60}\])?)(?:\s*\{|(?= +[\w\\-]))")
_BRACE = lazy(r"\\[\\{}]|[{}]")
_UNBRACED = lazy(r"[^$\n]{1,200}?(?=\$|\\[)\]]|\n|[.,]\s|\.?$)")
_TAG = lazy(r"<(/?)(?:final[_ -]?)?answer>(?! tags?\b)|<\|(begin|end)_of_box\|>", re.I)
_MARKUP_ALONE = lazy(r"(?:\\[a-z]+\{[\s.…]*\}|\\[ ,;!]|\\q?quad|\\[lc]?dots|[\s.…?$~])*")


def boxes(text: str) -> list[Mark]:
    """The outermost boxes that hold something, in order."""
    found: list[Mark] = []
    position = 0
    while position >= 0 and (opening := _next_box(text, position)):
        start, position = opening.span()
        if opening[0][0] == "o":
            start -= 2 if text.endswith("\\b", 0, start) else min(start, 1)
        if opening[0][-1] == "{":
            found += _braced(text, start, position)
            position = max(position, found[-1].end) if found[-1].content is not None else -1
            if len(found) > 1 and found[-2].content is None:
                break  # The scan has already reached the end of the text.
        elif text[start] == "\\" and (bare := _UNBRACED.match(text, position)):
            found.append(Mark(start, bare.end(), bare[0]))
    return [m for m in found if m.content is None or not _MARKUP_ALONE.fullmatch(m.content)]


def _next_box(text: str, position: int) -> re.Match[str] | None:
    """A plain search is many times as quick as the pattern over a long solution."""
    at = position
    while (at := text.find("ox", at)) >= 0:
        for start in (at, at - len("\\fb"), at - len("\\frameb")):
            if start >= position and (found := _BOX.match(text, start)):
                return found
        at += 2
    return None


def _braced(text: str, start: int, inside: int) -> list[Mark]:
    """The box that opens here. If it never closes, also the last box that opens inside it."""
    if (close := closing_brace(text, inside, _BRACE)) is not None:
        return [Mark(start, close + 1, text[inside:close])]
    unclosed = Mark(start, len(text), None)
    last = text.rfind("\\boxed{", inside)
    if last < 0 or (close := closing_brace(text, last + len("\\boxed{"), _BRACE)) is None:
        return [unclosed]
    return [unclosed, Mark(last, close + 1, text[last + len("\\boxed{") : close])]


def tags(text: str) -> list[Mark]:
    """Each pair of answer tags, and an opening tag that ends the text unclosed."""
    if "<" not in text:
        return []
    found: list[Mark] = []
    opening = None
    for tag in _TAG.finditer(text):
        if not tag[1] and tag[2] != "end":
            opening = tag
        elif opening:
            found.append(Mark(opening.start(), tag.end(), text[opening.end() : tag.start()]))
            opening = None
    return [*found, Mark(opening.start(), len(text), None)] if opening else found
