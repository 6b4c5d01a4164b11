"""An answer's text to its readings as mathematics."""

import re
from typing import NamedTuple

from .. import limits
from ..limits import TooLargeError, UnreadableError
from ..markup import unwrap
from .grammar import parse
from .notation import normalise, without_thousands_commas
from .tree import Node
from .units import read_unit


class Reading(NamedTuple):
    tree: Node
    parameters: frozenset[str] = frozenset()
    """The letters that it declares to be any integer or constant."""
    as_list: Node | None = None
    """`100,200` as two numbers."""
    as_quantity: Node | None = None
    """`5 m` as metres, and not as a product."""
    unit_letters: str = ""
    """Those letters, with the space before them if there is one."""


_CLOSING_UNIT = re.compile(
    r"(?<=[\d}])( ?)((?:(?:[a-zA-Z]{1,3}|\\Omega)(?:\^\{?-?\d\}?)?[ /*]?){1,4})$"
)
_UNKNOWN_NAME = re.compile(
    r"(?!.*\b(?:or|not|if|ne|neq|le|ge|leq|geq)\b)(?=[^=]*\\)[^\d=,<>!+-]{1,60}=([^=]+)"
)
_LABEL = re.compile(
    r"(^|[,;\n]| and) ?(?:\\text\{)?([A-Za-z]{3,20}(?: [a-z]{1,20})?)\}?: ?\}?(?= ?[-\d\\])"
)
_PART_LABEL = re.compile(r"(?:^|\s)\(?(?:[a-d1-4]|i{1,3})\):? ")
_ASIDE = re.compile(
    r" (?:\\text\{ ?)?\((?:\\text\{ ?)?(or )?((?(1)[^()]+|[A-Za-z]{2,}\b[^()]*))\)\}?$"
)
_KIND_OF_NUMBER = (
    r"(?:an? |any |some |all |each |every |arbitrary )*(?:integer|constant|real number)s?"
)
_DECLARATION = re.compile(
    rf"[\s,;(]+(?:(?:for|where|with) (?:all |any |some )?)?(?:([a-zA-Z]) ?(?:\\in"
    rf"|∈) ?(?:\\mathbb ?\{{Z\}}|Z)"
    rf"|([a-zA-Z]) is {_KIND_OF_NUMBER}|{_KIND_OF_NUMBER} ([a-zA-Z]))\)?$"
)


def read(text: str) -> Reading:
    """Takes undressed text. Raises `UnreadableError` or `TooLargeError`."""
    if len(text) > limits.LENGTH:
        raise TooLargeError(f"it is longer than {limits.LENGTH:,} characters")
    try:
        return _read(text)
    except UnreadableError:
        # Whatever `m\angle A` or `\det M` may be, it only names the value after it.
        if not (named := _UNKNOWN_NAME.fullmatch(text)):
            raise
        return _read(named[1])


def _read(text: str) -> Reading:
    text, parameters = _without_declaration(normalise(_without_aside(text)))
    if text.startswith(("(a)", "a)", "(1)", "(i)")) and len(_PART_LABEL.findall(text)) > 1:
        text = f"({_PART_LABEL.sub(',', text)[1:]})"  # Parts keep their order.
    if ":" in text:
        text = _LABEL.sub(r"\1 \\text{\2} = ", text)
    joined = without_thousands_commas(text)
    as_list = _attempt(text) if joined != text else None
    unit = (
        _CLOSING_UNIT.search(joined, max(0, len(joined) - 30)) if joined[-1:] not in ")]" else None
    )
    if not (unit and _is_unit(unit[2])):
        return Reading(parse(joined), parameters, as_list)
    as_quantity = _attempt(rf"{joined[: unit.start()]} \text{{{unit[2]}}}")
    tree = _attempt(joined) or as_quantity or parse(joined)
    return Reading(tree, parameters, as_list, as_quantity, unit[0])


def _is_unit(text: str) -> bool:
    return all(read_unit(word) for word in re.findall("[a-zA-Z]+", text))


def _attempt(text: str) -> Node | None:
    try:
        return parse(text)
    except UnreadableError:
        return None


def _without_aside(text: str) -> str:
    """`5 (in total)` is 5, but `5 (or 6)` is a hedge."""
    if not text.endswith((")", ")}")) or not (aside := _ASIDE.search(text)):
        return text
    if aside[1]:
        rival = unwrap(aside[2])  # It may close a `\text{` that opened before the "or".
        rival = rival.replace("}", "", max(0, rival.count("}") - rival.count("{")))
        return f"{text[: aside.start()]} or {rival}"
    is_maths = re.match(
        r"(?:sin|cos|tan|log|ln|exp|sqrt|pi|[a-z]{2}\b(?<!in|to|as|by|of)|[A-Z]{2})", aside[2]
    )
    doubts = re.search(
        r"\b(?:maybe|perhaps|possibly|or|could|might|wrong|also|alternatively|base)\b",
        aside[2],
        re.I,
    )
    return text if is_maths or doubts else text[: aside.start()]


def _without_declaration(text: str) -> tuple[str, frozenset[str]]:
    """Takes off a closing `k ∈ ℤ` or "for some integer t"."""
    if not re.search(r"Z|integer|constant|real number", text):
        return text, frozenset()
    plain = re.sub(r" +", " ", re.sub(r"\\text\{([^{}]*)\}", r" \1 ", text)).strip(" .")
    if not (found := _DECLARATION.search(plain, max(0, len(plain) - 80))):
        return text, frozenset()
    return plain[: found.start()], frozenset(filter(None, found.groups()))
