"""An answer's text to its readings as mathematics."""

import re
from typing import NamedTuple

from .. import limits
from ..limits import TooLargeError, UnreadableError
from .grammar import parse
from .notation import normalise, without_thousands_commas
from .remarks import Remark, split_remark
from .statements import sides, with_commas
from .tree import PIECE, Bracketed, Node, walk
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
    remark: Remark | None = None
    restated: Node | None = None
    """The interval that follows an inequality, which must say the same."""
    has_pieces: bool = False
    """Whether it has cases or a modulus, which can be written in ways that the rules miss."""


_CLOSING_UNIT = re.compile(
    r"(?<=[\d}])( ?)((?:(?:(?:\\mu ?|μ)?[a-zA-Z]{1,4}+|\\Omega|Ω)(?:\^\{?-?\d\}?)?"
    r"(?:/\(|[ /*])?){1,4}"
    r"(?:(?<!\d)\))?)$"
)
_NO_NAME = (
    r"(?i)\b(?:or|not|if|neq?|[lg]eq?|suppose|assume|let|given|know|that|maybe|perhaps|wrong|false)\b"
    r"|ightarrow(?! ?\{)|implies"
)
_UNKNOWN_NAME = (
    r"(?=.*\\)[^\d=,<>!+-]{1,60}"
    r"|(?:\\det ?|\\operatorname\{det\} ?)?[(\[|]?\\begin(?:(?!\\end).)*\\end\{\w+\}[)\]|]?"
    r"(?:\^\{?(?:-1|T)\}?)? ?"
)
_INTRODUCTION = re.compile(r"(?:The )?(?:[Ss]olutions?|[Rr]oots?)(?: set)? (?:is|are) ?:? ?")
_SAID_TWICE = r"([^:]*(?:[<>≤≥]|\\[gl]e)[^:{|]*):\s*([(\[][^:]*,[^:]*[)\]])"
_LABEL = re.compile(
    r"(^|[,;\n]| and) ?(?:\\text\{)?([A-Za-z]{3,20}(?: [a-z]{1,20})?)\}?: ?\}?(?= ?[-\d\\])"
)
_INDEXED_FACTOR = re.compile(r"(?<![\\a-zA-Z])([a-zA-Z]_(?:\d|\{\d\})) (?=\d+\^)")  # `c_1 2^n`.
_PART_LABEL = re.compile(r"(?:^|\s)\(?(?:[a-d1-4]|i{1,3})\):? ")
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
    if introduction := _INTRODUCTION.match(text):
        text = text[introduction.end() :]
    try:
        return _read(text)
    except UnreadableError:
        # Whatever `m\angle A` or `\det M` may be, it only names the value after it.
        name, *values = sides(text.replace("\n", " "))
        if len(values) != 1 or re.search(_NO_NAME, name) or not re.fullmatch(_UNKNOWN_NAME, name):
            raise
        if re.search(_NO_NAME, values[0]) and not values[0].startswith("\\{"):
            raise
        return _read(values[0])


def _read(text: str) -> Reading:
    if ":" in text and (twice := re.fullmatch(_SAID_TWICE, text)):  # `x > 3 : (3, ∞)`.
        first, second = _read(twice[1]), _read(twice[2])
        return first._replace(restated=second.tree)
    text = with_commas(text)
    value, remark = split_remark(text)
    declared, parameters = _without_declaration(normalise(text))
    if not remark or (parameters and "=" not in remark.text):
        return _reading(declared, parameters)
    declared, parameters = _without_declaration(normalise(value))
    return _reading(declared, parameters)._replace(remark=remark)


def _reading(text: str, parameters: frozenset[str]) -> Reading:
    if text.startswith(("(a)", "a)", "(1)", "(i)")) and len(_PART_LABEL.findall(text)) > 1:
        text = f"({_PART_LABEL.sub(',', text)[1:]})"  # Parts keep their order.
    if ":" in text:
        text = _LABEL.sub(r"\1 \\text{\2} = ", text)
    if "_" in text:
        text = _INDEXED_FACTOR.sub(r"\1 * ", text)
    joined = without_thousands_commas(text)
    as_list = _attempt(text) if joined != text else None
    unit = (
        _CLOSING_UNIT.search(joined, max(0, len(joined) - 30))
        if joined[-1:] not in ")]" or "/(" in joined
        else None
    )
    if not (unit and _is_unit(unit[2])):
        tree = parse(joined)
        has_pieces = ("cases" in text or "pmod" in text) and any(
            isinstance(part, Bracketed) and part.brackets == PIECE for part in walk(tree)
        )
        return Reading(tree, parameters, as_list, has_pieces=has_pieces)
    as_quantity = _attempt(rf"{joined[: unit.start()]} \text{{{_as_words(unit[2])}}}")
    tree = _attempt(joined) or as_quantity or parse(joined)
    return Reading(tree, parameters, as_list, as_quantity, unit[0])


def _as_words(unit: str) -> str:
    unit = re.sub(r"^(?:\\Omega|Ω)", "ohm", unit)
    return unit.replace("/(", "/").removesuffix(")") if "/(" in unit else unit


def _is_unit(text: str) -> bool:
    return all(
        read_unit(word)
        for word in re.findall(r"(?<![\\a-zA-Z])[a-zA-Z]++(?! ?(?:Ω|\\Omega))", text)
    )


def _attempt(text: str) -> Node | None:
    try:
        return parse(text)
    except UnreadableError:
        return None


def _without_declaration(text: str) -> tuple[str, frozenset[str]]:
    """Takes off a closing `k ∈ ℤ` or "for some integer t"."""
    if not re.search(r"Z|integer|constant|real number", text):
        return text, frozenset()
    plain = re.sub(r" +", " ", re.sub(r"\\text\{([^{}]*)\}", r" \1 ", text)).strip(" .")
    if not (found := _DECLARATION.search(plain, max(0, len(plain) - 80))):
        return text, frozenset()
    return plain[: found.start()], frozenset(filter(None, found.groups()))
