"""Rewrites the many ways to write a thing into the one that the parser reads."""

import re
import unicodedata
from fractions import Fraction
from functools import cache

from .. import limits
from ..number_words import with_digits
from ..patterns import lazy

_CHARACTERS = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "‐": "-", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/"}
    | {"⁄": "/", "∕": "/", "⩽": "≤", "⩾": "≥", "≦": "≤", "≧": "≥", "′": "'", "’": "'", "″": "''"}
    | {"º": "°", "˚": "°", "∘": "°", "∣": "|", "、": ",", "µ": "μ", "\u200b": ""}
    | {"√": " sqrt ", "∛": " cbrt ", "ℝ": r"\mathbb{R}", "ℤ": r"\mathbb{Z}", "ℕ": r"\mathbb{N}"}
    | {"或": " or ", "和": " and ", "∑": r"\sum ", "∏": r"\prod ", "∫": r"\int "}
)
_RAISED = lazy("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˣ]+")
_LOWERED = lazy("[₀-₉ₙₖ]+")
_VULGAR = lazy("[¼-¾⅐-⅞]")
_WORD = lazy(r"[a-zA-Z](?<![\\a-zA-Z].)(?!matrix|(?<=m)atrix)[a-zA-Z]{2}")
_REPEATING = lazy(
    r"(?<![\d.])(\d{0,99})\.(\d{0,99})(?:\\(?:overline|bar) ?(?:\{(\d{1,99})\}|(\d))|\((\d{1,99})\)"
    r"|\\dot ?\{?(\d)\}?(?:(\d{0,99})\\dot ?\{?(\d)\}?)?| ?(?:\.\.\.|\\[lc]?dots))"
)
_UNIT = r"(?:\\(?:text|mathrm)\{(?:[^{}]|\{-?\d\})+\}(?:\^\{?-?\d\}?)?(?: |\\cdot)*)+"
# Each has a piece of text without which it cannot apply, since most answers need none of them.
_REWRITES = [
    ("\\SI", r"\\SI\{([^{}]+)\}\{([^{}\\]+)\}", r"\1 \\text{\2}"),
    ("\\qty", r"\\qty\{([^{}]+)\}\{([^{}\\]+)\}", r"\1 \\text{\2}"),
    ("\\si", r"\\si(?=\{[^{}\\]+\})", r"\\text"),
    ("\\num", r"\\num(?=\{)", ""),
    ("\\oslash", r"^\\oslash$", "∅"),
    ("circ}", r"\^\\text\{\\circ\}", "°"),
    ("const", r"(?<=\+) ?(?:\\(?:text|mathrm)\{ ?)?const(?:ant)?\.?\}?$", " C"),
    ("^", r"\^ ?(?:\{ ?(?:\\(?:text)?circ|°|o) ?\}|\\(?:text)?circ|°)", "°"),
    (
        "prime",
        r"\^ ?(?:\{ ?((?:\\(?:text)?prime ?)+)(\d?)\}|\\prime)",
        lambda m: _primes(*m.groups()),
    ),
    ("°}", r"^([\d.]+°)\}$", r"\1"),
    ("\\q", r"\\q?quad", " "),
    ("\\m", r"\\m(?:left|right)(?![a-zA-Z])", ""),
    ("space", r"\\(?:neg)?(?:thin|med|thick|en)space", " "),
    ("phantom", r"\\[hv]?phantom\{[^{}]*\}", ""),
    ("A", r"\\AA\b(?:\{\})?|\\mathring ?\{A\}|\\overset\{\\circ\}\{A\}", "Å"),
    ("frac{\\", rf"(?<=[\d}}]) ?\\frac\{{({_UNIT})\}}\{{({_UNIT})\}}$", r" \1/\2"),
    ("or", r"(?<=\d)or(?=[a-zA-Z](?:\(\w\))? ?=)", " or "),
    ("log_", r"\\log_(\d)(\d+)(?= ?(?:$|[-+=,)}]))", r"\\log_{\1} \2"),
    ("top", r"\^(?:\\top\b|\{\\top\})", "^T"),
    ("{}", r"(\\(?:plus|minus|equal))\{\}", r"\1 "),
    (":=", r":=", "="),
    ("\\not", r"\\not ?(=|\\in\b)", lambda m: "≠" if m[1] == "=" else "∉"),
    ("\\surd", r"\\surd", " sqrt "),
    ("{R}", r"\\mathbb\{R\}(?:[_^]\+|[_^]\{\+\}|_\{ ?> ?0\})(?!\^)", "(0, ∞)"),
    ("C_", r"\bC_\{?(\d{1,4})\}?\^\{?(\d{1,4})\}?", lambda m: _choices(m)),
    ("Gamma(", r"\\Gamma\(([\d/]+|\\frac\{\d+\}\{\d+\})\)", r"{factorial(\1 - 1)}"),
    ("mod", r"\\pmod|\((?:\\text\{ ?|\\b?)?mod\b ?\}? ?(\w+)\)|\\mod\b", r" \\pmod \1"),
    ('"', r'^"[^"]+"(?:,(?: and)? "[^"]+")+$', lambda m: m[0].replace('"', "")),
    (
        "_",
        r"^([a-z])_\{?1\}? ?= ?(?:\1_\{?[23]\}? ?= ?)*(?:\\[lc]?dots|\.\.\.) ?= ?\1_\{?n\}?$",
        r"\1_i - \1_j = 0",
    ),
    ("~=", r"~=", "≈"),
    (")_", r"(?<=\))_\{? ?(?:\\text\{|\\mathrm\{|\\)?(?:max|min)\}{0,2}(?= ?=)", ""),
    ("\\mathrm", r"(?<=[-+=])\\mathrm\{([a-z]{2})\}", r" \1"),
    (
        "\\{",
        r"\\\{ ?\\begin\{(array\}\{[lc]+|aligned|matrix)\}(?s:(.*))\\end\{\w+\}$",
        r"\\begin{cases}\2\\end{cases}",
    ),
    (
        ",",
        r"(?<![\w.^/])(-?\d{1,9}(?:, ?-?\d{1,9}){1,8}), ?"
        r"(?:\\[lc]?dots|\.\.\.) ?,? ?(-?\d{1,9})(?=$|,|\\?\})",
        lambda m: _progression(m),
    ),
    ("degree", r"\\(?:text)?degree\b", "°"),
    ("\\", r"\\(?:mathrm|text|operatorname)\{ ?([eid])\}", r" \1"),
    ("{,}", r"(?<=\d)\{,\}(?=\d)", "."),
    ("0,", r"^0,(?=\d{3,}$)", "0."),
    (
        " ",
        r"(\d(?<![\d.,]\d)\d{0,2})((?: \d{3})+)(?![\d/])",
        lambda m: m[1] + m[2].replace(" ", ""),
    ),
    (" 10^", r"(\.\d+) (?=10\^)", r"\1*"),
    (" 10", r"(?<=\d) [xX] (?=10 ?\^)", "*"),
    (".", r"\b(?:math|np|numpy|sympy|sp)\.(?=[a-zA-Z])", ""),
    ("0x", r"\b0x([\da-fA-F]+)\b", r"\1_{16}"),
    ("0b", r"\b0b([01]+)\b", r"\1_{2}"),
    ("base", r"(?<=\w) (?:\\text\{ *)?\(?(?:in )?base[ -]\}? ?(\d+)\)?\}?", r"_{\1}"),
    (
        "",
        r"(\d)(?:st|nd|rd|th|\^\{?(?:\\(?:text|mathrm)\{)?(?:st|nd|rd|th)\}{0,2})(?![a-z])",
        r"\1",
    ),
    ("U", r"(?<=[)\]]) ?U ?(?=[(\[][^()]*,)", "∪"),
    ("\\{", r"(?:(?<=[}R)\]]) ?-|(?<!\\)\\ ) ?(?=\\\{)", "∖"),
    ("]", r"^\](?=[^][]*,[^][]*[][]$)", "("),  # The French `]0, 1[`.
    ("[", r"(?<=[\w}∞])\[$", ")"),
    (")_", r"^\(([\dA-F]+)\)_", r"\1_"),
    (
        "C",
        r"\bC\((\d+), ?(\d+)\)|(?:\{\})?[_^]\{?(\d+)\}? ?C_\{?(\d+)\}?",
        lambda m: "binomial({},{})".format(*filter(None, m.groups())),
    ),
    ("j", r"^(-?[\d.]+ ?[-+] ?[\d.]+)j$", r"\1i"),
    ("+/-", r"\+/-", "±"),
]
_PHRASES = [
    (
        r"(?:there (?:is|are) )?no (?:real )?(?:solution|root)s?(?: exists?)?|(?:the )?empty set",
        "∅",
    ),
    (r"(?:all|any|every) reals?(?: numbers?)?", r"\\mathbb{R}"),
    (r"infinitely many|infinite", "∞"),
    (r"(?:approximately|approx\.?|about|roughly|exactly|either|both)(?= |\})", ""),
    (r"negative|minus", "-"),
    (r"plus", "+"),
    (r"out of|divided by", "/"),
    (r"per ?cent(?:age(?! points?))?|pct", "%"),
]
_PHRASE = lazy("|".join(rf"(?<!\\)\b({pattern})(?!\w)" for pattern, _ in _PHRASES), re.I)
_MAY_HAVE_PHRASE = lazy("|".join(pattern for pattern, _ in _PHRASES))
_THOUSANDS = lazy(
    r"[(\[⟨]|\\\{|\\langle|[)\]⟩]|\\\}|\\rangle|(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)"
)
_COMMA_IN_NUMBER = lazy(r",\d{3}")
_compiled = cache(re.compile)


def normalise(text: str) -> str:
    """Takes an answer that is already undressed."""
    if not text.isascii():
        text = _RAISED.sub(lambda m: f"^{{{_plain(m[0])}}}", text)
        text = _LOWERED.sub(lambda m: f"_{{{_plain(m[0])}}}", text)
        text = _VULGAR.sub(lambda m: r"\frac{{{}}}{{{}}}".format(*_plain(m[0]).split("⁄")), text)
        text = _plain(text.translate(_CHARACTERS)).translate(_CHARACTERS)
    if _WORD.search(text):
        text = with_digits(text)
        if _MAY_HAVE_PHRASE.search(text.lower()):
            text = _PHRASE.sub(lambda m: m.expand(_PHRASES[(m.lastindex or 1) - 1][1]), text)
    if "." in text:
        text = _REPEATING.sub(_repeating, text)
    for needed, pattern, replacement in _REWRITES:
        if needed in text and _compiled(pattern).search(text):
            text = _compiled(pattern).sub(replacement, text)
    return text.strip()


def _primes(marks: str | None, power: str | None) -> str:
    return "'" * (marks or "prime").count("prime") + (f"^{power}" if power else "")


def _choices(found: re.Match[str]) -> str:
    """`C_5^2` is 10, but `C_1^2` is a constant squared."""
    total, chosen = int(found[1]), int(found[2])
    is_whole = found[0].count("{") == found[0].count("}")
    return f"binomial({total},{chosen})" if is_whole and total > max(chosen, 3) else found[0]


def _progression(found: re.Match[str]) -> str:
    """`3, 5, 7, ..., 13` written out, if the terms that are shown make the step clear."""
    shown, last = [int(term) for term in found[1].split(",")], int(found[2])
    step = shown[1] - shown[0]
    terms = range(shown[0], last + step, step) if step else range(0)
    is_clear = len(shown) > 2 or step in (1, -1, 2, shown[0])
    if not (is_clear and len(shown) < len(terms) <= limits.ITEMS and terms[-1] == last):
        return found[0]
    return ", ".join(map(str, terms)) if list(terms[: len(shown)]) == shown else found[0]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _repeating(found: re.Match[str]) -> str:
    whole, fixed = found[1] or "0", found[2]
    cycle = "".join(filter(None, found.groups()[2:]))
    if not cycle:  # Only dots: the digits must show their cycle.
        shown = re.fullmatch(r"(\d*?)(?:(\d)\2{2,}|(\d{2,}?)\3+)", fixed[-40:])
        if not shown or len(fixed) > 40:
            return f"{whole}.{fixed}" if fixed else found[0]
        fixed, cycle = shown[1], shown[2] or shown[3]
    value = (int(whole + fixed) + Fraction(int(cycle), 10 ** len(cycle) - 1)) / 10 ** len(fixed)
    return rf"{{\frac{{{value.numerator}}}{{{value.denominator}}}}}"


def without_thousands_commas(text: str) -> str:
    """`1,250` is a number, but `(3,400)` is a point, unless other commas have a space after."""
    if "," not in text or not _COMMA_IN_NUMBER.search(text):
        return text
    depth = 0
    spaced = ", " in text

    def number(found: re.Match[str]) -> str:
        nonlocal depth
        if found[0][0].isdigit():
            return found[0].replace(",", "") if spaced or depth <= 0 else found[0]
        depth += 1 if found[0] in ("(", "[", "⟨", "\\{", "\\langle") else -1
        return found[0]

    return _THOUSANDS.sub(number, text)
