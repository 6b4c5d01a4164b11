"""The one query that a reply commits to."""

import json
import re
from typing import NamedTuple

from ....parsers.code_blocks import CodeBlock, code_blocks
from .syntax import is_query, tokens

_TAGS = ("solution", "answer", "sql")
_WITH = r"with\s++(?:recursive\s++)?\S{1,200}?(?:\s*+\([^()]{0,500}\)\s*+|\s++)as\b"
# Inside a sentence, only capitals tell SQL from English.
_START = re.compile(
    rf"(?:^|:)[ \t]*+((?i:select\b|{_WITH}))|\b(SELECT\b|(?=WITH)(?i:{_WITH}))", re.M
)
_LEAD_IN = re.compile(r"^[^\n]*:[* \t\r]*+$", re.M)
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")
_PROSE = re.compile(r"[A-Z][a-z]*+[ :,']|\*\*|#|```")
_CONTINUES = frozenset(
    """select distinct from where group order by having limit offset union intersect except all join
    inner left right full cross natural on using and or not as in is like between case when then
    else , . = < > + - / |""".split()
)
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
    blocks = code_blocks(text)
    # An explanation may quote a clause of the query in a block of its own.
    whole = [b for b in blocks if is_query(b.code) or _is_statement(b)]
    if chosen := whole or [block for block in blocks if "sql" in block.language]:
        return Query(chosen[-1].code.strip(), closed or chosen[-1].closed)
    if (query := _from_json(blocks[-1].code if blocks else text)) is not None:
        return Query(query.strip(), True)
    return Query(text.strip() if closed and is_query(text) else _among_words(text), closed)


def _is_statement(block: CodeBlock) -> bool:
    return "sql" in block.language and next(tokens(block.code), ("",))[0] in _STATEMENTS


def _from_json(text: str) -> str | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    found = (value.get(key) for key in ("sql", "SQL", "query")) if isinstance(value, dict) else ()
    return next((query for query in found if isinstance(query, str)), None)


def _among_words(text: str) -> str:
    if not (is_query(text) and text.lstrip()[0] in "-/"):  # A comment may come first.
        # A line that ends in a colon leads in to the query, even if it says "Select".
        unled = _LEAD_IN.sub(lambda line: " " * len(line[0]), text)
        if not (found := _START.search(unled) or _START.search(text)):
            return ""
        start = found.start(1 if found[1] else 2)
        before, text = text[:start], text[start:]
        if mark := next((mark for mark in ("`", "**") if before.endswith(mark)), None):
            return text.partition(mark)[0].strip()
    return text[: _end(text)].strip()


def _end(text: str) -> int:
    """Words may follow a query. A second statement stays, and is refused when it is run."""
    rest = tokens(text)
    last, last_start = "", 0
    for token, start, depth in rest:
        if token == ";":
            follows = next((token for token, _, _ in rest if token != ";"), "")
            return len(text) if follows in _STATEMENTS else start
        if token == "}":  # It closes a box.
            return start
        if not depth and _CONTINUES.isdisjoint((last, token)) and _PROSE.match(text, start):
            if _BLANK_LINE.search(text, last_start + len(last), start):
                return start
        last, last_start = token, start
    return len(text)
