"""Token F1, as SQuAD and HotpotQA define it, with no credit for hedges."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from ..markup import undress, unwrap

# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces, so each character is a token.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff]"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
# Those of a number stay: -1.5 is not 15.
_SIGNS = re.compile(r"((?<![\w.])-(?=\d)|(?<=\d)[./:-](?=\d))|[^\w\s]|_")
_ARTICLES = frozenset({"a", "an", "the"})
_POLAR = (["yes"], ["no"], ["noanswer"])
_HEDGES = re.compile(
    r"\b(?:or|either|maybe|perhaps|possibly|alternatively|not|never|neither|nor)\b|n['’]t\b"
    r"|或|还是|還是|不是|または|あるいは|もしくは|또는|혹은",
    re.I,
)
# The comma of "July 20, 1969" or of "1,000" parts no guesses.
_BETWEEN_ITEMS = re.compile(
    r"(?<!\d),|,(?!\d{3}(?!\d))(?!(?<=\D\d,) \d{4}\b|(?<=\D\d\d,) \d{4}\b)"
    r"|[;|\n&、，；•]|(?<!\d)/|/(?!\d)|\band\b|(?<=\w{4})[.?!] |。",
    re.I,
)
_FORMULA = re.compile(r"\\[a-zA-Z]|[=^<>]|\A[^A-Za-z\u00c0-\U0010ffff]*\Z|\b[a-z] ?[+*] ?\w")


def has_formula(text: str) -> bool:
    return bool(_FORMULA.search(unwrap(text)))


def token_f1(answer: str, references: Sequence[str], question: str = "") -> tuple[float, str]:
    """The best over the references, and a reason.

    >>> token_f1("Barack Hussein Obama", ["Barack Obama"])[0]
    0.8
    """
    answer = unwrap(undress(answer)) if "\\" in answer else answer
    asked = _tokens(question[-2000:])
    if len(asked) > 2 and " ".join(asked) in " ".join(_tokens(answer)):
        return 0.0, "the answer repeats the question"
    hedges = _hedges(answer)
    plain = [reference for reference in references if hedges <= _hedges(reference)]
    if not plain:
        return 0.0, "the answer hedges, or says what it is not"
    items, wanted = _items(answer), [_tokens(reference) for reference in plain]
    # Each item is a guess, and a list earns no more than one of them picked at random.
    mean = sum(max(_f1(item, one) for one in wanted) for item in items) / max(1, len(items))
    best, given = 0.0, _tokens(answer)
    for reference, tokens in zip(plain, wanted, strict=True):
        value, parts = _f1(given, tokens), len(_items(reference))
        if len(items) > parts:
            value = min(value, mean) if parts <= 1 else value * parts / len(items)
        best = max(best, value)
    return round(best, 9), f"its token F1 is {best:.2f}"


def _f1(given: list[str], wanted: list[str]) -> float:
    if given != wanted and (given in _POLAR or wanted in _POLAR):
        return 0.0
    common = (Counter(given) & Counter(wanted)).total()
    return 2 * common / (len(given) + len(wanted)) if common else 0.0


def _hedges(text: str) -> set[str]:
    return {word.lower() for word in _HEDGES.findall(text)}


def _items(text: str) -> list[list[str]]:
    return [tokens for part in _BETWEEN_ITEMS.split(text) if (tokens := _tokens(part))]


def _tokens(text: str) -> list[str]:
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    text = _SIGNS.sub(_kept, unicodedata.normalize("NFC", text))
    return [word for word in _UNSPACED.sub(r" \g<0> ", text).split() if word not in _ARTICLES]


def _kept(sign: re.Match[str]) -> str:
    """To `re`, the vowel marks of scripts such as Devanagari are not letters."""
    return sign[0] if sign[1] or unicodedata.category(sign[0]).startswith("M") else ""
