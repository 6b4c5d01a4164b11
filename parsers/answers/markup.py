"""Removes formatting that does not change what an answer means."""

from itertools import pairwise
from operator import itemgetter

from .languages.numerals import with_ascii_digits
from .patterns import lazy

_ESCAPES = {
    "\t": r"\t",
    "\f": r"\f",
    "\b": r"\b",
    "\r": r"\r",
    "\a": r"\a",
    "\v": r"\v",
    "\n": r"\n",
}
# What a string without `r""` makes of `\text`, `\frac` and their like.
_DAMAGED = lazy("\t(?=ext|imes|heta|an|frac)|[\f\b\a\v](?=[a-z])|\r(?=ight)|\n(?=eq\\b)")
_DOUBLED = lazy(r"\\\\(?=[a-zA-Z]{2}|[{}%$])")
# A pattern is searched far more quickly if it opens with a character, not a look behind.
_DELIMITERS = lazy(r"\$(?<!\\\$)|\\(?<!\\\\)[()\[\]]|`")
_LAYOUT = lazy(
    r"\\(?:left|right)(?:\.|(?![a-zA-Z]))|\\(?:[bB]igg?[lrm]?|middle|displaystyle|textstyle|(?:no)?limits"
    r"|[lL]arge|rm|bf)(?![a-zA-Z])|\\(?:text)?color\{\w+\}|\\!(?<![\\,]..)|\\!(?<=,..)(?! ?\d{3})"
)
_SPACE_COMMAND = lazy(r"\\(?:(?<!\\\\)[ ,;:]|q?quad(?![a-zA-Z])|hspace\{[^{}]*\})")
_SPACE = lazy(r"(?:[^\S\n]|~)+")
_BOLD = lazy(r"(?<![\w)}])\*\*(?=\S)|\*\*(?![\w({\\-]| [\w(])|(?<!\w)__|__(?!\w)")
_WRAPPED = lazy(
    r"\\(?:text(?:bf|it|rm|sf|tt|normal)?|math(?:rm|bf|it|sf|tt)|mbox|boxed|emph|underline)\s*\{([^{}]*)\}"
)
_GROUPED_DIGITS = lazy(
    r"(?<=\d)(?<!(?<![\d.,}])0)(?: ?\{, ?\}|,\\! ?|\\[, ;] ?|[\u2009\u202f\u00a0])(?=\d{3}(?!\d))"
)
_PLAIN = lazy(r"[\w()^/+=-]+(?<!__)")
_FRACTION_STYLE = lazy(r"\\(?:[dtcs]|nice)frac")
_THREE_DIGITS = lazy(r"\d\d\d")


def undress(text: str) -> str:
    """The answer without maths delimiters, Markdown, spacing commands or a closing full stop."""
    text = with_ascii_digits(text)
    if _PLAIN.fullmatch(text):
        return text
    if text.startswith(("ext{", "rac{")):  # The damage, once it has been trimmed as a space.
        text = ("\\t" if text[0] == "e" else "\\f") + text
    if not text.isprintable():
        text = _DAMAGED.sub(lambda control: _ESCAPES[control[0]], text)
    if "\\" in text:
        if "\\\\" in text and ("\\begin" not in text or "\\\\begin" in text):
            text = text.replace("\\\\", "\\") if "\\begin" in text else _DOUBLED.sub(r"\\", text)
        text = _FRACTION_STYLE.sub(lambda _: "\\frac", _LAYOUT.sub("", text))
    if ("," in text or "\\" in text or not text.isascii()) and _THREE_DIGITS.search(text):
        text = _GROUPED_DIGITS.sub("", text)
    text = _DELIMITERS.sub("", text.replace("```\n", "").replace('\\"', '"'))
    if "**" in text or "__" in text:
        text = _unbold(text.strip())
    text = _SPACE_COMMAND.sub(" ", text)
    if "  " in text or "~" in text or not text.isprintable():
        text = _SPACE.sub(" ", text)
    text = text.strip(" \n,;✅✔✓☑️∎□■")
    if text.endswith(("。", ".")) and not text.endswith("..."):
        text = text[:-1].rstrip()
    if (
        len(text) > 2
        and text[0] + text[-1] in ('""', "''", "“”", "**")
        and text[0] not in text[1:-1]
    ):
        return text[1:-1].strip().removesuffix(".")
    return text


def _unbold(text: str) -> str:
    """In `3*x**2` the stars are a power."""
    if text.startswith("**") and text.count("**") == 2:
        return text.replace("**", "")
    return _BOLD.sub("", text)


def unwrap(text: str) -> str:
    """The words of an answer, without the LaTeX commands that set their font."""
    for _ in range(3):
        if "\\" not in text or text == (text := _WRAPPED.sub(itemgetter(1), text)):
            break
    return text.strip()


def without_spaces(text: str) -> str:
    """Spaces matter only between digits: `4 3/4` is not `43/4`."""
    words = text.split()
    if len(words) < 2:
        return "".join(words)
    return words[0] + "".join(
        " " + b if a[-1].isdigit() and b[0].isdigit() else b for a, b in pairwise(words)
    )
