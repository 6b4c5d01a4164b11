"""Where the steps of a text begin."""

import re
from collections.abc import Iterator, Sequence

from ..errors import DataError
from ..invisible import is_visible

BLANK_LINE = "\n\n"
"""As a separator, it also stands for lines that hold only spaces."""
MAX_STEPS = 100
"""The last step takes the rest, so that a policy cannot run up the judge's bill."""

_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")
_OPENER = re.compile(
    r"^[ \t]{0,16}(?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+)|`[^`\n]{1,200}+`|\\[\\$]"
    r"|(?P<paired>\$\$|\\\[|\\begin\{[a-zA-Z*]{1,20}\}|<answer>)",
    re.M,
)
_CLOSER = re.compile(r"\$\$|\\\]|\\end\{[a-zA-Z*]{1,20}\}|</answer>")
_CLOSERS = {"$$": "$$", "\\[": "\\]", "<answer>": "</answer>"}
_FENCE_END = re.compile(r"(?<![`~])(`{3,}+|~{3,}+)[^\S\n]*+$", re.M)


def starts_after(text: str, separator: str) -> list[int]:
    """A piece with no letter or digit, such as a rule, is no step: it joins the one before."""
    pattern = _BLANK_LINES if separator == BLANK_LINE else re.compile(re.escape(separator))
    starts: list[int] = []
    position = 0
    for end, following in _separators(text, pattern):
        if any(c.isalnum() and is_visible(c) for c in text[position:end]):
            starts.append(position)
            if len(starts) == MAX_STEPS:
                break
        position = following
    return [0, *starts[1:]]


def starts_of(text: str, steps: Sequence[str]) -> list[int]:
    """Text that the list leaves out joins the step before it, so that none goes unjudged."""
    starts, position = [], 0
    for number, step in enumerate(map(str.strip, steps), 1):
        if (start := text.find(step, position)) < 0:
            raise DataError(
                f"step {number} ({step!r:.60}) is not in the reply: steps must be pieces of its "
                'visible text, in order. To cut at blank lines instead, give "\\n\\n" as steps'
            )
        starts.append(start)
        position = start + len(step)
    return [0, *starts[1:]]


def _separators(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    """The spans of those outside blocks, and then the end of the text."""
    position = 0
    for start, end in _blocks(text):
        yield from (found.span() for found in pattern.finditer(text, position, start))
        position = end
    yield from (found.span() for found in pattern.finditer(text, position))
    yield len(text), len(text)


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    """Fenced code, display maths and answer tags. Only a fence lasts to the end if left open."""
    # Knowing the last of each closer keeps the scan linear when thousands are never closed.
    last = {found[0]: found.start() for found in _CLOSER.finditer(text)}
    position = 0
    while opener := _OPENER.search(text, position):
        position = opener.end()
        if fence := opener["fence"]:
            ends = _FENCE_END.finditer(text, position)
            position = next((end.end(1) for end in ends if end[1].startswith(fence)), len(text))
            yield opener.start("fence"), position
        elif paired := opener["paired"]:
            closer = _CLOSERS.get(paired) or paired.replace("begin", "end", 1)
            if last.get(closer, -1) >= position:
                position = text.index(closer, position) + len(closer)
                yield opener.start(), position
