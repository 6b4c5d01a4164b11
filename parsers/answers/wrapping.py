"""What stands around a value and is no part of it: a label, a sentence or a stray delimiter."""

import re
from collections.abc import Iterator

from .markup import undress, unwrap
from .patterns import lazy

_OPTION = lazy(r"[(（]([A-J])[)）][.:]? ?(?=[-\w\\(\[])(?!_)|([A-J])[.):．、] ?(?=[-\d\\(\[])")
_OPTION_AFTER = r"(.*[\d}]) +\((?i:option |choice )?([A-E])\)"
_OTHER_OPTION = r"[(（][A-J][)）]|(?<![\w(\\])[A-Z]\}?[.):](?: |\d)"
_LEAD = (
    r"(?:\\text\w*\{)?[^\W\d_]{2,}(?:,? [^\W\d_]+){0,9}"
    r"(?: ?[:：]| (?:is|are|equals|takes|get|obtain)\b)[ }]*(?=[-\d\\(\[]|[a-zA-Z] ?[=<>])"
)
_CONDITION = (
    r"(?i)\b(?:not?|never|all|any|every|each|if|when|whenever|unless|except|multiples?|divisible"
    r"|than|least|most|powers? of|of the form|modulo|excluded|must|holds)\b|n't"
)
_STATES_PROPERTY = r" (?:is|are|must|has|can|cannot|should|divides|even|odd|prime)\b"
_TWO_WORDS = (
    r" (?!(?:and|or|sin|cos|tan|log|ln|mod|square|cubic|times)\b)[^\W\d_]{2,} (?!per )[^\W\d_]{2,}"
    r"| ?[为是為はが][^\W\d_a-zA-Z]| [а-я]{5}"
)
_LETTERS = r"(?:\d?[a-zA-Z](?:[_^]\{?\w\}?|\([a-z]\))?(?: ?[-+,] ?| and )?){1,3}?"


def split_option(text: str) -> tuple[str, str] | None:
    r"""An option's letter, and the value that stands with it.

    >>> split_option(r"\textbf{(C) }31"), split_option("(A) 1 (B) 2")
    (('C', '31'), None)
    """
    plain = " ".join(unwrap(undress(text)).split()) if len(text) < 200 else ""
    if plain.startswith("\\text"):  # Its value has braces of its own.
        plain = re.sub(r"\\text\w*\{(.*)\}$", r"\1", plain)
    if found := _OPTION.match(plain):
        letter, value = found[1] or found[2], plain[found.end() :]
    elif found := re.match(r"([A-J])\) |\(([a-e])\) (?=-?\d[^()]*$)", plain):
        letter, value = (found[1] or found[2]).upper(), plain[found.end() :]
    elif plain.endswith(")") and (found := re.fullmatch(_OPTION_AFTER, plain)):
        value, letter = found.groups()
    else:
        return None
    return None if re.search(_OTHER_OPTION, value) else (letter, value.strip())


def is_claim(text: str, in_any_words: bool = True) -> bool:
    """Whether it says something of a variable, as "n must be even" does."""
    words = f"{_STATES_PROPERTY}|{_TWO_WORDS}" if in_any_words else _STATES_PROPERTY
    plain = " ".join(unwrap(text[:200]).split())
    return bool(re.match(rf"{_LETTERS}(?<![a-zA-Z]{{2}})(?:{words})|\d+ divides ", plain))


def is_stated_value(value: str, text: str) -> bool:
    """Whether a sentence gives this as its answer, and does not merely mention it."""
    before, _, after = undress(text[-600:]).rpartition(value)
    before = re.split(r"[.!?] |\n", before)[-1]
    follows_verb = re.search(r"(?:\b(?:is|are|was|be|equals)|[:=]) ?$", before)
    if not re.search(r"\d|\\", value) and not follows_verb:
        return False
    if re.match(r"an? |any ", value):
        return False
    return bool(follows_verb) or not re.search(_CONDITION, f"{before} {after}".replace("each", ""))


def inner_values(text: str) -> Iterator[str]:
    """What a reference may hold, best first. Each counts only if it reads as mathematics."""
    if (lead := re.match(_LEAD, text)) and not re.search(_CONDITION, text):
        text = text[lead.end() :]
        if lead[0].startswith("\\") and "}" not in lead[0]:
            text = text.removesuffix("}")
        yield without_brackets(text)
    for stray in ("\\boxed{", "{"):
        if text.startswith(stray) and text.count("{") == text.count("}") + 1:
            yield text.removeprefix(stray)
    if text.endswith("}") and text.count("}") == text.count("{") + 1:
        yield text[:-1]


def without_brackets(text: str) -> str:
    """`[x = 1, y = 2]` is one solution, and no interval or set."""
    found = re.fullmatch(
        r"(?:\[|\\\{) ?([a-zA-Z] ?=[^\[\]:|]*, ?[a-zA-Z] ?=[^\[\]:|]*?)(?:\]|\\\})", text
    )
    return found[1].strip() if found else text


def spellings(text: str) -> list[str]:
    """The ways in which one text gives its answer: `x > 3: (3, ∞)`, or `1/2 OR 0.5`."""
    if twice := re.fullmatch(
        r"([^:]*):\s?([(\[][^:]*,[^:]*[)\]]|\\mathbb\{R\}|\\(?:emptyset|varnothing|oslash))", text
    ):
        is_set = re.search(r"[<>≤≥]|\\[lg]eq?|(?i:real numbers|no solution)", twice[1])
        return [twice[2], twice[1].strip()] if is_set and text.lstrip("\\")[0] != "{" else [text]
    parts = re.split(r" ?(?:\\text\{ ?OR ?\}| OR |,? i\.e\.,? |,? or,? equivalently,? ) ?", text)
    return parts if len(parts) < 5 and all(parts) else [text]
