"""English number words to digits."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"

_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALES |= {"lakh": 10**5, "crore": 10**7}
ORDINALS = {"first": 1, "second": 2} | {w: n for n, w in enumerate(_ORDINALS.split(), 3)}
_PARTS = {word: n for word, n in ORDINALS.items() if n > 2} | {"half": 2, "halve": 2, "quarter": 4}
_NUMBER_WORDS = {*_VALUES, *SCALES, *_PARTS, *(part + "s" for part in _PARTS)}
_WORD = re.compile("[a-z]+")


def _any(words: object) -> str:
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + r")\b"  # pyright: ignore


_UNDER_100 = (
    rf"(?:{_any(_TENS.split())}(?:[ -]{_any(_SMALL.split()[1:10])})?|{_any(_SMALL.split())})"
)
_CARDINAL = re.compile(
    rf"\b(?:{_UNDER_100}|a(?= {_any(SCALES)}))(?: {_any(SCALES)}(?:(?: and)? "
    rf"{_UNDER_100})?){{0,12}}"
    rf"(?: point(?: {_any(_SMALL.split()[:10])}){{1,30}})?",
    re.I,
)
_FRACTION = re.compile(
    rf"\b(?:(\d+) and )?(\d+|an?)[ -]({'|'.join(_PARTS)})s?\b(?![ -](?!of\b)[a-z])|^half$", re.I
)


def with_digits(text: str) -> str:
    """
    >>> with_digits("one hundred and forty-two cats"), with_digits("two and a half")
    ('142 cats', '2 1/2')
    """
    if _NUMBER_WORDS.isdisjoint(_WORD.findall(text.lower())):
        return text
    if re.match(r"one of\b", text, re.I):
        return text
    return _FRACTION.sub(_fraction, _CARDINAL.sub(_cardinal, text))


def _cardinal(found: re.Match[str]) -> str:
    whole, _, places = found[0].lower().partition(" point ")
    total = group = 0
    for word in re.split("[ -]", whole):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        else:
            group += _VALUES.get(word, 0)
    decimals = "".join(str(_VALUES.get(word, "")) for word in places.split())
    return f"{total + group}.{decimals}" if decimals else str(total + group)


def _fraction(found: re.Match[str]) -> str:
    if not found[3]:
        return "1/2"
    top = found[2] if found[2].isdigit() else "1"
    return f"{found[1] or ''} {top}/{_PARTS.get(found[3].lower(), 1)}".lstrip()
