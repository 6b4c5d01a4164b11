"""The patch between files before and after.

difflib alone is quadratic or worse on repeated lines, which a policy can write at will. So lines
that stand once on each side cut the files into gaps, and difflib sees only the small ones.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from .records import FileChange, Line, Patch

_SMALL_GAP = 50 * 50
_DEPTH = 4


def compare_files(before: Mapping[str, str], after: Mapping[str, str]) -> Patch:
    """A path that is on one side only was created or deleted."""
    patch: Patch = {}
    for path in {**before, **after}:
        if before.get(path) == after.get(path):
            continue
        old, new = _lines(before.get(path, "")), _lines(after.get(path, ""))
        change = patch[path] = FileChange(list(_changes(old, new, 1, _DEPTH)))
        removed = {line.at for line in change.lines if not line.added}
        change.kept = [Line(False, text, at) for at, text in enumerate(old, 1) if at not in removed]
        if path not in before or path not in after:
            change.events.add("created" if path in after else "deleted")
    return patch


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _changes(old: list[str], new: list[str], at: int, depth: int) -> Iterator[Line]:
    head = _shared_start(old, new)
    old, new, at = old[head:], new[head:], at + head
    tail = _shared_start(old[::-1], new[::-1])
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    kept: list[tuple[int, int]] = []
    if depth and 0 < len(old) * len(new) <= _SMALL_GAP:
        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        kept, depth = [(i + k, j + k) for i, j, size in blocks for k in range(size)], 1
    elif depth and old and new:
        kept = _anchors(old, new)
    if not kept:
        yield from (Line(False, text, at + k) for k, text in enumerate(old))
        yield from (Line(True, text, at + len(old)) for text in new)
        return
    i = j = 0
    for next_i, next_j in [*kept, (len(old), len(new))]:
        yield from _changes(old[i:next_i], new[j:next_j], at + i, depth - 1)
        i, j = next_i + 1, next_j + 1


def _shared_start(old: list[str], new: list[str]) -> int:
    differing = (k for k, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run, in order, of lines that stand once on each side (patience diff)."""
    in_old, in_new = Counter(old), Counter(new)
    place = {text: j for j, text in enumerate(new) if in_new[text] == in_old[text] == 1}
    ends: list[int] = []
    previous: dict[int, int] = {}
    source = {place[text]: i for i, text in enumerate(old) if text in place}
    for j in source:
        length = bisect_left(ends, j)
        previous[j] = ends[length - 1] if length else -1
        ends[length : length + 1] = [j]
    run, j = [], ends[-1] if ends else -1
    while j >= 0:
        run.append((source[j], j))
        j = previous[j]
    return run[::-1]
