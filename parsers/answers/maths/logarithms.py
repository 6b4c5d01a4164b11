"""The base of a bare `log`, as far as the question tells it."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from .tree import Call, Node, Number, call

Base = int | None
"""None is e."""


class Bases(NamedTuple):
    likely: tuple[Base, ...]
    """A match in one of these is right."""
    possible: tuple[Base, ...] = ()
    """A match in one of these is undecided."""


_LOG = r"(?i)log|логарифм|对数|対数|로그|لوغاريتم|लघुगणक"
_CLAUSE_END = r"[.;,，。；\n]| (?:and|while|but|et|und|y|а) "
_DEFINES = (
    r"(?i)\blog\b(?! ?[_(\d])(?:\W{0,4}[a-z]\b)?\W{0,6}(?:is|to|for|denot|mean|stand|refer|has"
    r"|d[eé]sign|bezeichn|ist|est?\b|indica|é|[^\x00-\x7f]{2}|=)"
    r"|log(?:arithm|aritm)?[eo]?[sn]\b|logaritmi"
    r"|логарифмы|对数[均都]|対数は|로그[는의]"
)
_BASES = [
    (
        None,
        r"natur|natür|n[eé]p[eé]r|натуральн|自然|자연|base\W{0,4}e\b|\\ln\b|log_\{?e|以\W*e\W*为底",
    ),
    (10, r"common log|d[eé]cimal\w* log|log\w* d[eé]cimal|dekadisch|десятичн|常用|상용|base.ten"),
    (2, r"binary log|двоичн|base.two"),
]
_NUMBERED = (
    r"(?i)(?:bas(?:e|is)|основани\w+|底[数は为]{1,2}|밑[은이]|log_)\W{0,4}(\d{1,2})\b"
    r"|以\W*(\d{1,2})\W*为底"
)


@lru_cache(maxsize=256)
def log_bases(prompt: str) -> Bases:
    clauses = [c for c in re.split(_CLAUSE_END, prompt[-2000:]) if re.search(_LOG, c)]
    stated = set[Base]().union(*(_bases_in(c) for c in clauses if _defines(c)))
    if len(stated) == 1:
        return Bases(tuple(stated))
    mentioned = set[Base]().union(*map(_bases_in, clauses))
    sets_ln_apart = "\\ln" in prompt and re.search(r"\\log(?![_a-z])", prompt)
    if stated or sets_ln_apart:
        return Bases((), tuple({None, 10, *mentioned}))
    return Bases((None, 10), tuple({2, *mentioned} - {None, 10}))


def is_bare_log(node: Node) -> bool:
    return type(node) is Call and node.name == "log" and len(node.args) == 1


def in_base(node: Node, base: Base) -> Node:
    if not isinstance(node, Call):
        return node
    args = tuple(in_base(arg, base) for arg in node.args)
    if not is_bare_log(node):
        return Call(node.name, args)
    return call("log", *args, Number(Fraction(base))) if base else call("ln", *args)


def _defines(clause: str) -> bool:
    """`log x = ln 3` defines nothing, and nor does "the base-2 log of 8"."""
    is_equation = "=" in clause and not re.search(r"log\W{0,3}=", clause)
    return not is_equation and bool(re.search(_DEFINES, clause))


def _bases_in(clause: str) -> set[Base]:
    numbers = {int(a or b) for a, b in re.findall(_NUMBERED, clause)} - {0, 1}
    return {*numbers, *(base for base, words in _BASES if re.search(words, clause, re.I))}
