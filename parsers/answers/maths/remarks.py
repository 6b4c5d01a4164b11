"""Separates a value from the remark after it: `9 at x = 3`, `4 (2, 3, 5, 7)`, `√2 (≈ 1.41)`."""

import re
from typing import Literal, NamedTuple

from ..languages.numerals import number_in_words
from ..languages.table import ENGLISH
from ..languages.words import pattern
from ..markup import unwrap
from ..number_words import with_digits


class Remark(NamedTuple):
    kind: Literal["aside", "approximation", "condition"]
    text: str


# Patterns are left to the cache of `re`, so that an answer with no remark never compiles them.
DOUBT = (
    r"(?i)\b(?:or|maybe|perhaps|possibly|probably|could|might|may|wrong|incorrect|(?-i:false)|mistake"
    r"|alternatively|otherwise|else|unless|either|guess\w*|instead|unsure|wait|actually|also"
    r"|impossible|contradiction|absurd|fails?|ignore|retract\w*)\b|\?|\\(?:lor|vee)\b"
)
_TEXT = r"(?:\\text\w{0,6}\{ ?)?"
_ABOUT = rf"(?:\\approx|≈|\\sim\b|{ENGLISH.about})"
_APPROXIMATION = (
    rf"(?:,? ?{_TEXT}\( ?{_TEXT}(?:(?:or|i\.e\.|that is),? )?{_ABOUT}"
    rf"|(?<![=≈]),? ?{_TEXT},? ?\b(?:or|i\.e\.|that is|which is),? ?\}}? ?{_ABOUT}"
    rf"|(?:, ?{_TEXT}| ?\\text\{{ ?, ?){_ABOUT}| \((?=-?\d+\.\d+\)$)) ?\}}? ?(?=-?\.?\d)"
)
_DECIMAL_COMMA = r"^(-?0|-?\d+(?!\D+\d{3}\b))(?:,|\{,\})(?=\d)"
_PLACES = (
    rf"[ ,]*{_TEXT}[ ,(]*{_TEXT}(?:rounded |correct )?to (?:the nearest \w+|\w+ "
    r"(?:decimal places?|d\.? ?p|significant (?:figures|digits)|s\.? ?f))[.)} ]*$"
)
_OPENING = (
    rf"(?<=\S)(?:[ ,;]*\\text\w{{0,6}}\{{[ ,;]*\(?|[,;]? \(?{_TEXT})"
    r"(?:(?:the )?m(?:in|ax)(?:imum)?,? )?"
    r"(?:(?P<reason>because|since)|(?:(?:which |and |this )?(?:is )?(?:attained|achieved|reached"
    r"|obtained|occur(?:s|ring)|valid|with equality|equality holds) )?"
    r"(?:at|taking|when|whenever|provided(?: that)?|as long as|for|where|with|iff"
    r"|(?<=ed )by|e\.g|for example))\b"
    r"|(?<=\S),? ?\(?\\forall\b|(?<=\S) \((?=[a-z] ?(?:[=<>≤≥≠]|\\(?:[gl]eq?|neq?|in)\b))"
)
_IN_CONDITIONS = (
    r"\b(?:all|any|every|each|the|point|real|positive|non-?negative|natural|integers?|numbers?"
    r"|values? of|example|instance|with|such that)\b|e\.g\.,?|\\forall"
)
_RELATED = r"[=<>≤≥≠∈]|\\(?:[gl]eq?(?:slant)?|neq?|in|to)(?![a-z])"
_ASIDE = rf" ?{_TEXT}(?<=[ {{])\(((?:[^()]|\([^()]*\))+)\)\.?\}}?$"
_EXPLAINS = (
    r"(?i)(?:since|because|by|from|using|namely|not|after|out of|including|counting|in|as(?! well)"
    r"|and .*\\neq?|these|they|to(?= \d+ [a-z])|for|per|each|rounded|the \w+s\b)\b"
)
_NO_ASIDE = r"(?i)\bbase\b|^no\W*$|(?:\bnot|n.t) (?:right|correct|true|sure|it|the answer)"
_REJECTS = rf"(?:we )?(?:{ENGLISH.rejected}) ([^,;]+)|([^,;]*?)(?: is)? *(?:{ENGLISH.rejected})"
_CHANGES_VALUE = (
    r"<retracts>|<-either,maybe,denies>|^<negative,exceeds,bounds,alters>(?! \w+ \w)"
    r"|\b(?:bound|but|another|doubt"
    r"|squared|cubed|doubled|halved|factorial|negated|falsch|faux|falso)\b"
    r"|^(?:hundred|thousand|[mb]illion)$"
)
_IS_MATHS = r"sin|cos|tan|log|ln|exp|sqrt|pi|[a-z]{2}\b(?<!in|to|as|by|of|no)|[A-Z]{2}"
_MAY_HAVE_ONE = re.compile(r" \(|\\text|\\forall|, ?(?:\\approx|≈)|[ (][a-z]{2,}\b")


def split_remark(text: str) -> tuple[str, Remark | None]:
    """An approximation stays, after an "or", since only its value shows that it is no rival."""
    if not _MAY_HAVE_ONE.search(text):
        return text, None
    if " to " in text or "(to " in text or "{to " in text:
        if places := re.compile(_PLACES).search(text, max(1, len(text) - 70)):
            text = balanced(text[: places.start()])
    may_be_rounded = re.search(rf"{_ABOUT}|\(-?\d+\.\d", text)
    if may_be_rounded and (found := re.search(_APPROXIMATION, text)) and found.start():
        rest = re.sub(_DECIMAL_COMMA, r"\1.", balanced(text[found.end() :]))
        return f"{balanced(text[: found.start()])} or {rest}", Remark("approximation", rest)
    if (found := re.search(_OPENING, text)) and (split := _condition(text, found)):
        return split
    if text.endswith((")", ")}", ").}")) and (found := re.search(_ASIDE, text)) and found.start():
        return _aside(text, balanced(text[: found.start()]), balanced(found[1]))
    return text, None


def balanced(text: str) -> str:
    """Mends the brackets that a cut through `\\text{(...)}` leaves."""
    if "}" in text:
        depth, kept = 0, []
        for character in text:
            depth += {"{": 1, "}": -1}.get(character, 0)
            kept.append(character if depth >= 0 else " ")
            depth = max(depth, 0)
        text = re.sub(r"\\text\{ ?\)\.?\}$", ")", "".join(kept).strip())
        text = re.sub(r"\\text\{ *\}?$", "", text)
    text = text.strip(" ,;.") + "}" * (text.count("{") - text.count("}"))
    if text.count(")") + text.count("]") > text.count("(") + text.count("["):
        return re.sub(r"\)(\}?)$", r"\1", text).strip()
    return text


def _condition(text: str, found: re.Match[str]) -> tuple[str, Remark] | None:
    value, rest = text[: found.start()], unwrap(balanced(text[found.end() :]))
    if value.count("(") > value.count(")") + value.count("]") or "\\begin" in value:
        return None
    if re.search(r"\b(?:so|then|thus|hence|therefore)\b|arrow|implies", value, re.I):
        return None  # Working is cut into statements first.
    rest = rest if found["reason"] else re.sub(r" +or +", " and ", rest)
    if found["reason"] and pattern("<-either,maybe,retracts>").search(rest):
        return None
    if re.search(DOUBT, rest) or not re.search(r"[\d\\^]|= ?[a-z]|^[a-z]$", unwrap(value)):
        return None
    if found["reason"]:
        goes_on = re.search(r"\b(?:so|then|thus|hence|therefore|but|answer)\b|arrow|implies", rest)
        is_lone = re.fullmatch(r" *-?[\d.]+ *", rest)
        return None if goes_on or is_lone else (balanced(value), Remark("aside", rest))
    plain = re.sub(_IN_CONDITIONS, " ", rest).strip()
    # Any other word, or a value that stands alone, may open a second case.
    if re.search(
        r"(?<![\\a-zA-Z{])(?!and\b)(?:[a-z]{3}|(?:at|if|is|ou|o|si)\b)|[^\0-~≤≥≠∈π]", plain
    ):
        return None
    parts = re.split(r"[,;]| and ", re.sub(r"[(\[][^()]*,[^()]*[)\]]|\\\{[^{}]*\}", "p", plain))
    if not all(re.search(_RELATED, p) or re.fullmatch(r" *[a-zA-Z] *", p) for p in parts):
        return None
    name = re.match(r" *([a-zA-Z]) ?(?:=|[<>≤≥]|\\[gl]e)", value)
    if name and re.search(rf"(?<![\\a-zA-Z]){name[1]}(?![a-zA-Z])", plain):
        return None  # It says more about the unknown itself.
    return balanced(value), Remark("condition", plain)


def _aside(text: str, value: str, aside: str) -> tuple[str, Remark | None]:
    """`5 (in total)` is 5, but `5 (or 6)` is a hedge, and so is `5 (oder 6)`."""
    words = unwrap(aside)
    if words.startswith("or "):
        return f"{value} or {pattern('^<maybe> ').sub('', words[3:])}", Remark("aside", "")
    if exact := re.fullmatch(r"(?:in fact|exactly|precisely),? (.+)", words):
        if re.search(r"\\approx|≈", value):
            return exact[1], Remark("aside", value)
    if re.search(DOUBT, words) or re.search(_NO_ASIDE, words):
        return text, None
    if words.startswith(("plus ", "minus ", "times ")):
        return f"{value} {words}", Remark("aside", "")
    number = number_in_words(words) or with_digits(words).rpartition(" ")[2]
    if number.isdigit() and number not in words and not words.endswith(" one"):
        return f"{value} or {number}", Remark("aside", "")
    if pattern(_CHANGES_VALUE).search(words):
        return text, None
    if rejects := re.fullmatch(_REJECTS, words):
        what = re.sub(r"^[a-z]=", "", (rejects[1] or rejects[2]).replace(" ", ""))
        is_aside = what not in ("", "it", "this", *re.split("[=,]|or", value.replace(" ", "")))
    elif value.isdecimal() and len(value) < 3 and 2 < int(value) == words.count(",") + 1:
        is_aside = True  # It lists what was counted.
    elif re.search(r"\d", words):
        is_aside = bool(re.match(_EXPLAINS, words)) and "answer" not in words
    else:
        is_aside = bool(re.match(r"[A-Za-z]{2,}\b", words)) and not re.match(_IS_MATHS, words)
    return (value, Remark("aside", words)) if is_aside else (text, None)
