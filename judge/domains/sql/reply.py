"""The one query that a reply commits to."""

import re
from typing import NamedTuple

from ....parsers.code_blocks import code_blocks
from .syntax import is_query, tokens

_TAGS = ("solution", "answer", "sql")
_WITH = r"with\s++(?:recursive\s++)?\S{1,200}?(?:\s*+\([^()]{0,500}\)\s*+|\s++)as\b"
# Inside a sentence, only capitals tell SQL from English.
_START = re.compile(rf"^[ \t]*+(?i:select\b|{_WITH})|\b(?:SELECT\b|(?=WITH)(?i:{_WITH}))", re.M)
_STATEMENTS = frozenset(
    "select with values insert update delete drop create alter replace attach pragma vacuum".split()
)


class Query(NamedTuple):
    text: str
    closed: bool
    """Whether a tag or a fence shows where it ends."""


def find_query(text: str) -> Query:
    """From the last tags, else the last SQL block, else the text. It may be empty."""
    closed = False
    for tag in _TAGS:
        before, closer, _ = text.rpartition(f"</{tag}>")
        _, opener, inside = (before if closer else text).rpartition(f"<{tag}>")
        if opener and (closer or is_query(inside) or inside.lstrip().startswith("```")):
            text, closed = inside, bool(closer)
            break
    for block in reversed(code_blocks(text)):
        if "sql" in block.language or is_query(block.code):
            return Query(block.code.strip(), closed or block.closed)
    return Query(text.strip() if closed and is_query(text) else _among_words(text), closed)


def _among_words(text: str) -> str:
    if not (is_query(text) and text.lstrip()[0] in "-/"):  # A comment may come first.
        if not (start := _START.search(text)):
            return ""
        is_inline_code = text[: start.start()].endswith("`")
        text = text[start.start() :]
        if is_inline_code:
            return text.partition("`")[0].strip()
    rest = tokens(text)
    end = next((start for token, start, _ in rest if token == ";"), len(text))
    # Words may follow a query. A second statement stays, and is refused when it is run.
    follows = next((token for token, _, _ in rest if token != ";"), "")
    return (text if follows in _STATEMENTS else text[:end]).strip()
