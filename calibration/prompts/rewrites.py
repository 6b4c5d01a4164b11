"""Which rewritten instructions are not worth trying.

A rewrite is rejected if it copies 40 characters of a row, or a whole question or reply of at least
16, or names two of the references. So is one that loses or adds a placeholder, holds a fence or a
chat template's token, loses a marker of a template that has no fences, or is longer than both 2,000
characters and 1.5 times the original.
"""

import re
from collections.abc import Sequence

from ...judge.fence import Section, fence
from ...judge.llm.prompts import placeholders

_ALWAYS_SHORT_ENOUGH = 2000
_COPIED_RUN, _COPIED_WHOLE = 40, 16
_FENCE = re.compile(r"\b(BEGIN|END) .{0,60} [0-9a-f]{16}\b")
_COMMON_ANSWERS = {"yes", "true", "false", "none", "correct", "incorrect"}


def longest(original: str) -> int:
    return max(_ALWAYS_SHORT_ENOUGH, 3 * len(original) // 2)


def fault_of(text: str, original: str, rows: Sequence[Section]) -> str | None:
    """`rows` is all that the writer was shown of them."""
    if len(text) > longest(original):
        return f"it has {len(text):,} characters, over the limit of {longest(original):,}"
    if lost := placeholders(original) - placeholders(text):
        return f"it loses the placeholder {{{{{min(lost)}}}}}"
    if placeholders(text) - placeholders(original):
        return "it adds a placeholder"
    if _FENCE.search(text) or (text not in fence(text=text) and original in fence(text=original)):
        return "it holds a fence or a chat template's token"
    if _memorises(_plain(text), _plain(original), rows):
        return "it memorises rows"
    return None


def _memorises(text: str, original: str, rows: Sequence[Section]) -> bool:
    """Whether it copies a passage, or a whole short text, or names two of the right answers."""
    texts = [_plain(section.text) for section in rows if section.title != "CRITERIA"]
    runs = (text[at : at + _COPIED_RUN] for at in range(len(text) - _COPIED_RUN + 1))
    whole = "\0".join(texts)
    if any(run in whole and run not in original for run in runs):
        return True
    if any(len(one) >= _COPIED_WHOLE and one in text and one not in original for one in texts):
        return True
    lines = (x for s in rows if s.title == "REFERENCE" for x in s.text.splitlines())
    answers = {_plain(line) for line in lines} - _COMMON_ANSWERS
    named = [x for x in answers if len(x) > 2 and f" {x} " in f" {text} " and x not in original]
    return len(named) >= 2


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
