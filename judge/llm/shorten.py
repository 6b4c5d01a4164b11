"""The rule by which an overlong transcript is made to fit."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from ..fence import Cut, Section

_SHORTEST = 200
_MARKERS = 48
"""What the fence adds to a section, besides its title twice."""


def size(sections: Iterable[Section]) -> int:
    return sum([len(s.text) + 2 * len(s.title) + _MARKERS for s in sections])


def shorten(sections: Sequence[Section], limit: int) -> list[Section] | None:
    """Cut the middle out of the longest sections, kind by kind. None if that is not enough."""
    kept = list(sections)
    for kind in Cut:
        if (excess := size(kept) - limit) <= 0:
            return kept
        cap = _cap([len(s.text) for s in kept if s.cut == kind], excess)
        kept = [s._replace(text=_ends(s.text, cap)) if s.cut == kind else s for s in kept]
    return kept if size(kept) <= limit else None


def _cap(lengths: Sequence[int], excess: int) -> int:
    """The greatest length to which texts can be held so as to save `excess` characters."""
    caps = range(_SHORTEST, max(lengths, default=0))
    enough = bisect_right(caps, -excess, key=lambda cap: -sum(max(n - cap, 0) for n in lengths))
    return _SHORTEST + max(enough - 1, 0)


def _ends(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    gap = f"\n[... cut from {len(text):,} characters ...]\n"
    head = (length - len(gap)) // 2
    return text[:head] + gap + text[head + len(gap) - length :]
