"""Without fences, a template's own markers part the sections, so no rollout may write one."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ..fence import Section, marked

_MARKER = re.compile(
    r"^(?:User: )?[ \t]*(\[[^\[\]{}\n]{3,80}\]|<[^<>{}\n]{3,80}>"
    r"|#{1,6}[^#{}:\n]{3,80}|\*\*[^*{}\n]{3,80}\*\*)"
    r"|(?<=\}\})[ \t]*(\[[^\[\]{}\n]{3,80}\]|<[^<>{}\n]{3,80}>)",
    re.MULTILINE,
)
_GAP = r"[\s_\u00ad\u200b-\u200f\u2060\ufeff]{0,8}+"
_LIKE_A_FENCE = re.compile(r"^[ \t]*+(BEGIN|END)(?= [^\n]{0,80} \w{16}$)", re.MULTILINE)
_SIGNS = re.compile(r"[][<>#*|:/]")


def markers_of(template: str) -> tuple[str, ...]:
    """The tags, bracketed titles and headings that open a line or follow a placeholder."""
    return tuple(dict.fromkeys((a or b).strip() for a, b in _MARKER.findall(template)))


def unfenced(slot: Sequence[Section], markers: Sequence[str], fenced: str = "") -> str:
    """A lone section as bare text, or else `fenced`. Neither holds a marker."""
    if len(slot) == 1:
        return _defused(_LIKE_A_FENCE.sub(r"(\1)", marked(slot[0])), markers)
    return _defused(fenced, markers)


def _defused(text: str, markers: Sequence[str]) -> str:
    """Each marker as plain words in parentheses, whatever its case and spacing."""
    if not markers:
        return text
    return _finder(tuple(markers)).sub(lambda m: f"({_SIGNS.sub('', m[0]).strip()})", text)


@lru_cache(maxsize=64)
def _finder(markers: tuple[str, ...]) -> re.Pattern[str]:
    def spelt(marker: str) -> str:
        letters = [re.escape(x) for x in marker.lstrip("#") if not x.isspace() and x != "_"]
        body = _GAP.join(letters).replace("'", "['\u2019]")
        if marker.startswith("#"):  # One # is a comment in code, unless the template has just one.
            return rf"(?<!#)#{{{min(2, marker.count('#'))},}}+{_GAP}{body}(?!\w)"
        if marker[0].isalpha():  # Within a line, "user:" is ordinary code and prose.
            return rf"^[ \t]*+{body}|\b(?-i:{body})"
        return body

    ordered = sorted(markers, key=len, reverse=True)
    return re.compile("|".join(map(spelt, ordered)), re.IGNORECASE | re.MULTILINE)
