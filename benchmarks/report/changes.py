"""What differs between two rollouts, found before long texts are cut for the page."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher
from itertools import takewhile

from ...parsers import Rollout

_CONTEXT = 80
_LONGEST_CHANGE = 1_200
_MOST_WORDS = 2_000
"""Matching is quadratic at worst. Past this, all between the first and last change is one."""
_MOST_PIECES = 60
_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)


def changes(before: Rollout, after: Rollout) -> list[tuple[str, str]]:
    """Pieces that are the `same`, `removed` or `added`, with long ones cut. Empty if equal."""
    texts = {name for name, value in after.meta.items() if isinstance(value, str)}
    columns = sorted(name for name in texts if before.meta.get(name) != after.meta[name])
    old, new = (_WORD.findall(_spelt_out(one, columns)) for one in (before, after))
    if old == new:
        return []
    start = _common_start(old, new)
    end = _common_start(old[start:][::-1], new[start:][::-1])
    middle = _matched(old[start : len(old) - end], new[start : len(new) - end])
    pieces = [("same", old[:start]), *middle, ("same", old[len(old) - end :])]
    return [(kind, _cut("".join(words), kind)) for kind, words in pieces if words]


def _common_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _matched(old: list[str], new: list[str]) -> list[tuple[str, list[str]]]:
    whole = [("removed", old), ("added", new)]
    if max(len(old), len(new)) > _MOST_WORDS:
        return whole
    pieces = []
    for tag, a, b, c, d in SequenceMatcher(str.isspace, old, new).get_opcodes():
        same = tag == "equal"
        pieces += [("same", old[a:b])] if same else [("removed", old[a:b]), ("added", new[c:d])]
    return pieces if len(pieces) <= _MOST_PIECES else whole


def _cut(text: str, kind: str) -> str:
    kept = _CONTEXT if kind == "same" else _LONGEST_CHANGE // 2
    if len(text) <= 3 * kept:
        return text
    return f"{text[:kept]} [… {len(text) - 2 * kept:,} characters …] {text[-kept:]}"


def _spelt_out(rollout: Rollout, columns: Collection[str]) -> str:
    parts = []
    for turn in rollout.turns:
        parts += [f"<think>{turn.thinking}</think>" * turn.thinking_apart, turn.raw or turn.text]
        parts += [f"{c.name}({c.raw or dict(c.arguments)})" for c in turn.calls if not turn.span]
        parts += [f"[result] {r.text}" for r in turn.results if r.text not in turn.raw]
        parts.append(turn.reply and f"[reply] {turn.reply}")
    parts += [f"[{name}] {rollout.meta.get(name, '')}" for name in columns]
    return "\n".join(filter(None, [*parts, "[cut off]" * rollout.truncated]))
