"""Signs, factors and powers that stand outside a box, and change its value."""

import re

from ..languages.words import pattern
from ..patterns import lazy

_OPENING = r"(?:\\[,;! ]|\\[(\[]|\\?\$|\*\*|(?:\\left)?\(|\\displaystyle)*"
_SIGN = lazy(
    rf"(?:(?:(?<![^\s$=(\[:：,*是为為は≈])|(?<=\\approx))(?P<tight>[-−－]|(?<=\s)–)"
    rf"|(?:[$=(≈]|\\\[|\bis)\s*(?P<loose>[-−])\s+"
    rf"|(?P<both>\\pm|\\mp|±|∓|\+/-|plus or minus)\s*){_OPENING}$"
)
_SIGN_IN_WORDS = rf"(?<!\d )(?<!au )(?<!al )(?<!lo )(?<!non-)(?<![非正])<negative>\}}? ?{_OPENING}$"
_STARTS_TERM = re.compile(
    r"[=$:：,≈\n。]|\\[(\[]|\\(?:approx|implies|[Rr]ightarrow|to|q?quad|therefore|displaystyle)\b"
    r"|\\text\w*\{[^{}]*\}|(?<![\\a-zA-Z])[a-zA-Z]{2,}|(?![π])[^\W\d_a-zA-Z]|\. |&|\*\*|\\\\"
)
_ENDS_TERM = lazy(_STARTS_TERM.pattern + r"|\\[)\]]|\\end|\.(?!\d)|;")
_OPERATOR_BEFORE = lazy(
    r"(?:\S\s*(?:[-+*/^×·÷]|\\(?:times|cdot|div))\s*[{(]?|[\d√π]|\d\.(?=$)|\\(?:sqrt(?:\[\d\])?"
    r"|[dt]?frac|pi|ln|log|sin|cos"
    r"|tan)\s*[{(]?|\}\{|\d\\[,;!])\s*$"
)
_OPERATOR_AFTER = lazy(
    r"\s*(?:[-+*/×·÷]|\\(?:times|cdot|div))\s*[\d\\a-z(]|\^(?!\{?\\circ)|[²³]|\s*(?:π|√"
    r"|\\[dt]?frac)"
    r"|[\dix]$|\.\d|[ix]\s*[-+]"
)
_WORD_BEFORE = lazy(
    r"\b(?:twice|double|half(?: of)?|(?:root|reciprocal|inverse|square|cube) of"
    r"|\d+ (?:times|plus|minus|over|divided by|(?:more|less) than)) (?:\$|\\\()?$",
    re.I,
)
_WORD_AFTER = lazy(
    r"(?:\$|\\\))?(?: |\\[, ])*(?:\\text\{ ?)?(?:(?P<scale>(?:thousand|[mb]illion|hundred|dozen)\b"
    r"|[万萬亿億만])"
    r"|squared|cubed|factorial|or (?:more|less|fewer)|(?:times|plus|minus|divided by) \d"
    r"|to the power)"
)
_PLAIN_OPENINGS = ("\n", "= ", "=", "is $", "is \\(", "is ", ": ", ": $", "\\[ ", "$$")
BOUNDED_UNKNOWN = lazy(r"(?:^|\$|\\[(\[]|[a-z]{2} ) ?([a-z]) ?([<>]) ?$")
_FACTORIAL = lazy(r"!(?:\$|\s*\\[)\]])")


def sign_before(text: str, start: int) -> str:
    r"""`-` or `\pm `. A bullet or a dash between words is no sign."""
    before = text[max(0, start - 32) : start]
    last = before.rstrip(" $*([\\,;!")[-4:]
    if not last or last[-1] in "=:\n" or last.endswith((" is", " get", "are", "So")):
        return ""
    if found := _SIGN.search(before):
        return "\\pm " if found["both"] else "-"
    return "-" if pattern(_SIGN_IN_WORDS).search(before) else ""


def whole_term(content: str, before: str, after: str) -> str | None:
    r"""The expression that the box is a part of, as in `2\sqrt{\boxed{3}}`, if there is one."""
    if not after.strip(" \n.$*\\)]") and before.endswith(_PLAIN_OPENINGS):
        return None
    if bound := BOUNDED_UNKNOWN.search(before[-12:]):
        # It may also fill the blank of "x > __", so the box comes first, as a second reading.
        return f"{content} {'<' if bound[2] == '>' else '>'} {bound[1]}"
    if _FACTORIAL.match(after):
        return f"({content})!"
    if (found := _WORD_AFTER.match(after)) and (scale := found["scale"]):
        return f"{content} {scale}"
    if found or (word := _WORD_BEFORE.search(before[-28:])):
        return f"{content} {found[0]}" if found else f"{word[0]} {content}"  # pyright: ignore
    left = _STARTS_TERM.split(before[-80:])[-1]
    end = _ENDS_TERM.search(after, 0, 80)
    right = after[: end.start() if end else 80]
    if end and end[0] == "=":
        return None  # In `5 + \boxed{3} = 8` the box fills a blank.
    if re.fullmatch(r"\s*\d+\s+", left) or (re.match(r"\s+[-–] ", right) and "$" not in after):
        return None  # A number or a dash in the sentence.
    if _OPERATOR_BEFORE.search(left) or _OPERATOR_AFTER.match(right):
        is_bare = content.isdigit() and not left[-1:].isdigit() and not right[:1].isdigit()
        return f"{left}{content if is_bare else f'({content})'}{right}".strip()
    return None
