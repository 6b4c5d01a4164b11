"""The question's own formulas, found by their shape, so that its language does not matter."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..limits import TooLargeError, UnreadableError
from ..markup import undress
from .read import read
from .tree import Call, Listing, Node, Number, Relation, Symbol, children, walk

_DELIMITED = r"\$\$?([^$]+)\$\$?|\\\((.{1,600}?)\\\)|\\\[(.{1,600}?)\\\]"
_WORD_OR_STOP = (
    r"(?<![\\A-Za-z\d{^_])(?!(?:sqrt|sin|cos|tan|cot|log|ln|exp|pi|d[xt])(?![a-z]))"
    r"(?:[A-Za-z]{3,}|(?<![-+=*/(] )(?<![-+=*/(])[A-Za-z]{2}(?![*/^_)}]| [-+=] ))"
    r"|[A-Za-z]*[À-ÖØ-öø-ɏ][^\W\d]*|[\u0400-\u1fff\u3000-\ud7ff]+|[?？：，\n]|[.:;](?!\S)"
)
_STOP = r"[.?!](?!\S)|[。？\n]"
_LONGEST_PROMPT = 2000
_MOST_FORMULAS = 24


class Formula(NamedTuple):
    text: str
    before: str
    """The words since the last formula."""
    is_subject: bool = False
    """Whether the question is about this formula and nothing else."""


@lru_cache(maxsize=256)
def _formulas(prompt: str) -> list[Formula]:
    found: list[Formula] = []
    words, at = "", 0
    prompt = re.sub(r"\A\W*(?:[A-Z]\w+ )?\d{1,3}(?:[.):] |[、．）])", "", prompt)  # Its own number.
    for mark in re.finditer(f"{_DELIMITED}|{_WORD_OR_STOP}", prompt + "\n", re.S):
        inside = mark[mark.lastindex] if mark.lastindex else ""
        for text in (prompt[at : mark.start()], inside):
            if re.search(r"\d|[\w)] ?[-+*/^=<>] ?[\w(]|\\(?!boxed)[a-z]+\W*\w", text):
                found.append(Formula(text, words))
                words = ""
            else:
                words += text
        words, at = words + ("" if inside else mark[0]), mark.end()
    if len(found) == 1:
        sentence, *later = re.split(_STOP, words.strip(), maxsplit=1)
        # A story gives a formula, and then asks about something else.
        goes_on = later and re.search(r"\w", later[0])
        has_letters = re.search(r"(?<![\\a-z])[a-z](?![a-z])", found[0].text)
        asks_more = goes_on and not has_letters and re.search("[?？]", later[0])
        if not goes_on or not (re.search(r"\w", sentence) or asks_more):
            return [found[0]._replace(is_subject=True)]
    return found[-_MOST_FORMULAS:]


@lru_cache(maxsize=1024)
def _tree(text: str) -> Node | None:
    try:
        return read(re.sub(r"(?:\\q?quad|\\_|[\s=?_.,])+$", "", undress(text)[:600])).tree
    except (UnreadableError, TooLargeError):
        return None


def is_copy(want: Node, got: Node, prompt: str) -> bool:
    """Whether an answer that equals the reference is only a formula of the question.

    A right answer may happen to stand in the question. So the formula must be all that the
    question is about, or else be plainly further from an answer than the reference is.
    """
    if _is_plain(got):
        return False
    prompt = prompt[-_LONGEST_PROMPT:]
    numbers = {str(abs(p.value)) for p in walk(got) if type(p) is Number and 1 < abs(p.value) < 999}
    numbers = {number for number in numbers if "/" not in number}
    if not all(number in prompt for number in numbers) or (shape := _shape(got)) == _shape(want):
        return False
    formulas = _formulas(prompt)
    for at, formula in enumerate(formulas):
        if not all(n in formula.text for n in numbers) or not (tree := _tree(formula.text)):
            continue
        if _shape(tree) == shape:
            if formula.is_subject or (_is_unworked(got, want) and not _is_offered(formulas, at)):
                return True
        elif isinstance(tree, Relation) and shape in map(_shape, tree.operands):
            if _is_unworked(got, want):
                return True
    return False


def _shape(node: Node) -> str:
    """The same for terms and factors in any order, and with a 0 added or a 1 multiplied."""
    if isinstance(node, Call) and node.name in ("add", "mul"):
        idle = "0/1" if node.name == "add" else "1/1"
        parts = sorted(shape for shape in map(_shape, _terms(node, node.name)) if shape != idle)
        return parts[0] if len(parts) == 1 else f"{node.name}({','.join(parts)})"
    if isinstance(node, Number):
        return f"{node.value.numerator:x}/{node.value.denominator:x}"  # Hex has no limit of length.
    if not (parts := list(map(_shape, children(node)))):
        return repr(node)
    if isinstance(node, Relation):
        return f"{node.signs}({','.join(sorted(parts) if node.signs == ('=',) else parts)})"
    return f"{node.name if isinstance(node, Call) else ''}({','.join(parts)})"


def _terms(node: Node, name: str) -> list[Node]:
    if isinstance(node, Call) and node.name == name:
        return [term for part in node.args for term in _terms(part, name)]
    return [node]


def _is_plain(node: Node) -> bool:
    """Numbers, fractions and letters, alone or in a tuple or a bound: nothing is left to do."""
    return all(
        part.name == "neg" or (part.name == "div" and not any(map(children, part.args)))
        for part in walk(node)
        if type(part) is Call
    )


def _is_unworked(got: Node, want: Node) -> bool:
    if isinstance(got, Relation):
        solved_for = [side for side in got.operands if isinstance(side, Symbol)]
        if isinstance(want, Relation) and isinstance(want.operands[0], Symbol):
            if want.operands[0] not in solved_for:
                return True
        elif not solved_for and not isinstance(want, Relation | Listing):
            return True
    return _size(got) > max(2, _size(want)) or (
        _is_plain(want) and _size(got) > 1 and _steps(got) > 1
    )


def _size(node: Node) -> int:
    return sum(isinstance(part, Number | Symbol) for part in walk(node))


def _steps(node: Node) -> int:
    return sum(isinstance(part, Call) and part.name != "neg" for part in walk(node))


def _is_offered(formulas: list[Formula], at: int) -> bool:
    """Whether it stands beside another value, as in "Which is larger, ... or ...?"."""
    return any(
        0 <= other < len(formulas)
        and len(formulas[max(at, other)].before.strip(" ,\n")) <= 4
        and isinstance(_tree(formulas[other].text), Call | Number)
        for other in (at - 1, at + 1)
    )
