"""Cuts a piece of working into its statements, each with the words that lead up to it."""

import re
from typing import NamedTuple

from ..markup import unwrap


class Statement(NamedTuple):
    lead: str
    """Prose, `⇒` for an arrow, `.` for the end of a sentence and `,` for a comma or a new row."""
    maths: str


CONCLUDING = r"so|then|thus|hence|therefore|giv(?:es|ing)|get|yield(?:s|ing)|implies|finally"
_LINKING = (
    rf"{CONCLUDING}|is|are|be|equals?|has|have|if|let|given|since|because|when|where|with|for"
    r"|from|we|the|but|at|by|check|maybe|perhaps|not"
)
_LAYOUT = (
    r"\\begin\{(?:aligned|align\*?|gathered|gather\*?|split|array\}\{[lrc]{1,3}(?=\}))\}"
    r"|\\end\{(?:aligned|align\*?|gathered|gather\*?|split|array)\}|&|\\checkmark"
    r"|(?<=\\\\)\[[\d.]+[a-z]{2}\]|\n"
)
_PIECE = (
    r"\\(?:text(?:bf|it|rm|normal)?|mbox) ?\{(?P<prose>(?:[^{}]|\{[^{}]*\})*)\}"
    r"|(?P<arrow>\\(?:(?:Longr|R|longr)ightarrow|(?:Longl|L)eftrightarrow|implies|iff|therefore)"
    r"(?![a-zA-Z])|[⇒⟹⇔⟺∴]|=>)"
    r"|(?P<open>\\begin\b|\\?\{|[(\[])|(?P<close>\\end\b|\\?\}|[)\]])"
    r"|(?P<row>\\\\(?! *(?:[-+=]|\\approx)))|(?P<wrap>\\\\)|\\[a-zA-Z]+"
    r"|(?P<stop>(?<!\.)\.(?![\d.]))|(?P<comma>;|,(?!\d{3}(?!\d))|:(?= ))"
    rf"|(?P<words>\b(?i:{_LINKING})\b(?: [a-z]{{2,}}\b)*)"
)
_UNIT = rf"(?i)(?!.*\b(?:{_LINKING})\b) *[^\W\d][\w/^]*(?: [a-z]+){{0,2}} *\.? *"
_AFTER_UNIT = r" *(?:$|[=≈^/,.;]|\\\\|\\(?:approx|times|cdot|Rightarrow|implies))"


def statements(text: str) -> list[Statement]:
    """The last has no mathematics if the text closes in prose."""
    text = with_commas(re.sub(_LAYOUT, " ", text))
    if text.count("=") > 1:
        text = re.sub(r"(?<=[\d}]) ?(?:\\to\b|\\rightarrow|→|->)", " ⇒ ", text)
    found: list[Statement] = []
    lead, maths, depth, position = "", "", 0, 0
    after_unit = re.compile(_AFTER_UNIT)
    for piece in re.finditer(_PIECE, text):
        maths += text[position : piece.start()]
        position, kind = piece.end(), piece.lastgroup
        depth = max(0, depth + (kind == "open") - (kind == "close"))
        words = piece["prose"] or piece["words"] or ""
        if kind == "prose" and maths.strip() and not depth:
            is_unit = len(words) < 40 and re.fullmatch(_UNIT, words)
            if words.strip() in ("of", "or") or (is_unit and after_unit.match(text, position)):
                maths += rf"\text{{{words.rstrip('. ')}}}"
                if not words.rstrip().endswith("."):
                    continue
                words = "."
        if depth or kind in (None, "open", "close", "wrap"):
            maths += " " if kind == "wrap" and not depth else piece[0]
            continue
        if maths.strip():
            found.append(Statement(lead.strip(), maths.strip()))
            lead = ""
        marks = {"arrow": "⇒", "stop": ".", "row": ",", "comma": ":" if piece[0] == ":" else ","}
        lead, maths = f"{lead} {marks.get(kind or '') or unwrap(words)}", ""
    return [*found, Statement(lead.strip(), (maths + text[position:]).strip())]


def with_commas(text: str) -> str:
    """`x = 5 x = 6` is two statements that only a wide space kept apart, and no chain."""
    if text.count("=") < 2:
        return text
    text = re.sub(r"(?<![\w\\])([a-zA-Z]{1,2} ?= ?-?[\d.]*\d) +(?=[a-zA-Z]{1,2} ?=)", r"\1, ", text)
    return re.sub(
        r"(?<![\w\\])(([a-zA-Z]) ?=(?:(?!\(\\text)[^=,]){0,60}[\d}]) +(?=\2 ?=)", r"\1, ", text
    )


def sides(maths: str) -> list[str]:
    """The members of a chain of equations. An approximation stays with the value before it."""
    found, depth, start = [], 0, 0
    for mark in re.finditer(r"[(\[{]|[)\]}]|(?<![<>!])=", maths):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if mark[0] == "=" and not depth:
            found.append(maths[start : mark.start()].strip())
            start = mark.end()
    return [*found, maths[start:].strip()]
