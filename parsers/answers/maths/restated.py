"""Spots an answer that only copies the question, and so equals the reference without solving it."""

import re
from collections import Counter
from fractions import Fraction
from functools import lru_cache

from ..languages.words import pattern
from ..limits import TooLargeError, UnreadableError
from ..markup import undress
from .copies import is_copy
from .read import read
from .tree import (
    CONSTANTS,
    Call,
    Expression,
    Node,
    Number,
    Relation,
    Symbol,
    operations,
    variables,
    walk,
)

_TASK = (
    r"\b(?:compute|evaluate|calculate|simplify|factor\w*|expand|rationali[sz]e|reduce|express|convert"
    r"|write|solve|multiply|add|subtract|divide|work out|find|determine|what is|what's|value of)\b"
    r"|<-asks>"
)
_SPAN = re.compile(
    r"\$\$?([^$]+)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]"
    r"|(?<!\w)((?:(?:[\d(][\w.()!]*|[a-z]\b|sqrt\()[\w.()!]* ?(?:[-+*/^×÷·=<>]|\*\*)? ?){1,40})",
    re.S,
)
_IN_WORDS = {
    "add": r"\b(?:sum|plus|minus|difference)\b|\d ?[-+] ?\d.*= ?\?",
    "sum": r"\bsum\b",
    "mul": r"\b(?:product|times|multiplied)\b|(?:[*×]|\\times|\\cdot).*= ?\?",
    "div": r"\b(?:quotient|divided)\b",
    "pow": r"\b(?:power|squared|cubed|root of)\b|\^.*= ?\?",
    "gcd": r"\b(?:greatest|highest) common\b",
    "lcm": r"\b(?:least|lowest) common\b",
}
_PADDING = {"add", "mul", "neg"}
_SHORT = 120
_LONGEST_TASK = 400


@lru_cache(maxsize=256)
def asked_expressions(prompt: str) -> tuple[Node, ...]:
    """What directly follows "compute", "find" and their like."""
    found: list[Node] = []
    prompt = prompt[-2000:]
    for task in list(pattern(_TASK).finditer(prompt))[-4:]:
        span = _SPAN.search(prompt, task.end(), task.end() + _LONGEST_TASK)
        if span and span.start() - task.end() <= (40 if span[4] else 90):
            try:
                text = undress(span[span.lastindex or 0]).rstrip("=? ")
                found.append(read(text).tree)
            except (UnreadableError, TooLargeError):
                continue
    return tuple(found)


def unfinished(want: Node, got: Node, prompt: str) -> str | None:
    """For an answer that equals the reference: why it has not done what was asked, if so."""
    if not prompt:
        return None
    if isinstance(got, Relation) and set(got.signs) == {"="} and not isinstance(want, Relation):
        *_, before, last = got.operands
        got = before if isinstance(last, Symbol) and last != want else last
    if is_copy(want, got, prompt) or (
        isinstance(want, Relation)
        and isinstance(got, Relation)
        and is_copy(want.operands[-1], got.operands[-1], prompt)
    ):
        return "it restates the question"
    if not isinstance(got, Call | Relation):
        return None
    if isinstance(want, Number) and _spells_out(prompt, got):
        return "it restates the question"
    for asked in asked_expressions(prompt):
        # The root of "the mean of a² and b" is work done on what was asked, and no padding.
        works_on_it = variables(want) and _steps(got) - _steps(asked)
        if not works_on_it and _contains(got, asked) and not _contains(want, asked):
            return "it restates the question"
    if not (isinstance(want, Call) and isinstance(got, Call) and variables(want)):
        return None
    if re.search(r"\bfactor(?:i[sz]e)?\b(?! of)", prompt, re.I) and _factors(got) < _factors(want):
        return "it is not fully factored"
    must_expand = re.search(r"\bexpand\b", prompt, re.I) and _factors(want) == 1
    if must_expand and _has_bracketed_sum(got) and not _has_bracketed_sum(want):
        return "it is not expanded"
    return None


def _steps(node: Node) -> Counter[str]:
    return Counter(p.name for p in walk(node) if isinstance(p, Call) and p.name not in _PADDING)


def _spells_out(prompt: str, got: Node) -> bool:
    """Whether a short question is this sum in words: "What is the product of 17 and 23?"."""
    named = {name for name, words in _IN_WORDS.items() if re.search(words, prompt[:_SHORT], re.I)}
    numbers = {leaf for leaf in _leaves(got) if not isinstance(leaf, Symbol)}
    given = set(map(Fraction, re.findall(r"[0-9]+(?:\.[0-9]+)?", prompt[:_SHORT])))
    return len(prompt) <= _SHORT and bool(named & operations(got) and numbers) and numbers <= given


def _leaves(node: Node) -> Counter[object]:
    """Its numbers and letters. The 1 that the grammar puts into a quotient is not the writer's."""
    leaves = (
        abs(p.value) if isinstance(p, Number) else p
        for p in walk(node)
        if isinstance(p, Number | Symbol)
    )
    free = variables(node) | CONSTANTS  # The letter of a sum or an integral does not matter.
    return Counter(
        x for x in leaves if x != 1 and not (isinstance(x, Symbol) and x.name not in free)
    )


def _contains(node: Node, asked: Node) -> bool:
    """Whether it holds all that was asked about, in any order and with anything added."""
    if not isinstance(asked, Expression | Relation) or isinstance(asked, Number | Symbol):
        return False
    wanted = {"mul" if name == "div" else name for name in operations(asked)} - {"neg"}
    present = {"mul" if name == "div" else name for name in operations(node)}
    return bool(_leaves(asked)) and _leaves(asked) <= _leaves(node) and wanted <= present


def _factors(node: Node) -> int:
    match node:
        case Call("mul" | "neg", parts):
            return sum(map(_factors, parts))
        case Call("div", (top, _)):
            return _factors(top)
        case Call("pow", (base, Number(power))) if power.denominator == 1 and power > 0:
            return _factors(base) * int(power)
    return int(bool(variables(node)))


def _has_bracketed_sum(node: Node) -> bool:
    products = (p for p in walk(node) if isinstance(p, Call) and p.name in ("mul", "pow"))
    return any(
        isinstance(a, Call) and a.name == "add" and variables(a) for p in products for a in p.args
    )
